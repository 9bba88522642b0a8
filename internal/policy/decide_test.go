package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/upstream"
)

// subjects holds the built-in tools, and some of an app's and imported ones.
func subjects() map[string]*policy.Subject {
	all := map[string]*policy.Subject{}
	add := func(s policy.Subject) { all[s.Tool.Name] = s.Prepare() }
	for _, tool := range catalog.BuiltIn() {
		add(policy.Subject{Tool: tool})
	}
	for name, hints := range map[string]toolkit.Hints{"mail.digest": toolkit.Reads, "mail.read": toolkit.Reads, "crm.add": {}, "api_inbox": toolkit.Reads, "api_bulk": {}} {
		add(policy.Subject{Tool: &toolkit.Tool{Spec: toolkit.Spec{Name: name, Hints: hints}}, UncertainArea: strings.HasPrefix(name, "api_")})
	}
	return all
}

func newPolicy(t *testing.T, settings config.Policy) *policy.Policy {
	t.Helper()
	p, err := policy.New(settings, catalog.BuiltIn(), &approval.Store{})
	must(t, err)
	return p
}

func TestHowFarARuleReaches(t *testing.T) {
	all, names := subjects(), strings.Fields
	for _, c := range []struct{ hide, allow, hidden, offered string }{
		{hide: "update_task", hidden: "update_task update_tasks api_bulk", offered: "create_task delete_task add_task_relation api_inbox"},
		{hide: "send_mail", hidden: "send_mail reply_to_mail", offered: "send_message organize_mail_thread"},
		{hide: "list_tasks", hidden: "list_my_tasks find_task api_inbox", offered: "get_task catch_up api_bulk"},
		{hide: "list_events", hidden: "find_time", offered: "get_event create_event"},
		{hide: "update_doc", hidden: "edit_doc update_file", offered: "edit_note create_doc trash_file"},
		{hide: "update_note", hidden: "edit_note update_file", offered: "edit_doc"},
		{hide: "update_file", hidden: "update_file", offered: "update_note edit_doc"},
		{hide: "trash_file", hidden: "delete_doc delete_note", offered: "update_file"},
		{hide: "search", hidden: "search", offered: "fetch get_task api_inbox"},
		{hide: "Mail.*", hidden: "list_mailboxes send_mail mail.digest api_inbox api_bulk", offered: "search fetch crm.add"},
		{hide: "mail.read", hidden: "search_mail mail.digest mail.read", offered: "send_mail api_bulk"},
		{hide: "taskboards.write", hidden: "create_task update_tasks", offered: "delete_task list_tasks"},
		{hide: "drive.write", hidden: "upload_file update_file", offered: "create_doc trash_file"},
		{hide: "workspace.*", hidden: "find_people search catch_up", offered: "create_task search_tools"},
		{hide: "messages.* tasks.* calendar.*", hidden: "catch_up", offered: "search"},
		{hide: "crm.*", hidden: "crm.add", offered: "api_inbox api_bulk"},
		{allow: "tasks.read", hidden: "create_task list_workspaces get_event crm.add api_inbox", offered: "list_my_tasks fetch search search_tools execute_read_tool"},
		{allow: "update_task", hidden: "create_task search", offered: "update_tasks"},
		{allow: "mail.* mail.read", hidden: "mail.digest mail.read", offered: "send_mail"},
		{allow: "search", hidden: "search"},
		{allow: "crm.* api_inbox tasks.*", hide: "delete_task get_event", hidden: "delete_task api_bulk", offered: "crm.add api_inbox create_task"},
	} {
		rules := newPolicy(t, config.Policy{Hide: names(c.hide), Allow: names(c.allow)}).General()
		for _, name := range names(c.hidden + " " + c.offered) {
			if all[name] == nil {
				t.Errorf("there is no tool %s", name)
			} else if d := rules.Decide(all[name]); (d.Access == policy.Hidden) != slices.Contains(names(c.hidden), name) {
				t.Errorf("under hide %q and allow %q, %s is %s (%s)", c.hide, c.allow, name, d.Access, d.Reason())
			}
		}
	}
}

func TestEveryToolIsReachedByTheRulesOfItsAreaAndAction(t *testing.T) {
	for _, tool := range catalog.BuiltIn()[4:] { // the catalog's own reach nothing by themselves
		if tool.Does == nil {
			t.Errorf("%s needs Does in its Spec", tool.Name)
			continue
		}
		name := string(tool.Area()) + "." + string(tool.Action())
		p := newPolicy(t, config.Policy{RequireApproval: []string{name}})
		if got := p.General().Decide(policy.Subject{Tool: tool}.Prepare()).Access; got != policy.NeedsApproval || tool.Hints.ReadOnly != (tool.Action() == upstream.ActionRead) {
			t.Errorf("%s is %s under require_approval %s, or its hints disagree", tool.Name, got, name)
		}
	}
}

func TestCallersWithTheSameOutcomeShareOneEncodedList(t *testing.T) {
	noMail := config.Rules{Hide: []string{"mail.*"}}
	p := newPolicy(t, config.Policy{For: []config.PolicyFor{
		{People: []string{"a@example.com"}, Rules: noMail}, {People: []string{"usr_b"}, Rules: noMail},
		{Clients: []string{"cursor://", "*.app.example", "https://docs.example/client.json", "cgw_client_1"}, Rules: noMail},
	}})
	encodings := 0
	menu := policy.NewMenu(p, catalog.BuiltIn(), func([]*toolkit.Tool) (int, error) { encodings++; return 0, nil })
	for who, hasMail := range map[policy.Identity]bool{
		{}: true, {Email: "b@example.com", RedirectURI: "https://app.example.org/cb"}: true, {RedirectURI: "vscode://eu.app.example/cb"}: true,
		{Email: "A@Example.com"}: false, {PersonID: "usr_b"}: false, {PersonID: "usr_b", ClientID: "cgw_client_1"}: false,
		{RedirectURI: "Cursor://any/cb"}: false, {RedirectURI: "https://eu.app.example/cb"}: false, {ClientID: "https://docs.example/client.json"}: false,
	} {
		offer, err := menu.Under(p.Of(who))
		must(t, err)
		if slices.Contains(offer.Names, "send_mail") != hasMail {
			t.Errorf("%+v should have mail: %t", who, hasMail)
		}
	}
	if encodings != 2 {
		t.Errorf("%d lists were encoded, want 2", encodings)
	}
}
