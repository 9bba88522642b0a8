package upstream

// LinkToChanged leads to the item that a request changed or created, or else to what holds it.
func (s *Session) LinkToChanged(r Request, itemID string) string {
	workspace, kind := r.Workspace(), r.Route.Kind.Whole()
	if kind == r.Route.Kind && r.Route.Verb == Delete {
		itemID = ""
	}
	switch board, page := r.ID(KindBoard), linkOfKind[kind]; {
	case workspace == "":
		return ""
	case board != "" && (itemID == "" || kind != KindTask):
		return s.Link(BoardLink, workspace, board)
	case itemID == "":
	case kind == KindTask:
		return s.Link(TaskLink, workspace, board, itemID)
	case kind == KindMessage:
		return s.Link(MessageLink, workspace, r.ID(KindChannel)+r.ID(KindDM), itemID)
	case kind == KindMail && r.ID(KindMail) != "":
		return s.Link(MailThreadLink, workspace, r.ID(KindMailbox), r.ID(KindMail))
	case page != nil:
		return s.Link(page, workspace, itemID)
	}
	return s.Link(WorkspaceLink, workspace)
}

var linkOfKind = map[Kind]*LinkKind{
	KindEvent: EventLink, KindDoc: DocLink, KindNote: NoteLink, KindFile: FileLink, KindSheet: SheetLink, KindCodeSession: CodeSessionLink,
}
