package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The ids of some tasks in a large or huge workspace. They are the newest tasks of the last board.
const (
	FarTask       = "task_0b6e2d94c7a1" // "Renew the lighthouse certificate", Ada's and overdue
	LongTask      = "task_d17c50a8e3f6" // with a description of 150 KB
	RichTask      = "task_6f28b9e04d5c" // whose description holds an image that its text does not show
	CommentedTask = "task_a94e7f31b082" // with five comments, of which the last mentions Ada
)

// generateBoards makes boards of uneven size, with a hundred tasks on average. Ada has tasks on
// every fourth and on the last.
func (g generator) generateBoards(total int) {
	landmarks := []task{
		{id: FarTask, title: "Renew the lighthouse certificate", assignees: []*person{g.ada}, due: new(g.midnight(-2))},
		{id: LongTask, title: "Read the long specification", description: g.longText(150_000)},
		{id: RichTask, title: "Match the mock-up", description: "It should look like this:", embeds: sampleEmbeds()},
		{id: CommentedTask, title: "Settle the naming debate"},
	}
	weights, weight := make([]int, max(1, total-len(g.acme.boards))), 0
	for i := range weights {
		weights[i] = 1000 / (3 + i%27)
		weight += weights[i]
	}
	g.Shuffle(len(weights), func(i, j int) { weights[i], weights[j] = weights[j], weights[i] })
	left := max(0, 100*total-len(landmarks)-len(gather(g.acme.boards, func(b *board) []*task { return b.tasks })))
	var b *board
	for i, share := range weights {
		prefix := strings.ToUpper(areas[i%len(areas)][:3])
		if round := i / len(areas); round > 0 {
			prefix += string(rune('A' + round%26))
			prefix += strings.Repeat("X", round/26)
		}
		b = g.addBoard(g.acme, g.newID("brd"), areaName(i), prefix)
		count := left * share / weight
		left, weight = left-count, weight-share
		team := g.team(5 + count/6)
		for n := range count {
			t := g.newTask(b, team, g.now.Add(-time.Duration(count-n)*150*day/time.Duration(count)-day))
			if i%4 == 0 && (n%16 == 7 || n == count-1) {
				t.assignees, t.due = append(t.assignees, g.ada), g.dueDate()
			}
			if g.oneIn(12) {
				g.addComments(t, team, 1+g.IntN(4))
			}
		}
	}
	for _, landmark := range landmarks {
		t := g.newTask(b, []*person{g.ben}, g.now.Add(-day))
		t.id, t.title, t.description, t.embeds = landmark.id, landmark.title, landmark.description, landmark.embeds
		t.assignees, t.due, t.status = landmark.assignees, landmark.due, b.Statuses[1]
		t.touch(t.updated)
		if t.id == CommentedTask {
			g.addComments(t, []*person{g.ben, g.dev}, 4)
			g.say(t.comments, t.comments.messages[0], g.ben, g.ada, g.now.Add(-30*time.Second))
		}
	}
}

func (g generator) dueDate() *time.Time { return new(g.midnight(g.IntN(50) - 10).Add(17 * time.Hour)) }

func (g generator) newTask(b *board, team []*person, created time.Time) *task {
	b.lastNumber++
	t := &task{
		id: g.newID("task"), board: b, number: b.lastNumber, creator: pick(g, team), created: created.Truncate(time.Millisecond),
		title:    fmt.Sprintf("%s the %s", pick(g, verbs), g.topic()),
		status:   b.Statuses[pick(g, []int{0, 0, 1, 1, 2, 3, 3, 3})],
		priority: pick(g, []string{"none", "none", "low", "medium", "medium", "high", "urgent"}),
	}
	if g.oneIn(10) {
		t.title += pick(g, []string{" for Zürich", " (東京)", " – São Paulo", " 🚀"})
	}
	if !g.oneIn(3) {
		t.description = g.sentences(1 + g.IntN(6))
	}
	if g.oneIn(500) {
		t.description = g.longText(20_000)
	}
	if g.oneIn(2) {
		t.labels = []string{pick(g, []string{"bug", "feature", "infra", "customer", "café"})}
	}
	if !g.oneIn(5) {
		t.assignees = slices.Compact([]*person{pick(g, team), pick(g, team)}[:1+g.IntN(5)/4])
	}
	if g.oneIn(3) {
		t.due = g.dueDate()
	}
	t.touch(g.ago(g.now.Sub(created) - time.Minute))
	b.tasks = append(b.tasks, t)
	return t
}

func (g generator) addComments(t *task, team []*person, replies int) {
	t.comments = &conversation{id: t.id, kind: taskKind, members: t.board.audience, readUntil: map[string]time.Time{}}
	root := g.say(t.comments, nil, t.creator, nil, t.created)
	for i := range replies {
		g.say(t.comments, root, pick(g, team), nil, t.created.Add(time.Duration(i+1)*time.Hour))
	}
}
