package passwords

import (
	"regexp"
	"strconv"
	"strings"

	"keyusher/dom"
)

const (
	// shortestStated keeps "no more than 2 characters in a row" from passing for a length.
	shortestStated = 8
	mostHelp       = 2000 // bytes

	unit = `\s*(?:characters|chars|caract[eè]res|caratteri|zeichen|tekens)\b`
	// Each group has the name of the limit that it sets.
	minimum = `\b(?P<minlength>\d{1,3})`
	maximum = `\b(?P<maxlength>\d{1,3})`
	// filler is what may stand between a limit's word and its number, as in "maximum length is 16".
	filler = `(?:[\s:.]|password|length|of|is)*`
)

// statedLengths returns the least and the most characters that a page's words ask of a password. Zero is no limit.
func statedLengths(fields []*dom.Node) (r rules) {
	var help strings.Builder
	for _, field := range fields {
		help.WriteString(strings.ToLower(field.Attr("placeholder") + "\n" + field.Attr("title") + "\n" + wrapperOf(field).VisibleText(mostHelp) + "\n"))
	}
	for _, phrase := range []string{
		minimum + `(?:` + unit + `)?\s*(?:[-–—]|to|and|bis|und|à|et|a|y|e|tot)\s*` + maximum + unit,
		`(?:at most|up to|(?:no|not|not be) (?:more|longer) than|(?:not|n't) exceed|\bmax[a-z]*|höchstens)` + filler + maximum + unit,
		maximum + unit + ` or (?:fewer|less)`,
		`(?:at least|\bmin[a-z]*|au moins|al menos)` + filler + minimum + unit,
	} {
		expression := regexp.MustCompile(phrase)
		for _, found := range expression.FindAllStringSubmatch(help.String(), -1) {
			for i, name := range expression.SubexpNames() {
				if n, _ := strconv.Atoi(found[i]); n >= shortestStated {
					r.limit(name, found[i])
				}
			}
		}
	}
	return r
}

// wrapperOf returns the part of a form around a field that has no field for anything but passwords, whose rules are their own.
func wrapperOf(field *dom.Node) *dom.Node {
	const mostLevels = 6
	wrapper := field
	for level := 0; level < mostLevels && wrapper.Parent != nil && wrapper.Tag != "form"; level++ {
		for n := range wrapper.Parent.All() {
			if n != field && n.IsTextField() && n.Visible() && n.InputType() != "password" {
				return wrapper
			}
		}
		wrapper = wrapper.Parent
	}
	return wrapper
}
