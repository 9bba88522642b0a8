// Package formtest presses buttons on plain HTML forms, for tests that need no real browser.
package formtest

import (
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

// Press returns what the first button whose label holds the text would post, and where. An address that no
// button has named is typed into a field for one, and sent with the next button.
func Press(page string, address *url.URL, label string) (action string, fields url.Values, err error) {
	document, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", nil, err
	}
	for node := range document.Descendants() {
		attributes := map[string]string{}
		for _, attribute := range node.Attr {
			attributes[attribute.Key] = attribute.Val
		}
		if node.Data == "form" {
			target, err := address.Parse(attributes["action"])
			if err != nil {
				return "", nil, err
			}
			action, fields = target.String(), url.Values{}
		}
		if attributes["type"] == "email" && strings.Contains(label, "@") {
			attributes["value"], label = label, ""
		}
		pressed := node.Data == "button" && strings.Contains(attributes["aria-label"]+text(node), label)
		if name := attributes["name"]; name != "" && (node.Data == "input" || pressed) {
			fields.Add(name, attributes["value"])
		}
		if pressed {
			return action, fields, nil
		}
	}
	return "", nil, fmt.Errorf("no button %q on %s", label, address.Path)
}

func text(node *html.Node) string {
	var all strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			all.WriteString(inner.Data)
		}
	}
	return all.String()
}
