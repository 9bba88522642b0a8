package sandbox

import (
	"strings"
	"time"
)

// The sample people's emails, exactly as stored.
const (
	Ada   = "ada@example.com"       // Ada Okafor, who owns both workspaces
	Ben   = "ben@example.com"       // Ben Carter
	Chloe = "chloe@example.com"     // Chloé Müller
	Dev   = "Dev.Patel@example.com" // Dev Patel
)

// The sample people's user ids.
const (
	AdaID   = "usr_7c1e94b2a6d0"
	BenID   = "usr_e35a0f7d18c4"
	ChloeID = "usr_4b96d2c07fe1"
	DevID   = "usr_a80f63e59b27"
)

// The sample workspaces' slugs and ids.
const (
	Acme          = "acme" // everyone is a member
	AcmeID        = "ws_51d8c3a7e902"
	SideProject   = "side-project" // only Ada and Chloe are members
	SideProjectID = "ws_c62b07f94d3e"
)

// namedPeople is how many of the sample people have a constant above, and a button to sign in.
const namedPeople = 4

const day = 24 * time.Hour

// seeder holds what the sample data of each product area refers to.
type seeder struct {
	*Server
	now                  time.Time
	ada, ben, chloe, dev *person
	acme, side           *workspace
}

func (s *Server) seed() {
	d := seeder{
		Server: s,
		now:    s.opts.Now(),
		ada:    &person{ID: AdaID, Email: Ada, FirstName: "Ada", LastName: "Okafor"},
		ben:    &person{ID: BenID, Email: Ben, FirstName: "Ben", LastName: "Carter"},
		chloe:  &person{ID: ChloeID, Email: Chloe, FirstName: "Chloé", LastName: "Müller"},
		dev:    &person{ID: DevID, Email: Dev, FirstName: "Dev", LastName: "Patel"},
	}
	d.acme = d.addWorkspace(AcmeID, Acme, "Acme", d.ada, d.ben, d.chloe, d.dev)
	d.side = d.addWorkspace(SideProjectID, SideProject, "Side Project", d.ada, d.chloe)
	d.seedTasks()
	d.seedCalendar()
	d.seedFiles()
	d.seedMessages()
	d.seedMail()
	d.seedCode()
	d.seedApp()
	d.generate()
	for _, w := range s.workspaces {
		for _, m := range gather(w.allConversations(), func(v *conversation) []*message { return v.messages }) {
			s.index(w, m)
		}
	}
}

func (d seeder) addWorkspace(id, slug, name string, members ...*person) *workspace {
	w := &workspace{
		id: id, slug: slug, name: name, driveID: d.newID("drv"), created: d.now.Add(-180 * day),
		memberIndex: map[string]*person{}, messages: map[string]*message{},
	}
	for _, p := range members {
		d.addMember(w, p)
	}
	d.workspaces = append(d.workspaces, w)
	return w
}

func (d seeder) addMember(w *workspace, p *person) {
	if d.personByEmail(p.Email) == nil {
		d.people, d.byEmail[strings.ToLower(p.Email)] = append(d.people, p), p
	}
	w.members, w.memberIndex[p.ID] = append(w.members, p), p
}

// midnight is the start of a day in UTC, counted from today.
func (d seeder) midnight(daysAhead int) time.Time {
	return d.now.UTC().Truncate(day).AddDate(0, 0, daysAhead)
}
