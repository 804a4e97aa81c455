package agent

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"keyusher/fault"
)

// flag is a named argument. Every flag is read on every verb, and the verb
// decides what it means.
type flag struct {
	names string // ours first, then other spellings
	arg   string // what its value is called; empty for a switch
	help  string // empty for a flag that only other tools document
	// takesBool lets "true" or "false" follow a switch as a word of its own.
	takesBool bool
	on        func(c *Command)
	set       func(c *Command, value string) error
	// advice is given when a flag that we ignore would have mattered.
	advice string
}

const ownersChoice = "has no effect: the owner sets up the browser and the login"

var flags = []flag{
	{names: "json", takesBool: true, help: "print one JSON object", on: func(c *Command) { c.JSON = true }},
	{names: "session session-id", arg: "ID", help: "the session, if several are open (or $KEYUSHER_SESSION)", set: func(c *Command, v string) error { c.Session = v; return nil }},
	{names: "timeout t", arg: "TIME", help: "give up after 10s, 5m or 1500ms", set: setTimeout},
	{names: "timeout-ms", arg: "MS", set: func(c *Command, v string) error { return setTimeout(c, v+"ms") }},
	{names: "help h", on: func(c *Command) { c.Help = true }},

	{names: "controls i ic ci iu interactive", takesBool: true, help: "show only what can be acted on (also -i)", on: func(c *Command) { c.Controls = true }},
	{names: "find filter grep search query", arg: "TEXT", help: "show only what holds the text", set: func(c *Command, v string) error { c.Find = v; return nil }},
	{names: "changes changed diff delta", takesBool: true, help: "show only what changed since the last view", on: func(c *Command) { c.Changes = true }},
	{names: "page p", arg: "N", help: "show part N of a long view", set: func(c *Command, v string) (err error) { c.Page, err = count(v); return }},
	{names: "all a f full full-page", takesBool: true, help: "show the whole page, however long", on: func(c *Command) { c.All = true }},
	{names: "format", arg: "text|html|json|csv", help: "the view's format", set: setFormat},
	{names: "boxes box positions", takesBool: true, help: "show where each thing lies: box=X,Y,WIDTH,HEIGHT", on: func(c *Command) { c.Boxes = true }},
	{names: "csv", on: func(c *Command) { c.Format = "csv" }},
	{names: "html", on: func(c *Command) { c.Format = "html" }},
	{names: "regex", arg: "PATTERN", set: setPattern},

	{names: "submit enter", help: "press Enter after fill or type", on: func(c *Command) { c.Submit = true }},
	{names: "dialog", arg: "accept|dismiss", help: "answer a dialog that the action opens (default: dismiss)", set: setDialog},
	{names: "dialog-text prompt-text", arg: "TEXT", help: "accept a prompt dialog with this text", set: func(c *Command, v string) error { c.DialogText = v; return nil }},
	{names: "accept accept-dialog yes y", on: func(c *Command) { c.Dialog = "accept" }},
	{names: "dismiss", on: func(c *Command) { c.Dialog = "dismiss" }},

	{names: "within in scope", arg: "PLACE", help: "look only in this row, card, group or section", set: func(c *Command, v string) error { c.place = v; return nil }},
	{names: "target ref selector s from start-ref start-target", arg: "REF", set: func(c *Command, v string) error { c.Target = v; return nil }},
	{names: "element label start-element", arg: "TEXT", set: func(c *Command, v string) error { c.described = v; return nil }},
	{names: "name entry item", arg: "NAME", set: func(c *Command, v string) error { c.Name = v; return nil }},
	{names: "text key direction new new-text new-string with", arg: "TEXT", set: func(c *Command, v string) error { c.Text, c.hasText = v, true; return nil }},
	{names: "text-gone", arg: "TEXT", set: func(c *Command, v string) error { c.Text, c.Gone = v, true; return nil }},
	{names: "url address", arg: "URL", set: func(c *Command, v string) error { c.URL = v; return nil }},
	{names: "value", arg: "TEXT", set: func(c *Command, v string) error { c.value, c.Values = &v, append(c.Values, v); return nil }},
	{names: "values option options paths files file keys", arg: "TEXT", set: func(c *Command, v string) error { c.Values = append(c.Values, v); return nil }},
	{names: "amount pixels", arg: "PX", set: func(c *Command, v string) (err error) { c.Amount, err = count(v); return }},
	{names: "tab index", arg: "N", set: setTab},
	{names: "job job-id", arg: "JOB", set: func(c *Command, v string) error { c.job = v; return nil }},
	{names: "gone hidden", on: func(c *Command) { c.Gone = true }},
	{names: "state", arg: "STATE", set: func(c *Command, v string) error { c.Gone = is(v, "hidden detached gone"); return nil }},
	{names: "person human approval"},
	{names: "load load-state download navigation", on: func(c *Command) { c.forEvent = true }},
	{names: "time seconds", arg: "SECONDS", set: func(c *Command, v string) (err error) { c.pause, err = duration(v, math.MaxInt); return }},
	{names: "ms", arg: "MS", set: func(c *Command, v string) (err error) { c.pause, err = duration(v, 0); return }},
	{names: "new-tab", on: func(c *Command) { c.newTab = true }},
	{names: "double double-click", on: func(c *Command) { c.double = true }},
	{names: "right right-click", on: func(c *Command) { c.Button = "right" }},
	{names: "middle", on: func(c *Command) { c.Button = "middle" }},
	{names: "button", arg: "left|right|middle", set: setButton},
	{names: "modifiers modifier hold", arg: "KEYS", help: "hold Shift, Control or Alt during a click or a drag", set: addModifiers},
	{names: "shift", on: func(c *Command) { c.Modifiers = append(c.Modifiers, "Shift") }},
	{names: "control ctrl meta cmd", on: func(c *Command) { c.Modifiers = append(c.Modifiers, "Control") }},
	{names: "count click-count times repeat", arg: "N", set: func(c *Command, v string) (err error) { c.Count, err = count(v); return }},
	{names: "at position source-position", arg: "DX,DY", set: setNumbers(atOf, -1)},
	{names: "x start-x", arg: "X", set: setNumbers(atOf, 0)},
	{names: "start-y", arg: "Y", set: setNumbers(atOf, 1)},
	{names: "to-at target-position", arg: "DX,DY", set: setNumbers(toAtOf, -1)},
	{names: "end-x", arg: "X", set: setNumbers(toAtOf, 0)},
	{names: "end-y", arg: "Y", set: setNumbers(toAtOf, 1)},
	{names: "by offset", arg: "DX,DY", set: setNumbers(byOf, -1)},
	{names: "dx delta-x", arg: "DX", set: setNumbers(byOf, 0)},
	{names: "dy delta-y", arg: "DY", set: setNumbers(byOf, 1)},
	{names: "to onto end-ref end-target", arg: "REF", set: func(c *Command, v string) error { c.To = v; return nil }},
	{names: "end-element", arg: "TEXT", set: func(c *Command, v string) error { c.describedEnd = v; return nil }},
	{names: "old old-text old-string", arg: "TEXT", set: func(c *Command, v string) error { c.Old = v; return nil }},
	{names: "every replace-all", on: func(c *Command) { c.Every = true }},
	{names: "commands command actions", arg: "LINE", set: func(c *Command, v string) error { c.lines = append(c.lines, v); return nil }},
	{names: "fn function", arg: "SCRIPT", set: func(*Command, string) error { return refusal("eval") }},
	{names: "password username totp otp", arg: "SECRET", set: func(*Command, string) error { return errOwnSecrets() }},
	{names: "password-stdin", set: func(*Command, string) error { return errOwnSecrets() }},

	{names: "c compact u urls cursor exact annotate slowly force clear raw outline omit-background debug v verbose q quiet " +
		"headless content-boundaries no-color no-navigate no-auto-dialog pin-tab no-pin-tab hide-scrollbars wait bail", takesBool: true},
	{names: "d depth steps duration max-output max-results delay wait-until input-mode color-scheme scale type screenshot-format screenshot-quality screenshot-dir", arg: "VALUE"},
	{names: "filename output o path", arg: "FILE", set: func(c *Command, v string) error { c.file = v; return nil }},
	{names: "headed ignore-https-errors allow-file-access auto-connect restore isolated", takesBool: true, advice: ownersChoice},
	{names: "profile session-name namespace executable-path args user-agent proxy proxy-bypass headers extension device engine browser provider cdp " +
		"download-path allowed-domains idle-timeout viewport viewport-size username-selector password-selector submit-selector", arg: "VALUE", advice: ownersChoice},
}

func (f *flag) name() string { name, _, _ := strings.Cut(f.names, " "); return name }

func findFlag(name string) *flag {
	folded := spelling(name)
	if name == "--y" { // the partner of --x, where -y is short for --yes
		folded = "starty"
	}
	for i := range flags {
		if among(flags[i].names, folded) {
			return &flags[i]
		}
	}
	return nil
}

func (c *Command) apply(t token) error {
	name, _, _ := strings.Cut(t.raw, "=")
	switch f := t.flag; {
	case f == nil:
		return unknownFlag(name)
	case t.noValue:
		return fault.New("usage", fmt.Sprintf("%s needs a value", name), "write "+name+" "+f.arg+", or "+name+"=VALUE if the value starts with dashes")
	case f.advice != "":
		c.notes = append(c.notes, name+" "+f.advice)
	case f.on != nil && is(t.value, "true yes on 1"):
		f.on(c)
	case f.on != nil && !is(t.value, "false no off 0"):
		return fault.New("usage", fmt.Sprintf("%s is a switch", name), "write "+name+" alone, or give it true or false")
	case f.set != nil:
		err := f.set(c, t.value)
		if want, ok := errors.AsType[wants](err); ok {
			return fault.New("usage", fmt.Sprintf("the value of %s cannot be read", name), "give it "+string(want))
		}
		return err
	}
	return nil
}

// wants is the error for a malformed value. It names what a good one is.
type wants string

func (w wants) Error() string { return "expected " + string(w) }

func count(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSuffix(text, "px"), 10, 31)
	if err != nil {
		return 0, wants("a whole number")
	}
	return int(n), nil
}

// maxWait bounds every time that an agent names.
const maxWait = 24 * time.Hour

// duration reads "2s" or a bare number. Other tools count in milliseconds and
// people in seconds, so a bare number up to secondsUpTo is taken as seconds.
func duration(text string, secondsUpTo float64) (time.Duration, error) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n <= secondsUpTo {
		text += "s"
	} else if err == nil {
		text += "ms"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > maxWait {
		return 0, wants("a time such as 1500ms, 10s or 5m, up to 24h")
	}
	return d, nil
}

func setTimeout(c *Command, value string) error {
	d, err := duration(value, 999)
	c.TimeoutMS = int(d.Milliseconds())
	return err
}

func setFormat(c *Command, value string) error {
	switch {
	case is(value, "html json csv"):
		c.Format = spelling(value)
	case !is(value, "text txt plain yaml aria markdown md"):
		return wants("text, html, json or csv")
	}
	return nil
}

func setDialog(c *Command, value string) error {
	switch {
	case is(value, "accept ok yes confirm true"):
		c.Dialog = "accept"
	case is(value, "dismiss cancel no false"):
		c.Dialog = "dismiss"
	default:
		return wants("accept or dismiss")
	}
	return nil
}

// setTab reads our index from 0, or agent-browser's id from t1.
func setTab(c *Command, value string) error {
	digits, fromOne := strings.CutPrefix(strings.ToLower(value), "t")
	n, err := count(digits)
	if fromOne {
		n--
	}
	if err != nil || n < 0 {
		return wants("a tab's number, as `keyusher tabs` lists it")
	}
	c.Tab = &n
	return nil
}

func setPattern(c *Command, value string) error {
	if strings.ContainsAny(value, `\^$*+?()[]{}|`) {
		return fault.New("unsupported", "the view is searched by plain text, not by pattern", "use --find TEXT, or pipe `keyusher view --all` to grep")
	}
	c.Find = cmp.Or(strings.Trim(strings.TrimSuffix(value, "/i"), "/"), c.Find)
	return nil
}
