// Package agent reads what an agent writes, in keyusher's spelling or in that of
// agent-browser or Playwright MCP, and carries it out on a worker. The command
// line and MCP share it.
package agent

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/scrub"
)

// Command is one verb, read and checked.
type Command struct {
	api.Request
	JSON, Help bool

	verb  *verb
	pause time.Duration // to let pass before the request
	ask   question
	notes []string
	// described is an element's description, which stands in for a missing target.
	described, describedEnd string
	places                  places
	// lines are the steps of a batch as they were written.
	lines []string
	steps []Command
	// writesFiles is set on the command line. Over MCP a file would be the worker's.
	writesFiles bool
	// value is --value, whose meaning depends on the verb.
	value          *string
	job, file      string
	place          string // --within
	hasText        bool
	newTab, double bool
	forEvent       bool
}

// Flag is a named argument.
type Flag struct{ Name, Value string }

// token is a word or a flag of a command line.
type token struct {
	raw     string
	isFlag  bool
	flag    *flag // nil if unknown
	value   string
	noValue bool // the flag needs a value and has none
}

// VerbOf returns the first word of a command line that is no flag or value.
func VerbOf(args []string) string {
	for _, t := range tokenize(args) {
		if !t.isFlag {
			return t.raw
		}
	}
	return ""
}

// Knows reports whether a word is one of the agent's verbs, refused ones included.
func Knows(word string) bool { return findVerb(word) != nil || refusal(word) != nil }

// Parse reads a command line. Even with an error, JSON and Help are set.
func Parse(args []string) (Command, error) {
	tokens := tokenize(args)
	c, err := read(tokens)
	if err != nil {
		if rescued, ok := readDashedText(tokens); ok {
			return rescued, nil
		}
	}
	return c, err
}

// Build reads a verb with named arguments, as an MCP tool gets them.
func Build(name string, flags []Flag) (Command, error) {
	var tokens []token
	for _, word := range strings.Fields(name) {
		tokens = append(tokens, token{raw: word})
	}
	for _, f := range flags {
		tokens = append(tokens, token{raw: "--" + f.Name, isFlag: true, flag: findFlag("--" + f.Name), value: f.Value})
	}
	c, err := read(tokens)
	if c.Help && err == nil {
		err = fault.New("usage", "help is not an argument", "write: "+c.verb.synopsis())
	}
	return c, err
}

func read(tokens []token) (Command, error) {
	var (
		c       Command
		words   []string
		flagErr error
	)
	for _, t := range tokens {
		if t.isFlag {
			flagErr = cmp.Or(flagErr, c.apply(t))
		} else {
			words = append(words, t.raw)
		}
	}
	if len(words) == 0 {
		return c, Unknown("", nil)
	}
	if c.verb = findVerb(words[0]); c.verb == nil {
		return c, cmp.Or(refusal(words[0]), Unknown(words[0], nil))
	}
	if c.Help {
		return c, nil
	}
	if flagErr != nil {
		return c, flagErr
	}
	err := c.readInPlace(words[1:])
	if err == nil && (c.places.at != nil || c.places.toAt != nil || c.places.by != nil || c.To != "" && c.Op != api.Drag) {
		err = c.misuse(c.verb.name() + " takes no place or destination")
	}
	if c.file != "" && c.Op != api.Screenshot {
		c.notes = append(c.notes, "only screenshot writes a file: redirect standard output")
	}
	return c, err
}

// readInPlace reads the verb's words. A place bounds the element that they name, or else is that element.
func (c *Command) readInPlace(words []string) error {
	if c.place == "" {
		return c.become(c.verb, words)
	}
	bounded := *c
	err := bounded.become(c.verb, words)
	if c.Target == "" && (err != nil || bounded.Target == "") {
		c.Target = c.place
		return c.become(c.verb, words)
	}
	*c = bounded
	c.Target = c.place + scrub.WithinMark + c.Target
	return err
}

// become makes c the verb, with the words that follow it.
func (c *Command) become(v *verb, words []string) error {
	c.Op = v.op
	if v.note != "" {
		c.notes = append(c.notes, v.note)
	}
	return v.read(c, words)
}

// misuse returns a usage error. It never repeats a word of the command, which
// may be a secret.
func (c *Command) misuse(problem string) error {
	return fault.New("usage", problem, "write: keyusher "+c.verb.synopsis())
}

func tokenize(args []string) []token {
	var (
		tokens               []token
		seenVerb, entersText bool
	)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			for _, word := range args[i+1:] {
				tokens = append(tokens, token{raw: word})
			}
			break
		}
		name, value, hasValue := strings.Cut(arg, "=")
		if !looksLikeFlag(name) {
			if !seenVerb {
				v := findVerb(arg)
				seenVerb, entersText = true, v != nil && v.entersText
			}
			tokens = append(tokens, token{raw: arg})
			continue
		}
		t := token{raw: arg, isFlag: true, flag: findFlag(name), value: value}
		next, hasNext := "", i+1 < len(args)
		if hasNext {
			next = args[i+1]
		}
		switch {
		case t.flag == nil || hasValue:
		case t.flag.arg == "" && (next == "true" || next == "false") && t.flag.takesBool && !entersText:
			t.value, i = next, i+1
		case t.flag.arg == "":
			t.value = "true"
		case hasNext && !isLongFlag(next):
			t.value, i = next, i+1
		default:
			t.noValue = true
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// looksLikeFlag tells "-i" and "--find" from text such as "-5" and "- item".
func looksLikeFlag(word string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-")
	return name != word && name != "" && isLetter(rune(name[0])) && isName(name)
}

func isLongFlag(word string) bool { return strings.HasPrefix(word, "--") && findFlag(word) != nil }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }

func isName(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return !isLetter(r) && !isDigit(r) && r != '-' && r != '_' })
}

// readDashedText reads "-rf" in `fill e7 -rf` as the text, which would be missing
// without it. A long flag of ours stays a flag.
func readDashedText(tokens []token) (Command, bool) {
	dashed := -1
	for i, t := range tokens {
		if !t.isFlag {
			dashed = -1
		} else if dashed < 0 && (t.flag == nil || !strings.HasPrefix(t.raw, "--") && (t.flag.arg == "" || t.noValue)) {
			dashed = i
		}
	}
	if dashed < 0 {
		return Command{}, false
	}
	text := tokens[dashed].raw
	tokens[dashed].isFlag = false
	c, err := read(tokens)
	// In `type hello --sumbit`, hello was not meant as the field.
	entered := c.Op == api.Fill || c.Op == api.Type && (c.Target == "" || isRef(c.Target))
	return c, err == nil && (entered && c.Text == text || c.Op == api.Select && slices.Equal(c.Values, []string{text}))
}

// spelling folds the ways to write a name: goBack, go_back, --go-back, browser_go_back.
func spelling(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "agent_"), "browser_")
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, name)
}

// among reports whether a folded name is in a list with spaces between its names.
func among(list, folded string) bool {
	for name := range strings.FieldsSeq(list) {
		if name == folded || strings.Contains(name, "-") && spelling(name) == folded {
			return true
		}
	}
	return false
}

// is reports whether a word, however it is spelt, is in the list.
func is(word, list string) bool { return among(list, spelling(word)) }

// shift returns the first word, or "" if there is none, and the rest.
func shift(words []string) (string, []string) {
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}
