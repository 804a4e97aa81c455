package chrome

import (
	"slices"

	"github.com/chromedp/cdproto/page"

	"keyusher/origin"
	"keyusher/scrub"
)

// Notice is something that happened beside the page: our sentence, and the raw
// text for its %s. It is scrubbed as it leaves, when the most secrets are known.
type Notice struct {
	Wording scrub.Wording
	Raw     []string
	From    *origin.Origin // who wrote the text, if a page did
}

const mostNotices = 20

// Note records a notice. The caller holds the lock.
func (b *Browser) Note(wording scrub.Wording, raw ...string) {
	b.record(Notice{Wording: wording, Raw: raw})
}

// Advise is note for a caller that does not hold the lock.
func (b *Browser) Advise(wording scrub.Wording, raw ...string) {
	b.Update(func() { b.Note(wording, raw...) })
}

// Quote is Advise for words that a page has chosen.
func (b *Browser) Quote(from origin.Origin, wording scrub.Wording, raw ...string) {
	b.Update(func() { b.record(Notice{wording, raw, &from}) })
}

func (b *Browser) record(n Notice) {
	same := func(old Notice) bool { return old.Wording == n.Wording && slices.Equal(old.Raw, n.Raw) }
	if len(b.notices) < mostNotices && !slices.ContainsFunc(b.notices, same) {
		b.notices = append(b.notices, n)
	}
}

// TakeNotices returns what has happened since it was last called.
func (b *Browser) TakeNotices() (notices []Notice) {
	b.Update(func() { notices, b.notices = b.notices, nil })
	return notices
}

// DialogAnswer is the reply to a confirm or prompt dialog.
type DialogAnswer struct {
	Accept bool
	Text   string
}

// Dialogs is how the page's dialogs are answered, and what came of that.
type Dialogs struct {
	Answer    *DialogAnswer // nil dismisses them
	Dismissed bool          // a question got no for an answer
	Texts     []string      // raw
}

func (b *Browser) dialogOpened(at *attachment, e *page.EventJavascriptDialogOpening) {
	reply := page.HandleJavaScriptDialogParams{Accept: e.Type == "beforeunload" || e.Type == "alert"}
	if e.Type != "beforeunload" {
		wording, raw := scrub.Words("the page showed an alert: %s"), []string{string(e.Type), e.Message}
		switch answer := b.Dialogs.Answer; {
		case e.Type == "alert":
			raw = raw[1:]
		case answer != nil && answer.Accept:
			reply.Accept, reply.PromptText = true, answer.Text
			wording = scrub.Words("a %s dialog was accepted: %s")
		default:
			b.Dialogs.Dismissed = true
			wording = scrub.Words("a %s dialog was dismissed (`dialog accept` repeats the action and accepts it): %s")
		}
		b.record(Notice{wording, raw, new(origin.Of(e.URL))})
		if len(b.Dialogs.Texts) < mostNotices {
			b.Dialogs.Texts = append(b.Dialogs.Texts, e.Message)
		}
		b.Changes++
	}
	Send(at.Endpoint, page.HandleJavaScriptDialog, reply)
}
