package sandbox

import (
	"cmp"
	"fmt"
	"time"
)

// The sample conversations' ids. All but the last are in Acme.
const (
	GeneralChannel    = "chn_5e82a7d04c19" // everyone; Ada has two unread messages
	DeploysChannel    = "chn_b03c6f91e7a5" // public, but only Ada and Ben have joined; 60 messages by BotID
	DesignChannel     = "chn_8d17e4b5a260" // public, but only Chloe and Dev have joined
	LeadershipChannel = "chn_f49a20c83d7b" // private, for Ada and Ben
	AdaBenDM          = "dm_27c9f3e6b08d"  // Ada has one unread message
	GroupDM           = "dm_a15d8b42f9e7"  // Ben, Chloe and Dev
	SideChannel       = "chn_6c3b95f17ae4" // in Side Project
)

// The ids of some sample messages.
const (
	ThreadRootMessage = "msg_d8f14a6c2b70" // by Chloe in GeneralChannel, with two replies
	ThreadReply       = "msg_49b7e20d5fc3" // the first of those replies
	MentionMessage    = "msg_0ea63c97d1b5" // by Ben in GeneralChannel, mentioning Ada
	PrivateMessage    = "msg_b25d81f0e64a" // in LeadershipChannel
)

// BotID is an author who is not a member of any workspace.
const BotID = "usr_19f4c7a3d58e"

func (d seeder) seedMessages() {
	text := func(s string) messagePart { return messagePart{Type: "text", Text: s} }
	clock := d.now.Add(-day)
	post := func(v *conversation, m message) *message {
		clock = clock.Add(15 * time.Minute)
		m.ID = cmp.Or(m.ID, d.newID("msg"))
		return v.add(m, clock)
	}
	by := func(authorID, words string) message {
		return message{AuthorID: authorID, Content: []messagePart{text(words)}}
	}
	withID := func(id string, m message) message {
		m.ID = id
		return m
	}

	deploys := d.addConversation(d.acme, conversation{id: DeploysChannel, name: "deploys", public: true}, d.ada, d.ben)
	for build := range 60 {
		post(deploys, by(BotID, fmt.Sprintf("Build %d is live.", build+1)))
	}

	general := d.addConversation(d.acme, conversation{id: GeneralChannel, name: "general", topic: "News for everyone", public: true}, d.people...)
	post(general, by(AdaID, "Good morning! The launch plan is ready to read."))
	root := post(general, withID(ThreadRootMessage, by(ChloeID, "Which headline should the announcement have?")))
	for _, m := range []message{withID(ThreadReply, by(DevID, "The shorter one.")), by(AdaID, "Agreed, go with the shorter one.")} {
		m.root = root
		post(general, m)
	}
	post(general, message{ID: MentionMessage, AuthorID: BenID, Content: []messagePart{
		{Type: "mention", UserID: AdaID, DisplayName: d.ada.Name()}, text(" the login fix is ready for review."),
	}})

	design := d.addConversation(d.acme, conversation{id: DesignChannel, name: "design", public: true}, d.chloe, d.dev)
	post(design, by(ChloeID, "The new icons are in the shared drive."))

	leadership := d.addConversation(d.acme, conversation{id: LeadershipChannel, name: "leadership"}, d.ada, d.ben)
	post(leadership, withID(PrivateMessage, by(AdaID, "The board meeting moves to Friday.")))

	pair := d.addConversation(d.acme, conversation{id: AdaBenDM, kind: dmKind}, d.ada, d.ben)
	post(pair, by(AdaID, "Can you take the on-call shift this weekend?"))
	post(pair, by(BenID, "Yes, no problem."))

	group := d.addConversation(d.acme, conversation{id: GroupDM, kind: dmKind}, d.ben, d.chloe, d.dev)
	post(group, by(DevID, "Shall we get Ada a cake for the anniversary?"))

	side := d.addConversation(d.side, conversation{id: SideChannel, name: "general", public: true}, d.ada, d.chloe)
	post(side, by(ChloeID, "I tried the importer on three recipes."))
}

func (d seeder) addConversation(w *workspace, v conversation, members ...*person) *conversation {
	v.kind, v.members, v.created, v.readUntil = cmp.Or(v.kind, channelKind), members, w.created, map[string]time.Time{}
	w.conversations = append(w.conversations, &v)
	return &v
}
