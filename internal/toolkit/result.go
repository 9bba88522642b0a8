package toolkit

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

const cursorArgument = "cursor"

// runToFit runs a tool and returns as much of its encoded result as fits.
func (c *Call) runToFit(ctx context.Context, tool *Tool, arguments jsontext.Value) (jsontext.Value, error) {
	var from fit.Cursor
	if tool.Hints.ReadOnly && !tool.Delegates && fit.MayHoldCursor(arguments) {
		from, arguments = takeCursor(arguments)
	}
	value, err := c.run(ctx, tool, arguments)
	if err != nil {
		return nil, err
	}
	if special, ok := value.(HasOutcome); ok {
		c.outcome = special.Outcome()
	}
	result, err := c.encode(value)
	if err != nil || tool.Delegates {
		return result, err
	}
	if !tool.Hints.ReadOnly {
		return c.fitWrite(tool, c.noteNulls(tool, arguments, result))
	}
	part := fit.Part{Result: result, Last: true}
	if c.outcome != audit.AwaitsApproval && (from.Continues() || !fit.Fits(result)) {
		part, err = c.fitRead(tool, result, from)
	}
	if part.Last {
		for _, act := range c.whenGiven.acts {
			act()
		}
	}
	return part.Result, err
}

func (c *Call) encode(value any) (jsontext.Value, error) {
	if c.Scratch == nil {
		return fastjson.Marshal(value)
	}
	start := c.Scratch.Len() // after the result of any tool that this one ran
	err := fastjson.Write(c.Scratch, value)
	return slices.Clip(c.Scratch.Bytes()[start:]), err
}

type deferred struct {
	mu   sync.Mutex
	acts []func()
}

// WhenGiven is for what may be done only if the caller gets all of a read's result. It acts once the
// result is known to fit, or with its last part. In a write it acts at once.
func (c *Call) WhenGiven(act func()) {
	if !c.tool.Hints.ReadOnly {
		act()
		return
	}
	c.whenGiven.mu.Lock()
	defer c.whenGiven.mu.Unlock()
	c.whenGiven.acts = append(c.whenGiven.acts, act)
}

// takeCursor takes the cursor of a part out of the arguments, and puts back the tool's own.
func takeCursor(arguments jsontext.Value) (fit.Cursor, jsontext.Value) {
	members, err := rawjson.Split(nil, arguments, maxArguments) // the schema's check says what is wrong
	for i, m := range members {
		if from := fit.ParseCursor(rawjson.Text(m.Value)); err == nil && schema.Spells(m.Name, cursorArgument) && from.Continues() {
			if members[i].Value = nil; from.Own != "" {
				members[i].Value = rawjson.Quote(from.Own)
			}
			return from, rawjson.Join('{', members)
		}
	}
	return fit.Cursor{}, arguments
}

func cursorIn(arguments jsontext.Value) string {
	var in struct {
		Cursor string `json:"cursor"`
	}
	_ = json.Unmarshal(arguments, &in) // anything else is no cursor
	return in.Cursor
}

func (c *Call) fitRead(tool *Tool, result jsontext.Value, from fit.Cursor) (fit.Part, error) {
	from.Own = cursorIn(c.arguments)
	part, err := fit.Divide(result, tool.Output, from, tool.Name)
	switch {
	case errors.Is(err, fit.ErrChanged):
		return part, Refuse("cursor: the result has changed since the previous part, or the other arguments have, so the parts would not fit together. " +
			"Leave cursor out to start again.")
	case err != nil:
		return part, Fail("The result is too large, and cannot be given in parts. Ask for less at once.")
	}
	return part, nil
}

func (c *Call) fitWrite(tool *Tool, result jsontext.Value) (jsontext.Value, error) {
	// What someone else's tool answers may be found nowhere else, so it stays unless it is a true echo.
	result = fit.WithoutEcho(result, tool.Output, func(text string) bool {
		start := fastjson.AppendString(nil, words.First(text, 100))
		return tool.foreign == nil || bytes.Contains(c.arguments, start[1:len(start)-1])
	})
	if fit.Fits(result) {
		return result, nil
	}
	part, err := fit.Divide(result, tool.Output, fit.Cursor{}, "")
	if err != nil {
		return nil, Unsure(nil, "The call ran, but its result is too large to give. Do not repeat it: read back to see what it did.")
	}
	return part.Result, nil
}

// offerCursor lists cursor on a read that has none of its own, so that a client which sends only what is
// listed can ask for the rest of a large result.
func (t *Tool) offerCursor() {
	if !t.Hints.ReadOnly || t.Delegates || !t.TakesWorkspace() || t.Input.Properties[cursorArgument] != nil {
		return
	}
	t.Input.Properties[cursorArgument] = &jsonschema.Schema{Type: "string"}
	t.Input.PropertyOrder = append(t.Input.PropertyOrder, cursorArgument)
	run := t.run
	t.run = func(ctx context.Context, call *Call, arguments jsontext.Value) (any, error) {
		if bytes.Contains(arguments, []byte(`"cursor":`)) {
			if cursor := cursorIn(arguments); cursor != "" {
				return nil, BadCursor(cursor)
			}
		}
		return run(ctx, call, arguments)
	}
}
