// Package openapi reads the operations of an OpenAPI 3.0 or 3.1 description, and says why it leaves
// each of the others out. It reads nothing but the bytes that it is given, and ignores servers.
package openapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

// Limits on a description.
const (
	MaxSize       = 16 << 20
	maxOperations = 5000
	// maxSchemas counts them with their references written out.
	maxSchemas = 1_000_000
	maxHops    = 10
	maxName    = 100
)

var (
	errNotOpenAPI = errors.New("it is not an OpenAPI 3 description with paths")
	errTooMany    = fmt.Errorf("it has more than %d operations", maxOperations)
)

// Operation is one that can be a tool.
type Operation struct {
	// ID is the operationId, or is made from the method and path.
	ID, Method, Path     string
	Summary, Description string
	Tags                 []string
	// Writes is true unless the operation is known to change nothing.
	Writes bool
	// Input is one object that holds the parameters and the body.
	Input schema.Plain

	pathArguments  []pathArgument
	queryArguments []queryArgument
	body           bodyForm
	// prefixes are those of all the description's paths, onto which no argument may steer a request.
	prefixes map[string]bool
}

// LeftOut is an operation that cannot be a tool.
type LeftOut struct {
	ID, Method, Path, Reason string
}

// object is a JSON object whose members may be of any type, so that one fault spoils one operation only.
type object = map[string]any

type reader struct {
	*Document
	prefix string
}

// Read returns the operations under an API prefix, in the order of their paths.
func Read(description []byte, prefix string) ([]Operation, []LeftOut, error) {
	document, err := Open(description)
	if err != nil {
		return nil, nil, err
	}
	if !strings.HasPrefix(document.version, "3.") {
		return nil, nil, errNotOpenAPI
	}
	r, prefixes := reader{Document: document, prefix: prefix}, pathPrefixes(document.Paths)
	var operations []Operation
	var leftOut []LeftOut
	for _, path := range slices.Sorted(maps.Keys(r.Paths)) {
		item, err := r.Follow(r.Paths[path])
		if err != nil {
			leftOut = append(leftOut, LeftOut{Path: path, Reason: err.Error()})
		}
		for _, method := range methods {
			written := member[object](item, strings.ToLower(method))
			if written == nil {
				continue
			}
			op := describe(method, path, strings.TrimPrefix(path, prefix), written)
			op.prefixes = prefixes
			if err := r.complete(&op, item, written); err != nil {
				leftOut = append(leftOut, LeftOut{op.ID, method, path, err.Error()})
			} else {
				operations = append(operations, op)
			}
		}
		if len(operations)+len(leftOut) > maxOperations {
			return nil, nil, errTooMany
		}
	}
	return operations, leftOut, nil
}

var methods = []string{
	http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead, http.MethodOptions, http.MethodTrace,
}

func member[T any](holder object, name string) T {
	value, _ := holder[name].(T)
	return value
}

func describe(method, path, withinAPI string, written object) Operation {
	op := Operation{
		ID: member[string](written, "operationId"), Method: method, Path: path,
		Summary:     fmt.Sprintf("%.200s", member[string](written, "summary")),
		Description: fmt.Sprintf("%.*s", schema.MaxDescription, member[string](written, "description")),
	}
	if op.ID == "" {
		op.ID = strings.Join(words.Split(method+" "+strings.Replace(withinAPI, "/workspaces/{workspaceSlug}/", " ", 1)), "_")
	}
	for _, tag := range member[[]any](written, "tags") {
		if name, ok := tag.(string); ok {
			op.Tags = append(op.Tags, name)
		}
	}
	return op
}

func (r *reader) complete(op *Operation, item, written object) error {
	if err := screen(op, r.prefix); err != nil {
		return err
	}
	return r.readInput(op, item, written)
}
