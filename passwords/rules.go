package passwords

import (
	"regexp"
	"strconv"
	"strings"

	"keyusher/dom"
)

const (
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits = "0123456789"
	// special leaves out the space, which sites trim.
	special = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// rules are what a site says of a new password. Zero is no limit.
type rules struct {
	least, most int
	// statedLeast and statedMost are the lengths that the page gives in words.
	statedLeast, statedMost int

	longestRun int      // of one character
	required   []string // a character of each
	allowed    string
	numeric    bool
	patterns   []pattern
}

// rulesOf joins the rules of fields that take one password.
func rulesOf(fields []*dom.Node) (r rules) {
	for _, field := range fields {
		r.limit("minlength", field.Attr("minlength"))
		r.limit("maxlength", field.Attr("maxlength"))
		for _, rule := range ruleSyntax().FindAllStringSubmatch(field.Attr("passwordrules"), -1) {
			switch name, class := strings.ToLower(rule[1]), characters(rule[2]); {
			case name == "required" && class != "":
				r.required, r.allowed = append(r.required, class), r.allowed+class
			case name == "allowed":
				r.allowed += class
			default:
				r.limit(name, rule[2])
			}
		}
		r.numeric = r.numeric || strings.EqualFold(field.Attr("inputmode"), "numeric") || field.InputType() == "number"
		r.patterns = append(r.patterns, patternsOf(field.Attr("pattern"))...)
	}
	stated := statedLengths(fields)
	r.statedLeast, r.statedMost = stated.least, stated.most
	return r
}

// limit keeps the stricter of two limits.
func (r *rules) limit(name, value string) {
	n, err := strconv.Atoi(strings.TrimSpace(value))
	switch {
	case err != nil || n <= 0:
	case name == "minlength":
		r.least = max(r.least, n)
	case name == "maxlength" && (r.most == 0 || n < r.most):
		r.most = n
	case name == "max-consecutive" && (r.longestRun == 0 || n < r.longestRun):
		r.longestRun = n
	}
}

// customClass is in brackets, and may hold ";", "," and, as its last character, "]".
const customClass = `\[[^\]]*\]\]?`

func ruleSyntax() *regexp.Regexp {
	return regexp.MustCompile(`([\w-]+)\s*:((?:` + customClass + `|[^;])*)`)
}

// characters returns those of a list of classes, such as "upper, digit, [-_]".
func characters(classes string) (all string) {
	const printable = lower + upper + digits + special
	named := map[string]string{"lower": lower, "upper": upper, "digit": digits, "special": special, "ascii-printable": printable, "unicode": printable}
	for _, class := range regexp.MustCompile(customClass+`|[\w-]+`).FindAllString(classes, -1) {
		if class[0] == '[' {
			all += among(class[1:len(class)-1], printable)
		} else {
			all += named[strings.ToLower(class)]
		}
	}
	return all
}

// among returns the characters of all that are also in some, once each.
func among(some, all string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(some, r) {
			return r
		}
		return -1
	}, all)
}

// pattern is an expression that a password must, or must not, start with.
type pattern struct {
	*regexp.Regexp
	forbidden bool
}

// patternsOf reads a pattern attribute. Go's expressions cannot look ahead, so
// each look-ahead at its start becomes a pattern of its own. What Go still cannot
// read is left to the page's own check.
func patternsOf(source string) (patterns []pattern) {
	add := func(expression string, forbidden bool) {
		if compiled, err := regexp.Compile(`^(?:` + expression + `)`); err == nil {
			patterns = append(patterns, pattern{compiled, forbidden})
		}
	}
	source = strings.TrimPrefix(source, "^")
	for strings.HasPrefix(source, "(?=") || strings.HasPrefix(source, "(?!") {
		end := groupEnd(source)
		if end < 0 {
			return nil
		}
		add(source[len("(?="):end], source[2] == '!')
		source = source[end+1:]
	}
	if source != "" {
		add(`(?:`+source+`)$`, false)
	}
	return patterns
}

// groupEnd returns where the group at the start of an expression closes, or -1.
func groupEnd(source string) int {
	depth, inClass := 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '(' && !inClass:
			depth++
		case c == ')' && !inClass:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}
