package policy

// overlaps holds, for a built-in tool, the others whose work it can do, and whose rules it therefore
// takes on. That cannot depend on the file in hand, because a folder may hold docs and notes.
var overlaps = map[string][]string{
	"trash_file":  {"delete_doc", "delete_note"},
	"delete_doc":  {"trash_file"},
	"delete_note": {"trash_file"},
	"update_file": {"update_doc", "update_note"},
}
