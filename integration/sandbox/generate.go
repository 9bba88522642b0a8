package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Size is how much sample data the workspace [Acme] holds. It is a [flag.Value].
type Size string

// The sizes. Small is the zero value.
const (
	Small Size = ""      // the hand-written sample alone
	Large Size = "large" // 30 boards, 3,000 tasks, 100 conversations and 500 members
	Huge  Size = "huge"  // ten times as much
)

func (s *Size) String() string { return cmp.Or(string(*s), "small") }

// Set takes small, large or huge.
func (s *Size) Set(name string) error {
	size, ok := map[string]Size{"small": Small, "large": Large, "huge": Huge}[strings.ToLower(strings.TrimSpace(name))]
	if !ok {
		return errors.New("use small, large or huge")
	}
	*s = size
	return nil
}

// MemberEmail is the email of a generated member. They are numbered from 5, after the named people.
func MemberEmail(number int) string { return fmt.Sprintf("member%d@example.com", number) }

// generator grows Acme from the hand-written sample to its full size.
type generator struct {
	seeder
	*rand.Rand
	scale int
}

func (d seeder) generate() {
	if d.opts.Size == Small {
		return
	}
	g := generator{d, rand.New(rand.NewPCG(d.opts.Seed, 0)), 1} //nolint:gosec // sample data must repeat
	if d.opts.Size == Huge {
		g.scale = 10
	}
	g.generateMembers(cmp.Or(d.opts.Members, 500*g.scale))
	g.generateBoards(cmp.Or(d.opts.Boards, 30*g.scale))
	g.generateConversations(100 * g.scale)
	g.generateCalendars()
	g.generateFiles(60 * g.scale)
}

var (
	givenNames = strings.Fields("Amara Björn Carmen Dmitri Elif Farid Grace Hana Iñaki Jun Kofi Leïla Mateo Noor Oğuz Priya Quinn Rosa Søren Thảo 美咲 Олена")
	verbs      = strings.Fields("Review Fix Draft Measure Simplify Migrate Test Document Translate Schedule Archive Redesign")
	qualities  = strings.Fields("weekly mobile legacy shared regional nightly public internal quarterly offline")
	subjects   = strings.Fields("invoice checkout newsletter roadmap backup survey catalogue contract importer timeline glossary forecast webinar")
	areas      = strings.Fields("Platform Payments Support Growth Research Security Mobile Data Legal Finance Brand Sales Partners Quality Network")
	remarks    = []string{
		"The first results look good.", "We still need a second opinion.", "This can wait until next week.",
		"The numbers are in the sample sheet.", "Two customers asked about it.", "I will pick it up after lunch.",
		"Die Größe stimmt jetzt überall.", "Ça marche très bien à Montréal.", "来週の会議で確認しましょう。",
		"Перевірку завершено вчасно.", "تمت مراجعة المسودة.", "Shipped 🎉 and thanks, all 🙏",
	}
)

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// ago is a moment within the given time before now.
func (g generator) ago(within time.Duration) time.Time {
	return g.now.Add(-time.Minute - time.Duration(g.Int64N(int64(within)))).Truncate(time.Millisecond)
}

func (g generator) topic() string { return pick(g, qualities) + " " + pick(g, subjects) }

func (g generator) sentences(n int) string {
	all := make([]string, n)
	for i := range all {
		all[i] = pick(g, remarks)
		if i%3 == 0 {
			all[i] = pick(g, verbs) + " the " + g.topic() + " first."
		}
	}
	return strings.Join(all, " ")
}

// longText has numbered lines in several scripts, so that a reader can tell if any were lost.
func (g generator) longText(bytes int) string {
	var text strings.Builder
	for line := 1; text.Len() < bytes; line++ {
		fmt.Fprintf(&text, "Line %d: %s\n", line, g.sentences(3))
	}
	return strings.TrimSpace(text.String())
}

// areaName gives Platform, Payments and so on, and then Platform 2.
func areaName(i int) string {
	if i < len(areas) {
		return areas[i]
	}
	return fmt.Sprint(areas[i%len(areas)], " ", i/len(areas)+1)
}

// team returns the given people and others, n in all. Ada is never chosen by chance.
func (g generator) team(n int, people ...*person) []*person {
	others := g.acme.members[1:]
	people = slices.Clone(people)
	for len(people) < min(n, len(others)) {
		if p := pick(g, others); !slices.Contains(people, p) {
			people = append(people, p)
		}
	}
	return people
}

func (g generator) generateMembers(total int) {
	general := find(g.acme.conversations, func(v *conversation) bool { return v.id == GeneralChannel })
	for n := namedPeople + 1; n <= total; n++ {
		g.addMember(g.acme, &person{ID: g.newID("usr"), Email: MemberEmail(n), FirstName: pick(g, givenNames), LastName: fmt.Sprint("Sample-", n)})
	}
	general.members = slices.Clone(g.acme.members)
}
