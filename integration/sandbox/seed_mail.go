package sandbox

import "time"

// The sample mail accounts' ids. All are in Acme, and a person's account has that person's email.
const (
	AdaMailbox     = "acc_3d90b6e2c74f" // can also send as AdaAlias
	BenMailbox     = "acc_c7512fa8d0b3"
	ChloeMailbox   = "acc_84e0d35b9a16"
	DevMailbox     = "acc_f1a9748c2e5d"
	SupportMailbox = "acc_5b6ec0137f98" // Support, shared by Ada and Ben
)

// Sample addresses that are not a member's own.
const (
	AdaAlias = "founders@example.com"
	Support  = "support@example.com"
	Customer = "morgan@example.org" // Morgan Lee, who is outside Coline
)

// The ids of some sample mail threads. All but the last are in AdaMailbox.
const (
	RenewalThread    = "thr_a6f30d81c5e2" // three messages with Customer; unread, important, needs a reply
	InvoiceThread    = "thr_2c84b9e7f063" // read, starred and labelled Finance
	NewsletterThread = "thr_97d1e5a03b4c" // read and archived
	SupportThread    = "thr_e05b72c6d9a1" // in SupportMailbox; unread, needs a reply
)

func (d seeder) seedMail() {
	ada := d.addMailAccount(mailAccount{ID: AdaMailbox, Email: Ada, Name: d.ada.Name(), Kind: "gmail", audience: audience{d.ada}}, AdaAlias)
	for _, own := range []struct {
		id    string
		owner *person
	}{{BenMailbox, d.ben}, {ChloeMailbox, d.chloe}, {DevMailbox, d.dev}} {
		d.addMailAccount(mailAccount{ID: own.id, Email: own.owner.Email, Name: own.owner.Name(), Kind: "custom_domain", audience: audience{own.owner}})
	}
	support := d.addMailAccount(mailAccount{ID: SupportMailbox, Email: Support, Name: "Acme Support", Kind: "shared", audience: audience{d.ada, d.ben}})

	clock := d.now.Add(-3 * day)
	exchange := func(a *mailAccount, threadID, direction string, other mailContact, subject, body string) *mailThread {
		clock = clock.Add(10 * time.Hour)
		from, to := other, d.contact(a.Email)
		if direction == sentMail {
			from, to = to, from
		}
		return a.add(threadID, direction, mailMessage{
			ID: d.newID("eml"), From: from, To: []mailContact{to}, Subject: subject, Body: body, SentAt: clock,
		})
	}
	customer := mailContact{Customer, new("Morgan Lee")}

	news := exchange(ada, NewsletterThread, receivedMail, mailContact{Email: "news@example.net"},
		"This week in databases", "Five things to know before you upgrade.")
	news.IsUnread, news.IsArchived = false, true

	invoice := exchange(ada, InvoiceThread, receivedMail, mailContact{"billing@example.net", new("Example Hosting")},
		"Invoice 1042", "Your invoice for last month comes to $240.")
	invoice.IsUnread, invoice.IsStarred, invoice.Labels = false, true, []string{"Finance"}

	exchange(ada, RenewalThread, receivedMail, customer, "Contract renewal", "Our contract ends next month, and we would like to renew.")
	exchange(ada, RenewalThread, sentMail, customer, "Re: Contract renewal", "Glad to hear it. The price stays the same.")
	exchange(ada, RenewalThread, receivedMail, customer, "Re: Contract renewal", "Thanks! Could we add five seats after the launch?").IsImportant = true

	exchange(support, SupportThread, receivedMail, mailContact{"sam@example.org", new("Sam Rivera")},
		"Cannot sign in on Safari", "The login page keeps reloading. Is there a fix?")
}

func (d seeder) addMailAccount(a mailAccount, aliases ...string) *mailAccount {
	for _, email := range append([]string{a.Email}, aliases...) {
		a.sendAs = append(a.sendAs, &sendAsAddress{d.newID("adr"), a.ID, email, a.Name, email == a.Email})
	}
	d.acme.mailAccounts = append(d.acme.mailAccounts, &a)
	return &a
}
