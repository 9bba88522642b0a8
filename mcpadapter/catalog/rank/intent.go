package rank

import (
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

// intent is what a request asks to have done. Of several, the greatest counts.
type intent uint8

const (
	unclear intent = iota
	toRead
	toAdd
	// toAddOrChange is taken for a change only if the best match is one: "put it in review".
	toAddOrChange
	toChange
	toRemove
)

// allows reports whether a tool may be among the first for such a request.
func (i intent) allows(effect Effect) bool {
	switch effect {
	case Removes:
		return i == toRemove
	case Overwrites:
		return i >= toChange
	case Sends:
		return i != toRead
	default:
		return true
	}
}

// weight is what a tool keeps of its score for such a request.
func (i intent) weight(effect Effect) float32 {
	switch {
	case i == unclear:
		return 1
	case (i == toRead) != (effect == Reads):
		return 0.5
	case i == toRemove && effect != Removes, i >= toAddOrChange && i <= toChange && effect != Overwrites:
		return 0.8
	}
	return 1
}

// NamesRemoval reports whether a tool's name has a verb such as delete or revoke.
func NamesRemoval(name string) bool {
	return slices.ContainsFunc(words.Split(name), func(word string) bool { return verbs[word] == toRemove })
}

// NamesAddition reports whether a tool's name has a verb such as log or post, and none of change.
func NamesAddition(name string) bool {
	named := unclear
	for _, word := range words.Split(name) {
		named = max(named, verbs[word])
	}
	return named == toAdd
}

// verbs holds whole words, because "deleted tasks" and "project updates" ask for no change.
var verbs = func() map[string]intent {
	all := map[string]intent{}
	for asked, list := range map[intent]string{
		toRead: `what whats which who whom whose when where why how show list find get read search see view browse look lookup check
			fetch display summarize summarise retrieve locate count describe explain grep download export`,
		toAdd: `add create new make write draft compose send post reply respond answer tell ask notify ping remind schedule book start
			upload save log record jot put react pin link accept decline rsvp forward say let share announce store capture remember reserve arrange`,
		toChange: `update updating change changing edit editing modify modifying set move moving rename renaming retitle rewrite reword
			rephrase revise amend correct fix tweak adjust alter replace overwrite patch swap reorganize append appending prepend insert mark assign
			assigning reassign unassign close closing reopen complete finish resolve reschedule rescheduling postpone delay defer push bump
			shift extend shorten prioritize reprioritize deprioritize escalate relocate recolor label tag invite uninvite merge archive`,
		toRemove: `delete deleting deletion remove removing removal erase destroy trash bin discard purge wipe clear scrap nuke ditch toss
			dump scrub shred chuck axe eliminate rescind cancel cancelling canceling stop stopping abort halt kill terminate interrupt end revoke retract withdraw undo unsend
			unpin unstick unlink unblock unreact unlike disconnect detach`,
	} {
		for verb := range strings.FieldsSeq(list) {
			all[verb] = asked
		}
	}
	return all
}()

// phrases are tried in order on a clause in lower case, before its verb is looked up.
var phrases = []struct {
	pattern *regexp.Regexp
	intent  intent
}{
	{regexp.MustCompile(`^(get rid|(throw|take|tear|shut)( \w+){0,4} (away|out|back|down|off)\b|drop (the|this|that|my|it|a (task|to ?do))\b|break (the|this|that) )`), toRemove},
	{regexp.MustCompile(`^(move|put|send|throw) .*\b(to|in|into) (the )?(trash|bin|recycle bin)\b`), toRemove},
	{regexp.MustCompile(`^((check|tick|cross|call)( \w+){0,4} off\b|make (the|this|that|it|my|these|them|\w+ \d+)\b)`), toChange},
	{regexp.MustCompile(`^(is|are|am|was|were|did|does|has|(do|have) (i|we|you)|any\w*|(tell|give|bring) me|pull|catch me)\b`), toRead},
	{regexp.MustCompile(`^(set up|get back|get (the|an?) \w+ to|(note|message|dm|email|mail|file|have|turn) (the|this|that|it|my|an?))\b`), toAdd},
	{regexp.MustCompile(`^(add|put) .*\b(to|on|in) (the |my |an? |our )?(\w+ )?(calendar|diary|to ?do list|drive|sheet|spreadsheet|board|backlog)( for .*| on .*| at .*)?$`), toAdd},
	// To add a task makes one, whereas to add a label to a task changes one.
	{regexp.MustCompile(`^(add|put) (.* a new |an? |another )?(new )?(task|ticket|issue|bug|card|to ?do|event|meeting|doc|document|note|file|attachment|rows?|reaction)\b`), toAdd},
	{regexp.MustCompile(`^(add|put|tack|stick) .*\b(to|in|into|onto|at) (the|this|that|my|our) `), toChange},
	{regexp.MustCompile(`^(add|put|attach|include|tack|stick|invite) .*\b(to|in|into|on|onto|at|under|as)\b|^add (an? )?(label|tag|assignee|attendee|guest|due|section|paragraph|line)`), toAddOrChange},
}

var (
	clauseBreak = regexp.MustCompile(`(?i)[,;:!?]|\. | - |\b(and|then|but|so)\b`)
	quotation   = regexp.MustCompile(`"[^"]*"|“[^”]*”`)
	preamble    = regexp.MustCompile(`^((please|just|now|also|help me|let me|let s|(can|could|would|will) (you|we|i)|(i|we) (want|need|have|would like|d like) (you )?to|` +
		`how (do i|can i|to)|(is there )?a (way|tool) to|(which|what) tool (can|to|will)) )+`)
	negation = regexp.MustCompile(`\b(don t|dont|do not|never|without|not to)\b.*`)
	// A statement can ask too: "COL-9 is done", "they are no longer related".
	statesRemoval = regexp.MustCompile(`\b(no longer|any ?more|be (deleted|removed|cancell?ed))\b`)
	statesChange  = regexp.MustCompile(`\b((is|are|s) (now|done|finished|fixed|complete|completed|resolved|wrong)|(i|we) (ve |have |just |m )?(finished|completed|fixed|done)|should (be|say|go|start)|needs to (be|move|change))\b`)
	// A first word before one of these is a verb, even if it is not a known one: "snooze the ticket".
	unknownCommand = regexp.MustCompile(`^\w+ (the|this|that|these|those|it|my|all) `)
	commandOnTask  = regexp.MustCompile(`^\w+ \w+ (task|ticket|issue)\b`)
	commandOnIt    = regexp.MustCompile(`^\w+ it\b`)
	notCommands    = wordSet("open all in on for from of about with review print poll")
)

func intentOf(request string) (asked intent) {
	for _, clause := range clauseBreak.Split(quotation.ReplaceAllString(generalize(request), " "), -1) {
		clause = preamble.ReplaceAllString(strings.Join(words.Split(clause), " "), "")
		// In "file an issue and assign it", nothing that exists is changed.
		if next := intentOfClause(clause); asked != toAdd || next != toChange || !commandOnIt.MatchString(clause) {
			asked = max(asked, next)
		}
	}
	return asked
}

// intentOfClause goes by the first verb, so that "create a task to delete the logs" removes nothing.
func intentOfClause(clause string) intent {
	for _, phrase := range phrases {
		if phrase.pattern.MatchString(clause) {
			return phrase.intent
		}
	}
	affirmed := strings.Fields(negation.ReplaceAllString(clause, ""))
	for i, word := range affirmed {
		isNoun := i > 0 && (determiners[affirmed[i-1]] || affirmed[i-1] == "my" || affirmed[i-1] == "in")
		switch verb := verbs[word]; {
		case verb == unclear || isNoun:
		case verb == toAdd && i > 0: // most of these are nouns too: "video link"
			return unclear
		default:
			return verb
		}
	}
	switch {
	case statesRemoval.MatchString(clause):
		return toRemove
	case statesChange.MatchString(clause):
		return toChange
	case len(affirmed) > 0 && unknownCommand.MatchString(clause) && !notCommands[affirmed[0]]:
		if commandOnTask.MatchString(clause) {
			return toChange
		}
		return toAddOrChange
	case strings.HasPrefix(clause, "my "):
		return toRead
	}
	return unclear
}
