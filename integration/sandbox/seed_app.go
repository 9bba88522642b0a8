package sandbox

import "strings"

// The tools of the sample app, which is installed in Acme and not in Side Project. It starts with
// one contact, [Customer]. All inputs are strings, and all but query are required.
const (
	// AppReadTool takes query, and gives contacts.
	AppReadTool = "crm.list_contacts"
	// AppWriteTool takes name and email.
	AppWriteTool = "crm.add_contact"
	// AppDestructiveTool takes email. Coline runs it without asking anyone.
	AppDestructiveTool = "crm.delete_contact"
	// AppExternalTool takes email and message. It is the one with requiresApproval: Coline answers
	// requires_approval, and a form post of decision=approve or decision=deny to the approvalUrl,
	// which needs no sign-in, decides.
	AppExternalTool = "crm.email_contact"
)

func (d seeder) seedApp() {
	contacts := []named[string]{{"name": "Morgan Lee", "email": Customer}}
	const email = "The contact's email address."
	d.acme.appTools = []*appTool{
		{
			Name: AppReadTool, Effect: "read", Description: "List or search the customer contacts in the CRM.",
			Schema: stringInputs(named[string]{"query": "Part of a name or an email address."}),
			run: func(in named[string]) any {
				return named[[]named[string]]{"contacts": filter(contacts, func(contact named[string]) bool {
					return containsFold(contact["name"]+"\n"+contact["email"], in["query"])
				})}
			},
		},
		{
			Name: AppWriteTool, Effect: "write", Description: "Add a customer contact to the CRM.",
			Schema: stringInputs(named[string]{"name": "The contact's full name.", "email": email}, "name", "email"),
			run: func(in named[string]) any {
				contacts = append(contacts, in)
				return named[named[string]]{"contact": in}
			},
		},
		{
			Name: AppDestructiveTool, Effect: "destructive", Description: "Delete a customer contact from the CRM for good.",
			Schema: stringInputs(named[string]{"email": email}, "email"),
			run: func(in named[string]) any {
				before := len(contacts)
				contacts = filter(contacts, func(contact named[string]) bool { return !strings.EqualFold(contact["email"], in["email"]) })
				return named[bool]{"deleted": len(contacts) < before}
			},
		},
		{
			Name: AppExternalTool, Effect: "external", RequiresApproval: true, Description: "Email a customer contact from the CRM.",
			Schema: stringInputs(named[string]{"email": email, "message": "The text to send."}, "email", "message"),
			run: func(in named[string]) any {
				return named[string]{"to": in["email"], "note": "Nothing leaves the sandbox."}
			},
		},
	}
	for _, tool := range d.acme.appTools {
		tool.AppKey, tool.AppName = "crm", "Sample CRM"
	}
}
