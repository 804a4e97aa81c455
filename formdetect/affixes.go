package formdetect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"keyusher/dom"
)

// A form may give a part of the username: a domain after its field, or a dialling code or a domain before it.

var (
	leadingAffix  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\+\d{1,4}\b|[\w.-]+\\$`) })
	trailingAffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@[\pL\d.-]+`) })
)

// usernamePart says what the username's field takes, or a list of such parts beside it.
func (c *Candidate) usernamePart(f *field) Part {
	fields := c.group.fields
	at := slices.Index(fields, c.username)
	if at < 0 || c.username.row != nil {
		return Part{}
	}
	const near = 6
	var part Part
	before, after := c.outline.textsBefore(c.username), c.username.at+near
	if at+1 < len(fields) {
		after = min(after, fields[at+1].at)
	}
	sign := ""
	if texts := c.outline.passages(c.username.at, after); len(texts) > 0 {
		sign = strings.ReplaceAll(texts[0].text, " ", "")
	}
	for i, list := range fields {
		switch {
		case list.sense != senseSelect || f != c.username && f != list:
		case i == at-1:
			part.Affixes = append(part.Affixes, optionsOf(list.node, "", leadingAffix())...)
		case i == at+1:
			part.Affixes = append(part.Affixes, optionsOf(list.node, sign, trailingAffix())...)
		}
	}
	if f != c.username {
		part.Index = min(1, len(part.Affixes))
		return part
	}
	if given := trailingAffix().FindString(sign); given != "" {
		part.Affixes = append(part.Affixes, Affix{Text: given})
	}
	if len(before) > 0 {
		if given := leadingAffix().FindString(before[0]); given != "" && strings.HasSuffix(before[0], given) {
			part.Affixes = append(part.Affixes, Affix{Text: given})
		}
	}
	return part
}

// optionsOf returns the affixes among a list's options, the chosen one first: countries share dialling codes.
func optionsOf(list *dom.Node, sign string, affix *regexp.Regexp) (found []Affix) {
	for n := range list.All() {
		if n.Tag != "option" {
			continue
		}
		label := n.Content(maxText)
		switch text := affix.FindString(sign + label); {
		case text == "":
		case n.Is(dom.Checked):
			found = slices.Insert(found, 0, Affix{text, label})
		default:
			found = append(found, Affix{text, label})
		}
	}
	return found
}
