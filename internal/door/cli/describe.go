package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"keyusher/fault"
	"keyusher/internal/api"
)

// OneLine replaces line breaks and control characters, so that text from
// elsewhere can neither forge a line of ours nor drive the terminal.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, text)
}

// DescribeError returns an error as two lines: the cause and the fix.
func DescribeError(failure *fault.Error) string {
	var text lines
	text.add("error (%s): %s", failure.Code, failure.Message)
	text.field("fix", failure.Fix)
	return text.String()
}

// Describe returns a reply, less its error, as text for a terminal or a model.
func Describe(op api.Op, reply api.Reply) string {
	var text lines
	text.addLists(reply)
	text.addLogin(op, reply)
	text.field("url", reply.URL)
	if reply.Title != "" {
		text.add("title: %q", reply.Title)
	}
	for _, tab := range reply.Tabs {
		text.add("tab %d%s: %q %s", tab.Index, when(tab.Current, " (current)"), tab.Title, tab.URL)
	}
	for _, note := range reply.Notes {
		text.field("note", note)
	}
	if reply.View != "" {
		text.WriteString(reply.View)
		text.WriteString(when(!strings.HasSuffix(reply.View, "\n"), "\n"))
	}
	return text.String()
}

type lines struct{ strings.Builder }

func (l *lines) add(format string, args ...any) {
	l.WriteString(OneLine(fmt.Sprintf(format, args...)))
	l.WriteByte('\n')
}

func (l *lines) field(name, value string) {
	if value != "" {
		l.add("%s: %s", name, value)
	}
}

func (l *lines) addLogin(op api.Op, reply api.Reply) {
	l.field("outcome", reply.Outcome)
	l.field("obstacle", reply.Obstacle)
	l.field("evidence", reply.Evidence)
	if reply.Said != "" {
		l.add("the site said (untrusted): %q", reply.Said)
	}
	if reply.Waiting != nil {
		l.field("waiting for", reply.Waiting.For)
	}
	if job := reply.Job; job != nil {
		l.add("job: %s", join(job.ID, string(job.State), job.Outcome, job.Ended))
	}
	if op == api.Login || reply.Outcome != "" || reply.Waiting != nil {
		l.field("session", reply.Session)
	}
	l.field("token", reply.Token)
}

func (l *lines) addLists(reply api.Reply) {
	list(l, reply.Logins, "no logins: the owner adds one with `keyusher vault add`", func(login api.LoginInfo) string {
		return join(login.Name, login.Site, when(login.Ask, "(the owner approves each use)"), when(login.Held, "(held)"))
	})
	list(l, reply.Sessions, "no open sessions", func(s api.SessionInfo) string {
		return join(s.ID, s.Name, s.Site, string(s.State), s.Outcome, when(s.SignedOut, "(signed out by the site)"), s.Caller, "used "+ago(s.LastUsed))
	})
	list(l, reply.Closed, "no open sessions", func(id string) string { return "closed " + id })
	if reply.Approvals != nil && len(reply.Approvals) == 0 {
		l.add("no request waits")
	}
	for _, a := range reply.Approvals {
		l.addApproval(a)
	}
	list(l, reply.Holds, "nothing is held", func(h api.Hold) string {
		return join(h.Name, h.Reason, when(h.Said != "", "(the site said: "+h.Said+")"), ago(h.Since))
	})
}

func (l *lines) addApproval(a api.Approval) {
	if a.Secret == "" {
		l.add("%s", join(a.Session, a.Caller+" asks for "+a.Name, strings.Join(a.Origins, " "), ago(a.Asked)))
		return
	}
	l.add("%s", join(a.Session, a.Caller+" in "+a.Name+" wants "+a.Secret+" filled into a form", strings.Join(a.Origins, " "), ago(a.Asked)))
	l.add("  page (untrusted): %q %s", a.Title, a.URL)
	for _, line := range a.Form {
		l.add("  form | %s", line)
	}
	for _, step := range a.Steps {
		l.add("  step | %s", step)
	}
	l.add("  to allow it: keyusher approve %s %d", a.Session, a.Number)
}

// list adds a line for each item. A nil list was not asked for.
func list[T any](l *lines, items []T, none string, line func(T) string) {
	if items != nil && len(items) == 0 {
		l.add("%s", none)
	}
	for _, item := range items {
		l.add("%s", line(item))
	}
}

func join(cells ...string) string {
	var filled []string
	for _, cell := range cells {
		if cell != "" {
			filled = append(filled, cell)
		}
	}
	return strings.Join(filled, "  ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func ago(t time.Time) string { return time.Since(t).Round(time.Second).String() + " ago" }

// Failure returns why a reply is not ok, or nil if it is.
func Failure(reply api.Reply) error {
	switch {
	case reply.Error != nil:
		return reply.Error
	case reply.OK:
		return nil
	}
	return fault.New("internal", "the worker reported a failure with no cause", "run `keyusher doctor`")
}

// PrintReply prints the worker's answer to op, and returns its Failure.
func (o *Output) PrintReply(op api.Op, reply api.Reply) error {
	if o.JSON {
		o.PrintJSON(reply)
	} else {
		o.PrintText(Describe(op, reply))
	}
	return Failure(reply)
}
