package watch

// Reader names the tool that gives what the event holds.
func (d *Definition) Reader() string {
	return map[Source]string{Channels: "read_conversation", Boards: "get_task", Calendar: "get_event", Mail: "read_mail_thread"}[d.Roots[0]]
}
