package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"
	"unicode/utf16"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// Filling is a secret that is ready for its field. Only Prepare makes one.
type Filling struct {
	request
	Node    *dom.Node
	Element chrome.Element

	byKeys, hasCode, partial, guarded bool
}

// IsPassword reports whether the secret is the password.
func (f Filling) IsPassword() bool { return f.label == scrub.Password }

// IsCode reports whether the secret is a one-time code or part of one, or is joined with one.
func (f Filling) IsCode() bool { return f.hasCode }

// IsPart reports whether the field gets less than a whole secret.
func (f Filling) IsPart() bool { return f.partial }

// eludesGuard reports whether the page gets a secret in a form that no request could be searched for.
func (f Filling) eludesGuard() bool { return f.guarded || f.IsPassword() && (f.partial || f.byKeys) }

// Prepare fetches the secrets for a form. It fails before anything is typed if
// one may not go or does not fit, the latter with a *chrome.Hindrance. With a
// password, it takes the account's one turn and arms the request guard.
func (g *Gate) Prepare(ctx context.Context, snap *chrome.Snapshot, entries []login.Entry) ([]Filling, error) {
	c, err := g.secrets(ctx)
	if err != nil {
		return nil, err
	}
	worked := g.job.Attempts.HasWorked()
	g.browser.Update(func() { g.hasWorked = worked })
	fillings := make([]Filling, len(entries))
	for i, e := range entries {
		field := snap.Element(e.Field)
		r := request{label: e.Secret, to: field.Doc.Origin, doc: field.Doc, field: e.Field.Ref, withCode: slices.ContainsFunc(entries, login.Entry.HasCode)}
		switch e.Secret {
		case scrub.Username:
			r.value, err = g.share(ctx, field.Doc, c.Username, e)
		case scrub.Password:
			r.value, err = g.share(ctx, field.Doc, c.Password, e)
		case scrub.Field:
			r.value, err = g.share(ctx, field.Doc, c.Fields[e.Name], e)
		case scrub.Code:
			r.value, r.by, err = g.codePart(ctx, field.Doc, e.Part, e.Parts)
		}
		if h, hindered := errors.AsType[*chrome.Hindrance](err); hindered {
			h.Target = field
		}
		if err := cmp.Or(err, g.allows(r)); err != nil {
			return nil, err
		}
		if e.Secret != scrub.Code && tooLong(e.Field, r.value) {
			return nil, &chrome.Hindrance{State: login.TooLong, Target: field}
		}
		fillings[i] = Filling{r, e.Field, field, e.ByKeys, e.HasCode(), e.Positions != nil || e.Widths != nil, e.Guarded}
	}
	// The mailbox's turn comes before the account's, so that no two logins wait for each other.
	if !slices.ContainsFunc(fillings, Filling.IsCode) || slices.ContainsFunc(fillings, Filling.IsPassword) {
		if err := g.ExpectMail(ctx); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(fillings, Filling.IsPassword) {
		err = g.beginAttempt(ctx)
	} else if slices.ContainsFunc(fillings, Filling.eludesGuard) {
		_, err = g.arm().Wait(ctx)
	}
	if err == nil && slices.ContainsFunc(fillings, Filling.IsCode) {
		err = g.beginCode(ctx)
	}
	return fillings, err
}

func tooLong(field *dom.Node, value secret.Value) bool {
	limit, err := strconv.Atoi(field.Attr("maxlength"))
	return err == nil && limit >= 0 && len(utf16.Encode([]rune(value.Reveal()))) > limit
}

// beginAttempt returns once the ledger has agreed and the guard covers every request.
func (g *Gate) beginAttempt(ctx context.Context) error {
	if g.endAttempt != nil {
		return nil
	}
	armed := g.arm()
	defer armed.Ignore()
	var end func(secret.Attempt)
	var err error
	if g.job.OffClock(func() { end, err = g.job.Attempts.Begin(ctx) }); err != nil {
		return err
	}
	if _, err := armed.Wait(ctx); err != nil {
		end(secret.AttemptUnsent)
		return err
	}
	g.endAttempt = end
	return nil
}

// pageFilling is Filling in js/fill.js: a released secret, and what the page's
// half of the gate must find unchanged.
type pageFilling struct {
	ID     int32  `json:"id"`
	Text   string `json:"text"`
	Origin string `json:"origin"`
	Type   string `json:"type"`
	Whole  bool   `json:"whole"` // the field must keep all of the text
	ByKeys bool   `json:"byKeys"`
}

// Fill puts a secret into its field, if a person could type there right now.
// It returns a *chrome.Hindrance if not.
func (g *Gate) Fill(ctx context.Context, f Filling) error {
	if _, err := g.browser.ThroughFrames(ctx, f.doc, chrome.Aim{X: 1, Y: 1}, true); err != nil {
		return err
	}
	text, err := g.release(f.request)
	if err != nil {
		return err
	}
	g.browser.Update(func() {
		if g.permit.filled.add(f.doc); f.eludesGuard() {
			g.guard.blind, g.guard.blindTo[f.doc] = true, true
		}
	})
	field := chrome.Element{Doc: f.doc, ID: f.Element.ID}
	result, err := chrome.Run[chrome.Aim](ctx, f.doc, "fillSecret", chrome.Arg(pageFilling{field.ID, text, f.to.String(), f.Node.InputType(), f.IsPassword() || f.guarded, f.byKeys}))
	if err != nil {
		return err
	}
	return result.Err(field)
}

// Ticked puts on record, and tells the agent, that the login has ticked a box in the owner's name.
func (g *Gate) Ticked(name string, at origin.Origin) error {
	g.browser.Advise(scrub.Words(`the login ticked the box "%s", without which the form could not be sent`), name)
	return g.job.Recorder.Ticked(g.scrubber.Text(name), at)
}

// clearFields empties what the gate or a person filled, in every document that
// still lives. If one cannot be emptied the session ends, so that the agent gets no turn.
func (g *Gate) clearFields(ctx context.Context, personStays bool) error {
	for _, doc := range chrome.Locked(g.browser, g.browser.Documents) {
		if !chrome.Locked(g.browser, func() bool { return g.permit.filled[doc] }) {
			continue
		}
		_, err := chrome.Run[chrome.Nothing](ctx, doc, "clearSecrets", chrome.Arg(personStays))
		// A call can fail for a document's end just before we hear of that.
		const newsWithin = time.Second
		if err == nil || errors.Is(err, chrome.ErrMoved) && g.browser.Until(ctx, newsWithin, func() bool { return doc.Gone }) {
			continue
		}
		g.job.End(chrome.ErrBrowserLost)
		return chrome.ErrBrowserLost
	}
	return nil
}
