package executor

import (
	"slices"

	"github.com/chromedp/cdproto/page"

	"keyusher/origin"
	"keyusher/scrub"
)

// notices are what happened beside the page since the agent last heard.
type notices struct {
	pending []notice
	answer  *DialogAnswer
	// dismissed says that the last action's question got no for an answer.
	dismissed bool
	dialogs   []string // their raw texts, for a login to read
}

// notice is our sentence and the raw page text for its %s. It is scrubbed as it
// leaves, when the most is known of the session's secrets.
type notice struct {
	format string
	raw    []string
	from   *origin.Origin // who wrote the text, if a page did
}

const mostNotices = 20

// note records a notice. The caller holds the lock.
func (s *Session) note(format string, raw ...string) {
	s.record(notice{format: format, raw: raw})
}

func (s *Session) record(n notice) {
	if s == nil || len(s.notices.pending) >= mostNotices {
		return
	}
	if !slices.ContainsFunc(s.notices.pending, func(old notice) bool { return old.format == n.format && slices.Equal(old.raw, n.raw) }) {
		s.notices.pending = append(s.notices.pending, n)
	}
}

// advise is note for a caller that does not hold the lock.
func (s *Session) advise(format string, raw ...string) { s.update(func() { s.note(format, raw...) }) }

func (s *Session) takeNotes() ([]scrub.Text, error) {
	var pending []notice
	s.update(func() { pending, s.notices.pending = s.notices.pending, nil })
	var notes []scrub.Text
	for _, n := range pending {
		if n.from == nil {
			notes = append(notes, s.sayf(n.format, n.raw...))
			continue
		}
		text, err := s.textFrom(*n.from, n.raw[0])
		if err != nil {
			return nil, err
		}
		notes = append(notes, s.scrubber.Sprintf(n.format, text))
	}
	return notes, nil
}

// textFrom scrubs what a page wrote, and ends the session if that is a guess.
func (s *Session) textFrom(from origin.Origin, raw string) (scrub.Text, error) {
	text, err := s.scrubber.TextFrom(from, raw)
	if err != nil {
		return text, s.endForGuess()
	}
	return text, nil
}

// sayf puts raw page text, scrubbed, into a sentence of ours.
func (s *Session) sayf(format string, raw ...string) scrub.Text {
	texts := make([]scrub.Text, len(raw))
	for i := range raw {
		texts[i] = s.scrubber.Text(raw[i])
	}
	return s.scrubber.Sprintf(format, texts...)
}

func (b *browser) dialogOpened(at *attachment, e *page.EventJavascriptDialogOpening) {
	reply := page.HandleJavaScriptDialogParams{Accept: e.Type == "beforeunload" || e.Type == "alert"}
	if s := b.session; s != nil && e.Type != "beforeunload" {
		format := "the page showed an alert: %s"
		switch answer := s.notices.answer; {
		case e.Type == "alert":
		case answer != nil && answer.Accept:
			reply.Accept, reply.PromptText = true, answer.Text
			format = "a " + string(e.Type) + " dialog was accepted: %s"
		default:
			s.notices.dismissed = s.lastAction.Verb != ""
			format = "a " + string(e.Type) + " dialog was dismissed (`dialog accept` repeats the action and accepts it): %s"
		}
		s.record(notice{format, []string{e.Message}, new(origin.Of(e.URL))})
		if s.guard.loggingIn && len(s.notices.dialogs) < mostNotices {
			s.notices.dialogs = append(s.notices.dialogs, e.Message)
		}
		b.changes++
	}
	send(at.endpoint, page.HandleJavaScriptDialog, reply)
}
