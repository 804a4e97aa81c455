package agent

import (
	"cmp"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
)

// The readers of verbs that agents know from other tools.

func readAuth(c *Command, words []string) error {
	switch word, rest := shift(words); {
	case is(word, "login"):
		return c.become(findVerb("login"), rest)
	case word == "" || is(word, "list ls show"):
		c.Op = api.Logins
		return nil
	case is(word, "save add delete remove"):
		return errOwnSecrets()
	}
	return c.misuse("auth has login and list")
}

func readSession(c *Command, words []string) error {
	if word, rest := shift(words); is(word, "close end") {
		return c.become(findVerb("close"), rest)
	}
	return nil
}

func readDownload(c *Command, words []string) error { return readTarget(c, words[:min(1, len(words))]) }

func readKeyboard(c *Command, words []string) error {
	switch word, rest := shift(words); {
	case is(word, "type insert-text"):
		c.Op = api.Type
		return c.takeText(rest)
	case is(word, "press"):
		return c.become(findVerb("press"), rest)
	case is(word, "down up"):
		return c.become(findVerb("key"+word), rest)
	}
	return c.misuse("keyboard has type, press, down and up")
}

// readDialog asks for the view with the answer. See Command.answer.
func readDialog(c *Command, words []string) error {
	switch answer, rest := shift(words); {
	case is(answer, "accept ok yes confirm") || answer == "" && c.Dialog == "accept":
		c.Dialog, c.DialogText = "accept", cmp.Or(strings.Join(rest, " "), c.DialogText, c.Text)
		c.Text = ""
	case answer == "" || is(answer, "dismiss cancel no status"):
		c.notes = append(c.notes, "no dialog is open: each is dismissed as it opens, unless its action has --dialog accept")
	default:
		return c.misuse("a dialog is accepted or dismissed")
	}
	return nil
}

func readSet(_ *Command, words []string) error {
	if word, _ := shift(words); is(word, "credentials auth headers") {
		return errOwnSecrets()
	}
	return nil
}

func readHTML(c *Command, words []string) error {
	c.Format = "html"
	return readView(c, words)
}

func readRead(c *Command, words []string) error {
	if word, _ := shift(words); strings.Contains(word, "/") {
		return c.become(findVerb("open"), words)
	}
	return readView(c, words)
}

func readGet(c *Command, words []string) error {
	switch what, rest := shift(words); {
	case is(what, "url title"):
		return c.become(findVerb(what), nil)
	case is(what, "text value"):
		return readView(c, rest)
	case is(what, "html"):
		return readHTML(c, rest)
	case is(what, "attr attribute"):
		c.notes = append(c.notes, "this is the element with every attribute that may be shown")
		return readHTML(c, rest[:min(1, len(rest))])
	case is(what, "count box styles"):
		c.notes = append(c.notes, "counts, boxes and styles are not reported: this is the view")
		if len(rest) == 1 && isRef(rest[0]) {
			c.Target = rest[0]
		}
		return nil
	case is(what, "cdp-url cookies cookie"):
		return refusal(what)
	case isRef(what):
		return readView(c, words)
	case strings.Contains(what, "/"):
		return readRead(c, words)
	}
	return c.misuse("get has url, title, text, value, html and attr")
}

func readIs(c *Command, words []string) error {
	state, rest := shift(words)
	if !is(state, "visible enabled checked") {
		return c.misuse("is has visible, enabled and checked")
	}
	c.ask = question(spelling(state))
	return readTarget(c, rest)
}

// readFind reads agent-browser's `find LOCATOR VALUE [ACTION] [TEXT]`. Anything
// else is a search of the view.
func readFind(c *Command, words []string) error {
	locator, rest := shift(words)
	value, rest := shift(rest)
	switch {
	case value == "" || !is(locator, "text label placeholder alt title role testid first last nth"):
		c.Find, c.Text = cmp.Or(c.Find, c.Text, strings.Join(words, " ")), ""
		if c.Find == "" {
			return c.misuse("there is nothing to find")
		}
		return nil
	case is(locator, "role"):
		if c.Name == "" {
			return fault.New("usage", "a role alone names no element", "add --name TEXT, or pick a ref from `keyusher view -i`")
		}
		c.Target, c.Name = named(value, c.Name), ""
	case is(locator, "testid first last nth"):
		return fault.New("unsupported", "elements are named by ref or visible text, not by test id or position", "pick a ref from `keyusher view -i`")
	default:
		c.Target = value
	}
	action, rest := shift(rest)
	v := findVerb(cmp.Or(action, "click"))
	if v == nil {
		return c.misuse("the action is none of click, fill, type, check, uncheck, hover, focus and text")
	}
	return c.become(v, rest)
}

// isRef reports whether a word is a ref: e7, @e7, ref=e7 or [ref=e7].
func isRef(word string) bool {
	word = strings.TrimPrefix(strings.TrimPrefix(strings.Trim(word, "[]"), "@"), "aria-")
	digits, ok := strings.CutPrefix(strings.TrimPrefix(word, "ref="), "e")
	return ok && digits != "" && !strings.ContainsFunc(digits, func(r rune) bool { return !isDigit(r) })
}

func isRole(word string) bool {
	return among("link button textbox searchbox checkbox radio combobox tab menuitem option switch", word)
}

// isSelector reports whether a target reads as CSS or XPath rather than as visible text.
func isSelector(target string) bool {
	if len(target) < 2 || isRef(target) {
		return false
	}
	return strings.ContainsAny(target[:1], "#.[") && isLetter(rune(target[1])) ||
		strings.HasPrefix(target, "//") || strings.HasPrefix(target, "css=") || strings.HasPrefix(target, "xpath=") ||
		strings.Contains(target, "[") && strings.Contains(target, "=") && strings.HasSuffix(target, "]") &&
			!strings.HasPrefix(target, "role=") && !strings.Contains(target, "[ref=")
}

// named writes a role and a name as a line of the view does.
func named(role, name string) string { return role + ` "` + name + `"` }
