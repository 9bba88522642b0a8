package tools

import (
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const maxAddressesInField = 100

// headerText returns text that may end up in a mail header, where a line break would begin another.
func headerText(field, typed string) (string, error) {
	text := strings.ReplaceAll(strings.TrimSpace(typed), "\t", " ")
	if strings.ContainsFunc(text, breaksHeader) {
		return "", toolkit.Refuse("%s: must be one line, with no line break or other control character.", field)
	}
	return text, nil
}

func breaksHeader(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

// mailAddresses reads a list like `Ada <ada@example.com>; ben@example.com` into bare addresses, each once.
func mailAddresses(field, typed string) ([]string, error) {
	list, err := headerText(field, typed)
	if err != nil {
		return nil, err
	}
	var addresses []string
	for _, entry := range splitAddressList(list) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		address := addressIn(entry)
		if !isPlainAddress(address) {
			return nil, toolkit.Refuse(`%s: %s is not an email address. Write it like ada@example.com or "Okafor, Ada" <ada@example.com>, with commas between addresses.`,
				field, suggest.Quote(entry))
		}
		if !slices.ContainsFunc(addresses, func(other string) bool { return strings.EqualFold(other, address) }) {
			addresses = append(addresses, address)
		}
		if len(addresses) > maxAddressesInField {
			return nil, toolkit.Refuse("%s: has more than %d addresses.", field, maxAddressesInField)
		}
	}
	return addresses, nil
}

var (
	// looseContact is a name that a mail header would have to quote, and an address.
	looseContact = regexp.MustCompile(`^([^<>"]*)<([^<>]+)>$`)
	headerName   = regexp.MustCompile(`(?i)^(to|cc|bcc)\s*:`)
)

// addressIn returns the address in one entry of a list, or "" if that is in any doubt.
func addressIn(entry string) string {
	if headerName.MatchString(entry) {
		return ""
	}
	if parsed, err := mail.ParseAddress(strings.TrimPrefix(entry, "mailto:")); err == nil {
		return parsed.Address
	}
	match := looseContact.FindStringSubmatch(entry)
	if match == nil {
		return ""
	}
	name, address := strings.TrimSpace(match[1]), strings.TrimSpace(match[2])
	if !strings.EqualFold(name, address) && slices.ContainsFunc(strings.Fields(name), isPlainAddress) {
		return "" // two recipients, with the comma missing
	}
	return address
}

// splitAddressList cuts at commas and semicolons outside quotes and brackets. net/mail's own list
// parser takes no semicolons, reads "Bcc: a@example.com;" as a group, and does not say which entry is wrong.
func splitAddressList(list string) (entries []string) {
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '"' && depth == 0:
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[':
			depth++
		case (c == ')' || c == ']') && depth > 0:
			depth--
		case (c == ',' || c == ';') && depth == 0:
			entries, start = append(entries, list[start:i]), i+1
		}
	}
	return append(entries, list[start:])
}

// isPlainAddress rules out what net/mail allows and no recipient has: a local part that needed quotes,
// invisible characters, the punctuation of a sentence around it, and a domain without a dot.
func isPlainAddress(address string) bool {
	parsed, err := mail.ParseAddress(address)
	_, domain, _ := strings.Cut(address, "@")
	return err == nil && parsed.Address == address && strings.Contains(domain, ".") &&
		!strings.ContainsFunc(address, func(r rune) bool { return r > unicode.MaxASCII && !isWordRune(r) }) &&
		!strings.ContainsFunc(domain, func(r rune) bool { return r != '.' && r != '-' && !isWordRune(r) })
}

var displayNameEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// writtenContact is a form that mailAddresses reads back as this one address, whatever name its sender
// chose. Unlike net/mail's, it leaves accents readable.
func writtenContact(contact upstream.MailContact) string {
	name := strings.Join(strings.FieldsFunc(contact.Name, func(r rune) bool { return r == ' ' || breaksHeader(r) }), " ")
	switch {
	case name == "":
		return contact.Email
	case strings.ContainsAny(name, `()<>[]:;@\,."=`):
		name = `"` + displayNameEscapes.Replace(name) + `"`
	}
	return name + " <" + contact.Email + ">"
}
