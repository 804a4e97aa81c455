package login

import (
	"net/http"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/signs"
)

// reading is what the rules see: copies of the state and of one observation.
type reading struct {
	State
	Observation
	*Page
	// news are the signs with only the messages that came since the last submit.
	news signs.Signs
	// form and codeForm are the visible forms to fill, if any.
	form, codeForm *formdetect.Form
	// lacking asks for the first fact that a rule needed and did not find.
	lacking Move
}

func newReading(s State, o Observation) *reading {
	r := &reading{State: s, Observation: o, Page: o.Page}
	if o.Page == nil {
		return r
	}
	r.form = r.pickForm(formdetect.Kind.SignsIn)
	r.codeForm = r.pickForm(func(kind formdetect.Kind) bool { return kind == formdetect.Code })
	if r.passwordSent && r.form != nil && !r.last.asksAgain(r.form) && r.small() && !r.signs.Content {
		if code := r.form.AsCode(); code != nil {
			r.form, r.codeForm = nil, code
		}
	}
	r.news = r.newsIn(r.signs)
	return r
}

// known returns a probe's answer. Without one it returns the zero value, and
// Decide throws the rule's move away.
func known[T any](r *reading, probe Probe, answer *T) T { return knownOf(r, probe, nil, answer) }

// knownOf is known for a probe about one element.
func knownOf[T any](r *reading, probe Probe, about *dom.Node, answer *T) (value T) {
	if answer != nil {
		return *answer
	}
	if r.lacking.Probe == "" {
		r.lacking = Move{Kind: Ask, Probe: probe, Control: about}
	}
	return value
}

func (r *reading) vault() Vault                { return known(r, ProbeVault, r.Answers.Vault) }
func (r *reading) strangersView() StrangerView { return known(r, ProbeStranger, r.Answers.Stranger) }
func (r *reading) gotCredential() bool         { return known(r, ProbeCredential, r.Answers.Credential) }
func (r *reading) showsUsername() bool         { return known(r, ProbeUsername, r.Answers.Username) }
func (r *reading) replyFails() bool            { return known(r, ProbeReplyFails, r.Answers.ReplyFails) }

func (r *reading) replySays(kinds ...signs.Kind) bool {
	return r.Reply.Question.ByScript && slices.ContainsFunc(kinds, func(kind signs.Kind) bool {
		return kind.String() == known(r, ProbeReplySays, r.Answers.ReplySays)
	})
}

// newsIn keeps only what the site has said since the last submit, dialogs included.
func (r *reading) newsIn(s signs.Signs) signs.Signs {
	if r.last == nil {
		return s
	}
	old := func(m signs.Message) bool { return r.last.said[m.Text] }
	s.Messages, s.Notices = slices.DeleteFunc(slices.Clone(s.Messages), old), slices.DeleteFunc(slices.Clone(s.Notices), old)
	for _, text := range r.Dialogs {
		if m := (signs.Message{Text: text, Kind: signs.Classify(text), Prominent: true}); m.Kind != signs.None {
			s.Messages = append(s.Messages, m)
		} else {
			s.Notices = append(s.Notices, m)
		}
	}
	return s
}

// pickForm returns the best visible form of a kind, an approved origin's first.
func (r *reading) pickForm(wanted func(formdetect.Kind) bool) (foreign *formdetect.Form) {
	for i := range r.found.Forms {
		form := &r.found.Forms[i]
		switch {
		case !form.Visible || !wanted(form.Kind):
		case r.Gate.MayFill(originOf(form)):
			return form
		case foreign == nil:
			foreign = form
		}
	}
	return foreign
}

func (r *reading) origin() origin.Origin { return r.Root.Document.Origin }

// failing reports whether the page came with an error's status.
func (r *reading) failing() bool { return r.Tab.Status >= http.StatusBadRequest }

func (r *reading) asksPassword() bool {
	return r.form != nil && r.form.Field(formdetect.RolePassword) != nil
}

// busy reports whether the page is on its way to another. Without a script, a
// page of a few words is all that there will be.
func (r *reading) busy() bool {
	return r.signs.Busy && (!r.signs.Bare || r.Tab.Scripted || r.signs.Words == 0)
}

// says returns the first new message of one of the kinds that stands out, or
// that is on a page with little else.
func (r *reading) says(kinds ...signs.Kind) (signs.Message, bool) {
	m, ok := r.news.Find(kinds...)
	return m, ok && (m.Prominent || r.small() || r.form != nil || r.codeForm != nil)
}

// complaint returns what the site has said against a form since it was sent.
// In words that we do not know, an announcement is only quoted.
func (r *reading) complaint() (said signs.Message, known bool) {
	if said, known = r.news.Find(signs.Error, signs.Denied, signs.Required); !known && len(r.news.Notices) > 0 {
		said = r.news.Notices[0]
	}
	return said, known
}

func (r *reading) complains() bool {
	_, complains := r.news.Find(signs.Error, signs.Denied)
	return complains
}
