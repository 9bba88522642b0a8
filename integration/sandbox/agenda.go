package sandbox

import (
	"slices"
	"time"
)

// maxRange is the most that Coline is known to serve at once. Whether its REST API refuses more is not known.
const maxRange = 93 * day

// agendaItem is an occurrence of an event, under the event's id, or a task that is due.
type agendaItem struct {
	eventBasics
	Attendees  int     `json:"attendeeCount"`
	Accepted   int     `json:"acceptedCount"`
	Tentative  int     `json:"tentativeCount"`
	Declined   int     `json:"declinedCount"`
	MyResponse *string `json:"myResponse"`

	Kind          string `json:"kind,omitzero"` // optional, so events go without
	TaskPriority  string `json:"taskPriority,omitzero"`
	TaskCompleted *bool  `json:"taskCompleted,omitzero"`
	BoardID       string `json:"taskboardId,omitzero"`
}

func (c *call) listAgenda() (any, error) {
	within, err := c.timeRange()
	if err != nil {
		return nil, err
	}
	var items []agendaItem
	for _, e := range c.visibleEvents() {
		for _, occurrence := range e.occurrences(within) {
			items = append(items, e.agendaItem(occurrence, c.person))
		}
	}
	for _, t := range c.visibleTasks() {
		if slices.Contains(t.assignees, c.person) && t.due != nil && !t.due.Before(within.Start) && t.due.Before(within.End) {
			items = append(items, t.agendaItem())
		}
	}
	return newAgenda(items, within), nil
}

type agenda struct {
	Items []agendaItem `json:"items"`
	Range span         `json:"range"`
}

func newAgenda(items []agendaItem, within span) agenda {
	slices.SortStableFunc(items, func(a, b agendaItem) int { return a.StartsAt.Compare(b.StartsAt) })
	return agenda{items, within}
}

// mySchedule lists the person's own events in all of their workspaces. Its fields are not published.
func (c *call) mySchedule() (any, error) {
	within, err := c.timeRange()
	if err != nil {
		return nil, err
	}
	var items []agendaItem
	for _, e := range c.server.eventsOf(c.person) {
		for _, occurrence := range e.occurrences(within) {
			items = append(items, e.agendaItem(occurrence, c.person))
		}
	}
	if c.unkind() {
		return named[[]agendaItem]{"entries": items}, nil
	}
	return newAgenda(items, within), nil
}

func (s *Server) eventsOf(p *person) (own []*event) {
	for _, w := range s.workspaces {
		if slices.Contains(w.members, p) {
			own = append(own, filter(w.events, func(e *event) bool { return e.OrganizerID == p.ID || e.attendance(p) != nil })...)
		}
	}
	return own
}

func (c *call) timeRange() (span, error) {
	start, startErr := time.Parse(time.RFC3339, c.query.Get("start"))
	end, endErr := time.Parse(time.RFC3339, c.query.Get("end"))
	switch {
	case startErr != nil:
		return span{}, notDateTime("start")
	case endErr != nil:
		return span{}, notDateTime("end")
	case !end.After(start) || end.Sub(start) > maxRange:
		return span{}, invalid("end", "must be after start, by at most 93 days")
	}
	return span{start, end}, nil
}

func (e *event) agendaItem(occurrence span, viewer *person) agendaItem {
	attendees, answers := e.attendees(), map[string]int{}
	for _, a := range attendees {
		answers[a.Response]++
	}
	item := agendaItem{
		eventBasics: e.eventBasics,
		Attendees:   len(attendees), Accepted: answers["accepted"], Tentative: answers["tentative"], Declined: answers["declined"],
	}
	item.StartsAt, item.EndsAt = occurrence.Start, occurrence.End
	if mine := e.attendance(viewer); mine != nil {
		item.MyResponse = &mine.Response
	}
	return item
}

func (t *task) agendaItem() agendaItem {
	return agendaItem{
		eventBasics: eventBasics{
			ID: t.id, Title: t.title, StartsAt: *t.due, EndsAt: t.due.Add(30 * time.Minute), TimeZone: "UTC",
			Visibility: "private", Status: "active",
		},
		Kind: "task", TaskPriority: t.priority, TaskCompleted: &t.status.IsCompleted, BoardID: t.board.ID,
	}
}
