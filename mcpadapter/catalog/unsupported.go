package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/rank"
)

// unsupportedJob is something that people ask for and no built-in tool does. Unless it is told, a model
// takes the nearest tool for the right one.
type unsupportedJob struct {
	// action and object both match the words of a request for the job, and the name of a tool that does it.
	action, object *regexp.Regexp
	advice         string
}

func unsupported(action, object, advice string) unsupportedJob {
	return unsupportedJob{regexp.MustCompile(`\b(` + action + `)\b`), regexp.MustCompile(`\b(` + object + `)s?\b`), advice}
}

const (
	mailWords  = `e ?mail|mail|inbox`
	eventWords = `event|meeting|series|standup|sync|call|appointment|recurring|weekly|daily`
	// creating leaves no room for another object, as in "create a task on the board".
	creating = `(create|make|add|start|set up|open) (an? )?(new )?(private |public |shared |group |kanban )?`
)

var unsupportedJobs = []unsupportedJob{
	unsupported(`forward(ing)?|fwd`, mailWords+`|message|thread|attachment|to`,
		"Coline has no route to forward mail. send_mail can quote its text, without attachments."),
	unsupported(`attach(ing)?|(with|download|open|save|read) (an |the )?attachments?`, mailWords+`|reply`,
		"Coline has no route to send or open a mail attachment."),
	unsupported(`(delete|trash|erase|unsend|recall) (\w+ ){0,2}(e ?)?mails?`, mailWords,
		"Coline has no route to delete or recall mail. organize_mail_thread archives it."),
	unsupported(`(start|create|begin|new|first)( an?)?( new)?( group)? (dm|direct message|chat|conversation)|never (messaged|dmed|talked)`, `\w+`,
		"Coline has no route to start a DM. send_message posts in one that exists; the person must send the first message in Coline."),
	unsupported(`occurrences?|instances?|(just|only) (this|next|one|today|tomorrow)|(this|next) week only|skip (this|next) week`, eventWords+`|occurrence`,
		"Coline has no route for one occurrence of a series. A recurring event is changed, answered or deleted only as a whole."),
	unsupported(`read|text|contents? of|says?|summari[sz]e|extract|download|ocr`, `pdf|image|scan|docx|upload|uploaded file|download (an? |the |this |that )?file`,
		"Coline has no route to download an uploaded file, so the text of a PDF or image cannot be read. get_file gives its details."),
	unsupported(`restore|recover|undelete|untrash|empty (the )?trash`, `file|folder|doc|document|note|task|sheet|trash`,
		"Coline has no route to restore what was deleted or to empty the trash. The person can restore a trashed file in Coline."),
	unsupported(creating+`(channel|board|taskboard|folder|drive|workspace)|(join|leave|archive|delete|rename) (an? |the |this )?(\w+ )?(channel|board|workspace)$`, `\w+`,
		"Coline has no route to create a channel, board, folder, drive or workspace, or to join, leave or change a channel or board."),
	unsupported(`share|unshare|permissions?|(give|grant|revoke) (\w+ )?access`, `doc|document|file|folder|note|sheet|spreadsheet`,
		"Coline has no route to change who can see a file. send_message can post its link."),
	unsupported(`(move|transfer) .*\b(another|different|other) (board|project)`, `\w+`,
		"Coline has no route to move a task to another board."),
	unsupported(creating+`(sub ?task|child task)`, `\w+`,
		"Coline has no route to make a subtask. create_task and add_task_relation give a linked task."),
	unsupported(creating+`(spread)?sheet$|`+creating+`(spread)?sheet (for|called|named|with)|(update|edit|change|set|delete|remove|clear) (\w+ ){0,2}(cell|row|formula)s?`, `\w+`,
		"No built-in tool creates a sheet or changes its cells. add_sheet_rows appends rows."),
}

func (job unsupportedJob) matches(text string) bool {
	text = strings.Join(words.Split(words.First(text, rank.MaxRequestLength)), " ")
	return job.action.MatchString(text) && job.object.MatchString(text)
}

// unsupportedAdvice says what a request asks for that cannot be done. It is silent about a job that one of the best
// matches is named for, since Coline may have gained the route, or an app may do it.
func unsupportedAdvice(request string, best []*entry) (advice []string) {
	for _, job := range unsupportedJobs {
		if job.matches(request) && !slices.ContainsFunc(best, func(e *entry) bool { return job.matches(e.tool.Name) }) {
			advice = append(advice, job.advice)
		}
	}
	return advice
}
