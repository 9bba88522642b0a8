package openapi

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

// Document is a decoded description.
type Document struct {
	Paths   map[string]any
	Schemas schema.Flattener
	version string
}

// Open decodes a description that has paths, whichever version it claims.
func Open(description []byte) (*Document, error) {
	if len(description) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	}
	var root object
	if err := json.Unmarshal(bytes.TrimPrefix(description, []byte("\ufeff")), &root, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("it is not a JSON object: %.200w", err)
	}
	paths := member[object](root, "paths")
	switch {
	case paths == nil:
		return nil, errNotOpenAPI
	case len(paths) > maxOperations:
		return nil, errTooMany
	}
	return &Document{Paths: paths, Schemas: schema.Flattener{Document: root, Budget: maxSchemas}, version: member[string](root, "openapi")}, nil
}

// Follow returns an object that may be given by reference.
func (d *Document) Follow(value any) (map[string]any, error) {
	found, _ := value.(object)
	for range maxHops {
		reference := member[string](found, "$ref")
		if reference == "" {
			return found, nil
		}
		var err error
		if found, err = d.Schemas.Resolve(reference); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its references go round in a circle")
}
