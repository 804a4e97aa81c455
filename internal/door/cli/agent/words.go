package agent

import (
	"cmp"
	"io"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
)

// The readers of our own verbs. Each fills the request from the words after the
// verb, and leaves alone what a flag has set.

func readAnything(*Command, []string) error { return nil }

func readNothing(c *Command, words []string) error {
	if len(words) > 1 || len(words) == 1 && !is(words[0], "list ls") {
		return c.misuse(c.verb.name() + " takes no further words")
	}
	return nil
}

func readLogin(c *Command, words []string) error {
	if len(words) > 1 {
		return c.misuse("login takes one name; quote a name that has spaces, and never give a password")
	}
	name, _ := shift(words)
	c.Name, c.SignedJob = cmp.Or(name, c.Name, c.URL), c.job
	c.URL = ""
	return nil
}

// maxJobBytes is past the worker's own limit on a job, so that the refusal is the worker's.
const maxJobBytes = 1 << 20

// loadJob reads a signed job that was given as a file or as "-". Only the
// command line calls it: over MCP the file would be the worker's.
func (c *Command) loadJob(stdin io.Reader) error {
	const jsonInBase64 = "eyJ"
	if c.SignedJob == "" || strings.HasPrefix(c.SignedJob, jsonInBase64) {
		return nil
	}
	if c.SignedJob != "-" {
		file, err := os.Open(strings.TrimPrefix(c.SignedJob, "@"))
		if err != nil {
			return fault.New("usage", "--job is neither a signed job nor a file that can be read", "give what `keyusher dispatch --print` printed, its file, or - for standard input")
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	job, err := io.ReadAll(io.LimitReader(stdin, maxJobBytes))
	if c.SignedJob = strings.Trim(string(job), "\ufeff \t\r\n"); err != nil || c.SignedJob == "" {
		return fault.New("usage", "no signed job could be read for --job", "give a file or a pipe that holds the job")
	}
	return nil
}

func readClose(c *Command, words []string) error {
	switch word, rest := shift(words); {
	case is(word, "tab"):
		return c.become(findVerb("tab-close"), rest)
	case c.Tab != nil:
		return c.become(findVerb("tab-close"), words)
	case len(rest) > 0:
		return c.misuse("close takes one session")
	case is(word, "all"):
		c.All = true
	case !is(word, "browser session"):
		c.Session = cmp.Or(word, c.Session)
	}
	return nil
}

func readView(c *Command, words []string) error {
	c.Target = cmp.Or(c.Target, strings.Join(words, " "))
	c.Find, c.Text = cmp.Or(c.Find, c.Text), ""
	if is(c.Target, "body html page :root") {
		c.Target = ""
	}
	if c.URL != "" {
		c.Op = api.Open
	}
	return nil
}

func readOpen(c *Command, words []string) error {
	if first, rest := shift(words); is(first, "to") && len(rest) == 1 {
		words = rest
	}
	if err := readAddress(c, words); err != nil {
		return err
	}
	switch {
	case c.newTab:
		c.Op = api.NewTab
	case c.URL == "":
		c.Op = api.View
	case is(c.URL, "back forward"):
		c.Op, c.URL = api.Op(spelling(c.URL)), ""
	case strings.HasPrefix(c.URL, "@") && isRef(c.URL):
		c.Op, c.Target, c.URL = api.Click, c.URL, ""
	}
	return nil
}

func readAddress(c *Command, words []string) error {
	if len(words) > 1 {
		return c.misuse("there is more than one address; quote one that has spaces")
	}
	address, _ := shift(words)
	c.URL = cmp.Or(c.URL, address)
	return nil
}

func readTarget(c *Command, words []string) error {
	written := strings.Join(words, " ")
	switch {
	case len(words) > 1 && isRef(words[0]), written != "" && c.Target != "" && !isRef(c.Target): // beside a ref, words are a remark
		return c.misuse(c.verb.name() + " takes one element")
	case len(words) == 2 && isRole(words[0]):
		written = named(words[0], words[1])
	}
	c.Target, c.Text = cmp.Or(c.Target, written, c.Text, c.Name, c.described), ""
	c.Name = ""
	if c.Target == "" {
		return c.misuse("no element is named: give a ref from the view, such as e7, or its visible text")
	}
	return nil
}

func readCheck(c *Command, words []string) error {
	if c.value != nil && is(*c.value, "false off no") {
		c.Op, c.Values = api.Uncheck, nil
	}
	return readTarget(c, words)
}

func readClick(c *Command, words []string) error {
	if c.double {
		c.Op = api.DoubleClick
	}
	if c.newTab {
		c.notes = append(c.notes, "the page decides where a click opens; for a new tab, use `keyusher tab new URL`")
	}
	return readPointed(c, words)
}

func readRightClick(c *Command, words []string) error {
	c.Button = "right"
	return readClick(c, words)
}

// takeTarget takes the first word as the target, unless a flag named one.
func (c *Command) takeTarget(words []string) []string {
	if c.Target, c.Name = cmp.Or(c.Target, c.Name, c.described), ""; c.Target == "" {
		c.Target, words = shift(words)
	}
	return words
}

// takeText takes the words as the text, unless a flag gave it. Empty text is text.
func (c *Command) takeText(words []string) error {
	switch given := c.hasText || c.value != nil; {
	case given && len(words) > 0:
		return c.misuse("the text is given twice")
	case !given && len(words) == 0:
		return c.misuse("the text is missing; put -- before text that reads as a flag")
	case c.value != nil:
		c.Text, c.Values = *c.value, nil
	case !given:
		c.Text = strings.Join(words, " ")
	}
	return nil
}

func readFill(c *Command, words []string) error {
	if words = c.takeTarget(words); c.Target == "" {
		return c.misuse("no field is named: give a ref from the view, such as e7, or its label")
	}
	return c.takeText(words)
}

func readType(c *Command, words []string) error {
	if len(words) != 1 || c.hasText || c.value != nil || c.described != "" || isRef(words[0]) {
		words = c.takeTarget(words)
	}
	return c.takeText(words)
}

func readValues(c *Command, words []string) error {
	// Playwright uploads to the open file chooser, so it names no element.
	if c.Op != api.Upload || len(words) != 1 || len(c.Values) > 0 || isRef(words[0]) {
		words = c.takeTarget(words)
	}
	if c.Values = append(c.Values, words...); c.Text != "" {
		c.Values, c.Text = append(c.Values, c.Text), ""
	}
	if len(c.Values) == 0 || c.Target == "" && c.Op != api.Upload {
		return c.misuse("name an element, and then what to choose")
	}
	return nil
}

func readScroll(c *Command, words []string) error {
	if c.places.by != nil {
		return c.become(findVerb("wheel"), words)
	}
	var target []string
	backwards := false
	for _, word := range words {
		digits, negative := strings.CutPrefix(word, "-")
		// Within a name, as in `scroll Back to top`, these words are the name's.
		ours := len(target) == 0 || len(target) == 1 && (isRef(target[0]) || !is(word, "to"))
		if pixels, err := count(digits); err == nil {
			c.Amount, backwards = pixels, negative
		} else if is(word, "left right top bottom") && ours || is(word, "up down") {
			c.Text = spelling(word)
		} else if !ours || !is(word, "to") {
			target = append(target, word)
		}
	}
	c.Target = cmp.Or(c.Target, strings.Join(target, " "))
	switch {
	case c.Text != "":
	case backwards:
		c.Text = "up"
	case c.Target == "" || c.Amount > 0:
		c.Text = "down"
	}
	return nil
}

func readTabs(c *Command, words []string) error {
	switch word, rest := shift(words); {
	case word == "" && c.Tab == nil, is(word, "list ls"):
		return nil
	case is(word, "new open create"):
		return c.become(findVerb("tab-new"), rest)
	case is(word, "close"):
		return c.become(findVerb("tab-close"), rest)
	case is(word, "select switch"):
		words = rest
	}
	return c.become(findVerb("tab-select"), words)
}

func readTab(c *Command, words []string) error {
	number, rest := shift(words)
	if len(rest) > 0 || number != "" && setTab(c, number) != nil || c.Op == api.SwitchTab && c.Tab == nil {
		return c.misuse("name the tab by its number, as `keyusher tabs` lists it")
	}
	return nil
}

func readWait(c *Command, words []string) error {
	if first, rest := shift(words); is(first, "for until") {
		words = rest
	}
	first, rest := shift(words)
	all, after := strings.Join(words, " "), strings.Join(rest, " ")
	pause, notTime := duration(first, 60)
	switch {
	case first == "":
	case c.forEvent, after == "" && is(first, "load networkidle domcontentloaded navigation person human approval login"):
	case after == "" && notTime == nil:
		c.pause = pause
	case after != "" && is(first, "text"):
		c.Text = after
	case after != "" && is(first, "url"):
		c.URL = after
	case after != "" && is(first, "job"):
		c.job = after
	case isRef(all) || isSelector(all):
		c.Target = all
	case after == "" && (strings.Contains(all, "://") || strings.IndexAny(all, "/*") == 0):
		c.URL = all
	default:
		c.Text = all
	}
	c.JobID = c.job
	// Beside a condition, Playwright's time is a limit.
	if c.hasCondition() && c.pause > 0 {
		c.TimeoutMS, c.pause = int(c.pause.Milliseconds()), 0
	}
	if c.Gone && !c.hasCondition() {
		return c.misuse("--gone needs the text or the element that is to go")
	}
	return nil
}

func (c *Command) hasCondition() bool { return c.Text != "" || c.URL != "" || c.Target != "" }
