package executor

import (
	"context"
	"time"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
)

// The fill gate. Each secret that goes to a site passes release, which is the
// only place outside the scrubber that reveals one.

var errOrigin = fault.New("refused", "a secret would go to an origin that is not approved", "ask the owner to approve it with --origin")

// mayFill reports whether an origin may be given the job's secrets.
func (s *Session) mayFill(o origin.Origin) bool {
	return s.approved.Has(o) || !s.agentMoved && o.SameSite(s.home)
}

// release authorizes and records one secret's way to one origin.
func (s *Session) release(label scrub.Label, secret scrub.Secret, to origin.Origin) (string, error) {
	if !s.mayFill(to) {
		return "", errOrigin
	}
	if err := s.job.Recorder.Fill(label, to); err != nil {
		return "", err
	}
	s.trust(to)
	return secret.Reveal(), nil
}

// entry is one secret and the field that the detector chose for it.
type entry struct {
	field  *dom.Node
	label  scrub.Label
	secret scrub.Secret
}

// filling is a released secret on its way to the page's half of the gate, with
// what that must find unchanged.
type filling struct {
	ID     int32  `json:"id"`
	Text   string `json:"text"`
	Origin string `json:"origin"`
	Type   string `json:"type"`
	Whole  bool   `json:"whole"` // the field must keep all of the text
}

func (l *login) admit(ctx context.Context, r *reading, e entry) (filling, error) {
	target := r.element(e.field)
	doc := target.doc
	if doc.typed {
		return filling{}, errOrigin
	}
	if _, err := l.throughFrames(ctx, doc, aim{X: 1, Y: 1}, true); err != nil {
		return filling{}, err
	}
	text, err := l.release(e.label, e.secret, doc.origin)
	if err != nil {
		return filling{}, err
	}
	doc.filled.Store(true)
	l.noteFill(doc.origin)
	return filling{target.id, text, doc.origin.String(), e.field.InputType(), e.label == scrub.Password}, nil
}

// fill puts a secret into its field, if a person could type there right now.
// It returns a *hindrance if not.
func (l *login) fill(ctx context.Context, r *reading, e entry) error {
	f, err := l.admit(ctx, r, e)
	if err != nil {
		return err
	}
	target := r.element(e.field)
	result, err := run[aim](ctx, target.doc, "fillSecret", arg(f))
	if err != nil {
		return err
	}
	return result.hindrance(target)
}

// fillAndFollow fills the fields of an inert page and presses its button, in one
// call. It reports whether the form may have been sent.
func (l *login) fillAndFollow(ctx context.Context, r *reading, entries []entry, button element) (sent bool, err error) {
	fillings := make([]filling, len(entries))
	for i, e := range entries {
		if fillings[i], err = l.admit(ctx, r, e); err != nil {
			return false, err
		}
	}
	result, err := runAsPerson[struct {
		aim
		Field int32 `json:"field"`
	}](ctx, button.doc, "fillAndFollow", arg(fillings), arg(button.id))
	if err != nil || result.State == "sent" {
		return true, err
	}
	return false, result.hindrance(element{button.doc, result.Field})
}

func (l *login) noteFill(o origin.Origin) {
	if !l.filledAt.Has(o) {
		l.filledAt = append(l.filledAt, o)
	}
}

// secrets fetches the credential when it is first needed, and teaches it to the
// scrubber before any of it can reach a page.
func (s *Session) secrets(ctx context.Context) (*Credential, error) {
	if s.credential != nil {
		return s.credential, nil
	}
	c, err := s.job.Secrets.Credential(ctx)
	if err != nil {
		return nil, err
	}
	s.scrubber.Add(scrub.Password, c.Password)
	s.scrubber.Add(scrub.Username, c.Username)
	s.scrubber.Add(scrub.Seed, c.Seed)
	for _, value := range c.Fields {
		s.scrubber.Add(scrub.Field, value)
	}
	s.credential = &c
	return s.credential, s.recheckHeard()
}

// beginAttempt takes the account's one turn, and arms the request guard. A
// page with scripts may have the password only once the guard covers its requests.
func (l *login) beginAttempt(ctx context.Context, scripted bool) (err error) {
	if l.endAttempt != nil {
		return nil
	}
	armed := l.arm()
	l.offClock(func() { l.endAttempt, err = l.job.Attempts.Begin(ctx) })
	if err != nil || !scripted {
		armed.ignore()
		return err
	}
	_, err = armed.wait(ctx)
	return err
}

func (l *login) finishAttempt(as Attempt) {
	if l.endAttempt != nil {
		l.endAttempt(as)
		l.endAttempt = nil
	}
}

// codeMargin is the least life that a code must have left when it is typed.
const codeMargin = 3 * time.Second

// nextCode returns a person's code, or else a fresh and unused one of the vault's.
func (l *login) nextCode(ctx context.Context) (scrub.Secret, error) {
	if code := l.takeSentCode(); !code.Empty() {
		l.code = Code{code, time.Now().Add(time.Minute)}
	}
	for time.Until(l.code.Expires) < codeMargin/2 {
		code, err := l.job.Secrets.Code(ctx)
		if err != nil {
			return scrub.Secret{}, err
		}
		if time.Until(code.Expires) >= codeMargin && l.job.Attempts.ClaimCode(code) {
			l.code = code
			break
		}
		const intoNextPeriod = 50 * time.Millisecond
		l.offClock(func() { l.until(ctx, max(time.Until(code.Expires), 0)+intoNextPeriod, func() bool { return false }) })
		if ctx.Err() != nil || l.dead() {
			return scrub.Secret{}, stopped(ctx)
		}
	}
	l.scrubber.Add(scrub.Code, l.code.Value)
	return l.code.Value, nil
}

// clearFields empties what the gate filled, in every document that still lives.
// If one cannot be emptied the session ends, so that the agent gets no turn.
func (s *Session) clearFields(ctx context.Context) error {
	for _, doc := range locked(s.browser, s.documents) {
		if !doc.filled.Load() {
			continue
		}
		if _, err := run[nothing](ctx, doc, "clearSecrets"); err != nil && ctx.Err() != nil {
			s.end(errBrowserLost)
			return errBrowserLost
		}
	}
	return nil
}
