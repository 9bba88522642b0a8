package upstream

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var parameterPattern = regexp.MustCompile(`\{([^{}]*)\}`)

// pattern is a URL with {named} holes, which are filled by position.
type pattern struct {
	literals []string // one more than holes
	holes    []int    // for each, the index of its value
}

func parameterNames(written string) []string {
	var names []string
	for _, match := range parameterPattern.FindAllStringSubmatch(written, -1) {
		names = append(names, match[1])
	}
	return names
}

func compilePattern(written string, parameters []string) (pattern, error) {
	compiled := pattern{literals: parameterPattern.Split(written, -1)}
	if strings.ContainsAny(strings.Join(compiled.literals, ""), "{} ") {
		return pattern{}, errors.New("it has a stray brace or space")
	}
	for _, name := range parameterNames(written) {
		index := slices.Index(parameters, name)
		if index < 0 {
			return pattern{}, fmt.Errorf("{%s} is none of its parameters (%s)", name, strings.Join(parameters, ", "))
		}
		compiled.holes = append(compiled.holes, index)
	}
	return compiled, nil
}

func (p pattern) fill(values []string) string {
	var scratch [256]byte
	return string(p.appendFilled(scratch[:0], values))
}

func (p pattern) appendFilled(filled []byte, values []string) []byte {
	for i, index := range p.holes {
		filled = append(filled, p.literals[i]...)
		// This escaping holds in a path, a query and a fragment alike.
		filled = append(filled, strings.ReplaceAll(url.QueryEscape(values[index]), "+", "%20")...)
	}
	return append(filled, p.literals[len(p.holes)]...)
}

// read reverses fill. Of count values, those without a hole are empty.
func (p pattern) read(filled string, count int) (values []string, ok bool) {
	values = make([]string, count)
	rest, ok := strings.CutPrefix(filled, p.literals[0])
	for i := 0; ok && i < len(p.holes); i++ {
		var value string
		if next := p.literals[i+1]; i == len(p.holes)-1 {
			value, ok = strings.CutSuffix(rest, next)
			rest = ""
		} else {
			value, rest, ok = strings.Cut(rest, next)
		}
		unescaped, err := url.PathUnescape(value)
		values[p.holes[i]], ok = unescaped, ok && err == nil && value != "" && !strings.ContainsAny(value, "/?#&")
	}
	return values, ok && rest == ""
}
