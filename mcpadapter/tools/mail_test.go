package tools

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

func TestMailAddresses(t *testing.T) {
	want := []string{"ada@example.com", "ben@example.org"}
	for _, typed := range []string{
		"ada@example.com,ben@example.org",
		" ada@example.com ;\tben@example.org; \n",
		`"Okafor, Ada; \"A\"" <ada@example.com>, Bén C. <ben@example.org>`,
		"Ada [Team, EU] <ada@example.com>, Support: Ben <ben@example.org>",
		"ada@example.com <ada@example.com>, mailto:ben@example.org",
		"ada@example.com (Okafor; Ada),, <ben@example.org>, ADA@example.com",
	} {
		if got, err := mailAddresses("to", typed); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
	for _, typed := range []string{
		"ada", "ada@example", "ada@example.com ben@example.org", "ada@example.com\nBcc: x@example.org", "Bcc: x@example.org;",
		`"a b"@example.com`, `"x@example.org,a"@example.com`, "a\u2028@example.com", "a\u200b@example.com", `"Ada <ada@example.com>`, "a\x00@example.com",
		"ada@example.com Ben <ben@example.org>", "Bcc: Ben <ben@example.org>", "Ada [ <ada@example.com>, Ben <ben@example.org>",
		"'ada@example.com'", "“ada@example.com”", "ada@example.com。", "ada@example.com?", "收件人：ada@example.com",
	} {
		if got, err := mailAddresses("cc", typed); err == nil || !strings.HasPrefix(err.Error(), "cc: ") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}

func TestUnusualAddressesAreKept(t *testing.T) {
	for _, typed := range []string{"o'brien+x@my-mail.example", "chloé@müller.example", "डाक@उदाहरण.example"} {
		if got, err := mailAddresses("to", typed); !slices.Equal(got, []string{typed}) || err != nil {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}

func FuzzMailAddresses(f *testing.F) {
	for _, seed := range []string{"a@example.com; B <b@example.org>", "x@example.org, \"Eve\r\nBcc:", `\`, "=?x?q?a?=", "Chloé (\u0085"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		addresses, _ := mailAddresses("to", text)
		for _, address := range addresses {
			if strings.ContainsAny(address, "\r\n\x00 ,;<>\"") {
				t.Errorf("%q gave the address %q", text, address)
			}
		}
		written := writtenContact(upstream.MailContact{Name: text, Email: "a@example.com"})
		if got, err := mailAddresses("to", written); utf8.ValidString(text) && !slices.Equal(got, []string{"a@example.com"}) {
			t.Errorf("%q reads back as %q, %v", written, got, err)
		}
	})
}

func TestMailPagesHoldTheWholeThread(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		var thread upstream.MailThreadDetail
		var want, got []string
		for range random.IntN(120) {
			body := strings.Repeat("a✓", []int{0, 5, 5, 5, 9999, 10_000, 25_001}[random.IntN(1+random.IntN(7))]) + "é"[:2*random.IntN(2)]
			thread.Messages, want = append(thread.Messages, upstream.MailMessage{Body: body}), append(want, body)
		}
		for cursor, more := "", true; more; more = cursor != "" {
			messages, next, err := pageOfMail(thread, cursor)
			size := 0
			for _, m := range messages {
				if size += fit.Tokens(m.Body); !m.Continued {
					got = append(got, "")
				}
				got[len(got)-1] += strings.ToValidUTF8(m.Body, "")
			}
			if err != nil || len(messages) > mailPageMessages || size > fit.RoomTokens {
				t.Fatalf("at %q: %d messages, %d tokens, %v", cursor, len(messages), size, err)
			}
			cursor = next
		}
		if !slices.Equal(got, want) {
			t.Fatal("the pages differ from the thread")
		}
	}
}
