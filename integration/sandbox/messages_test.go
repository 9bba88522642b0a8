package sandbox_test

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const hi = `{"content":[{"type":"text","text":"Hi"}]}`

func channel(id string) string { return acme + "/channels/" + id + "/messages" }

func TestOnlyMembersReadAndPost(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	dev := s.as(sandbox.Dev)
	dev.get(acme+"/channels").want("data.channels.*.name", "[deploys general design]").want("data.channels.*.isMember", "[false true true]")
	dev.get(acme+"/dms").want("data.dms.*.id", "["+sandbox.GroupDM+"]")
	dev.get(channel(sandbox.DeploysChannel)).wantError(403, "FORBIDDEN")
	dev.post(channel(sandbox.LeadershipChannel), hi).wantError(403, "FORBIDDEN")
	dev.get(channel(sandbox.GroupDM)).wantError(404, "NOT_FOUND")
	dev.get(acme+"/messages/"+sandbox.PrivateMessage).wantError(404, "NOT_FOUND")
}

func TestMessagePagesSurviveNewArrivals(t *testing.T) {
	ada, deploys := newSite(t, sandbox.Options{}).as(sandbox.Ada), channel(sandbox.DeploysChannel)
	first := ada.get(deploys+"?limit=500").want("data.messages.#", "50").want("data.messages.0.authorUserId", sandbox.BotID)
	ada.post(deploys, hi).wantStatus(201)
	ada.get(deploys+"?cursor="+first.at("data.page.nextCursor")).
		want("data.messages.0.plaintext", "Build 10 is live.").want("data.page.nextCursor", "<nil>")
	ada.get(deploys + "?cursor=bad").wantInvalid("cursor")
}

func TestPostingMentionsThreadsAndUnreadCounts(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, ben, dm := s.as(sandbox.Ada), s.as(sandbox.Ben), acme+"/dms/"+sandbox.AdaBenDM+"/messages"
	ada.get(acme+"/channels").want("data.channels.*.unreadCount", "[60 2 0 0]")

	root := ada.post(dm, `{"content":[{"type":"mention","userId":"`+sandbox.BenID+`","displayName":"Ben"},{"type":"text","text":" thanks"}]}`).
		want("data.message.plaintext", "@Ben thanks").at("data.message.id")
	ada.get(acme+"/dms").want("data.dms.0.unreadCount", "0")
	ben.get(acme+"/dms").want("data.dms.0.unreadCount", "1")

	reply := ben.post(acme+"/messages/"+root+"/thread", hi).at("data.message.id")
	ada.post(dm, `{"threadRootMessageId":"`+root+`","content":[{"type":"text","text":"Bye"}]}`).wantStatus(201)
	ada.get(acme+"/messages/"+reply+"/thread").want("data.rootMessage.id", root).
		want("data.rootMessage.containerType", "dm").want("data.replies.*.plaintext", "[Hi Bye]")
	ada.get(dm).want("data.messages.0.id", root)
	ada.post(dm, `{"text":"Hi"}`).wantInvalid("text")
	ada.post(dm, `{"content":[{"type":"text","text":""}]}`).wantInvalid("content")
}

func TestEditingPinningAndReacting(t *testing.T) {
	s := newSite(t, sandbox.Options{PublishedOnly: true})
	ada, chloe, root := s.as(sandbox.Ada), s.as(sandbox.Chloe), acme+"/messages/"+sandbox.ThreadRootMessage
	ada.patch(root, hi).wantStatus(403)
	ada.do("DELETE", root, "").wantStatus(403)
	chloe.patch(root, hi).want("data.message.editedAt", "2027-03-03T12:00:00.000Z")
	ada.get(root).want("data.message.plaintext", "Hi")

	ada.do("PUT", root+"/pin", "").want("data.pinned", "true")
	ada.do("DELETE", root+"/pin", "").want("data.pinned", "false")
	thumb := root + "/reactions/%F0%9F%91%8D"
	ada.do("PUT", thumb, "").want("data.emoji", "👍")
	chloe.do("PUT", thumb, "").want("data.count", "2")
	ada.do("DELETE", thumb, "").want("data.ok", "true")
	chloe.do("PUT", thumb, "").want("data.count", "1")

	chloe.do("DELETE", root, "").want("data.ok", "true")
	ada.get(acme + "/messages/" + sandbox.ThreadReply).wantStatus(404)
}
