// Package openapi reads the operations of an OpenAPI 3.0 or 3.1 description, and says why it leaves
// each of the others out. It reads nothing but the bytes that it is given, and ignores servers.
package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/schema"
	"github.com/colineapp/coline-gateway/internal/words"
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

var errTooMany = fmt.Errorf("it has more than %d operations", maxOperations)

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
}

// LeftOut is an operation that cannot be a tool.
type LeftOut struct {
	ID, Method, Path, Reason string
}

// object is a JSON object whose members may be of any type, so that one fault spoils one operation only.
type object = map[string]any

type reader struct {
	schemas schema.Flattener
	prefix  string
	tree    *pathTree
}

// Read returns the operations under an API prefix, in the order of their paths.
func Read(description []byte, prefix string) ([]Operation, []LeftOut, error) {
	if len(description) > MaxSize {
		return nil, nil, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	var document object
	if err := json.Unmarshal(bytes.TrimPrefix(description, []byte("\ufeff")), &document, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, nil, fmt.Errorf("it is not a JSON object: %.200w", err)
	}
	paths := member[object](document, "paths")
	if !strings.HasPrefix(member[string](document, "openapi"), "3.") || paths == nil {
		return nil, nil, errors.New("it is not an OpenAPI 3 description with paths")
	}
	if len(paths) > maxOperations {
		return nil, nil, errTooMany
	}
	r := reader{schemas: schema.Flattener{Document: document, Budget: maxSchemas}, prefix: prefix, tree: newPathTree(paths)}
	var operations []Operation
	var leftOut []LeftOut
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		item, err := r.follow(paths[path])
		if err != nil {
			leftOut = append(leftOut, LeftOut{Path: path, Reason: err.Error()})
		}
		for _, method := range methods {
			written := member[object](item, strings.ToLower(method))
			if written == nil {
				continue
			}
			op := describe(method, path, strings.TrimPrefix(path, prefix), written)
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

// follow returns an object that may be given by reference.
func (r *reader) follow(value any) (object, error) {
	found, _ := value.(object)
	for range maxHops {
		reference := member[string](found, "$ref")
		if reference == "" {
			return found, nil
		}
		var err error
		if found, err = r.schemas.Resolve(reference); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its references go round in a circle")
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
