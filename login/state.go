package login

import (
	"maps"
	"slices"

	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// State is what a login remembers of its own moves. It outlives a call that ends
// short of success, so that carrying on cannot cost a second attempt. The zero
// State is a login that has not begun.
type State struct {
	first        *submission // of the login that opened the session
	last         *submission
	passwordSent bool
	codeSent     bool
	linkOpened   bool       // an emailed one
	httpAuth     bool       // the password went to an HTTP challenge
	refilling    bool       // a person's further attempt is typed, but not sent
	namedAt      origin.Set // where a username went without a password
	fieldsSent   []string   // the names of the vault's second secrets that are out
	// retypeDue says that the page takes no text in one piece, and byKeys that it has been loaded again.
	retypeDue, byKeys bool

	tried map[string]bool // the names of the one-off moves that were made
	moves int
	// hasOtherEntrance says that one is left, should the last lead nowhere.
	hasOtherEntrance bool
	clickedOn        int // the document of the last entrance

	// resumed and remembered say that the site may have a session already.
	resumed, remembered bool
	// pending is the verdict that the last reading called for, if it did.
	pending Verdict
	// confirming is set when the login is the answer to a prompt inside the site.
	confirming *confirmation
}

// submission is a form that was sent, and how its page looked then.
type submission struct {
	address        string // of its page, without the query
	origin         origin.Origin
	refs           []int32  // of the fields that were filled
	fields         []string // their identities
	caption        string   // of the form's own button
	password, code bool     // which of them it held
	retries        int      // left, should the submit send nothing

	said                     map[string]bool
	hadSignOut, shownSignOut bool
	hadAccount, hadCaptcha   bool
	hadCodeField             bool
}

// Start is how a call to log in began.
type Start struct {
	// AfterSuccess says that the session's last login has succeeded, so that this is a new one.
	AfterSuccess bool `json:"after_success,omitempty"`
	Remembered   bool `json:"remembered,omitempty"` // a kept session was restored
	Reopened     bool `json:"reopened,omitempty"`   // the job's URL was opened anew
}

// Begin returns the state for a call.
func (s State) Begin(start Start) State {
	if start.AfterSuccess {
		s = State{resumed: true, first: s.first}
	}
	s.resumed = s.resumed || start.Reopened && s.passwordSent
	s.remembered = s.remembered || start.Remembered
	s.moves, s.pending, s.refilling = 0, Verdict{}, false
	return s
}

// Seen returns the state after a reading that called for a move.
func (s State) Seen(m Move) State {
	s.pending, s.retypeDue = m.Verdict, s.retypeDue || m.retype
	return s
}

// After returns the state after a try at a move.
func (s State) After(o Observation, m Move, result Result) State {
	if m.entrance {
		s.hasOtherEntrance, s.clickedOn = s.hasOtherEntrance || m.hasOthers, o.Tab.Document
	}
	s.refilling = m.again && !result.Sent
	if result.Sent {
		s = s.sent(o, m, result)
	}
	switch m.Kind {
	case ClickAgain, PressEnter:
		s.last = new(*s.last)
		s.last.retries--
	case PassServer:
		s.httpAuth, s.passwordSent = false, false
	case StartAgain:
		s.hasOtherEntrance = s.hasOtherEntrance && m.once
		if m.retype { // no secret is out, so the way to the form may be gone again
			s.last, s.namedAt, s.tried, s.retypeDue, s.byKeys = nil, nil, nil, false, true
		}
	case Forget:
		s.remembered = false
	}
	if result.Made {
		s.moves, s.pending = s.moves+1, Verdict{}
	}
	if result.Made && m.once {
		tried := map[string]bool{m.name: true}
		maps.Copy(tried, s.tried)
		s.tried = tried
	}
	return s
}

func (s State) sent(o Observation, m Move, result Result) State {
	if m.Kind == AnswerChallenge {
		s.last, s.httpAuth, s.passwordSent = &submission{origin: *o.Gate.Challenger}, true, true
		return s
	}
	if m.Kind == OpenLink {
		return s.afterLink(o.Page)
	}
	if s.last = newSubmission(o.Page, m); s.first == nil {
		s.first = s.last
	}
	if m.Kind == UsePasskey {
		return s
	}
	if result.Repeatable {
		s.last.retries = 2 // the button, then Enter
	}
	for _, e := range m.Entries {
		s.last.refs, s.last.fields = append(s.last.refs, e.Field.Ref), append(s.last.fields, identity(e.Field))
		if e.Guarded {
			s.fieldsSent = append(slices.Clip(s.fieldsSent), e.Name)
		}
	}
	s.passwordSent = s.passwordSent || m.fills(scrub.Password)
	s.codeSent = s.codeSent && !m.again || slices.ContainsFunc(m.Entries, Entry.HasCode)
	if !s.passwordSent && (m.fills(scrub.Username) || len(m.Entries) == 0) {
		s.namedAt = append(slices.Clip(s.namedAt), s.last.origin)
	}
	return s
}

func newSubmission(page *Page, m Move) *submission {
	signOut := page.signs.SignOut
	sub := &submission{
		address: withoutQuery(page.Root.Document.URL),
		origin:  originOf(m.Form), caption: captionOf(m.Form), said: map[string]bool{},
		password: m.fills(scrub.Password), code: slices.ContainsFunc(m.Entries, Entry.HasCode),
		hadSignOut: signOut != nil, shownSignOut: signOut != nil && signOut.Visible(),
		hadAccount: page.signs.Account != nil, hadCaptcha: page.hasCaptcha(m.Form), hadCodeField: m.Form.Field(formdetect.RoleCode) != nil,
	}
	for _, said := range slices.Concat(page.signs.Messages, page.signs.Notices) {
		sub.said[said.Text] = true
	}
	return sub
}

func (m Move) fills(label scrub.Label) bool {
	return slices.ContainsFunc(m.Entries, func(e Entry) bool { return e.Secret == label })
}

// stillThere reports whether a form has the very fields that were filled.
func (s *submission) stillThere(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return slices.Contains(s.refs, f.Node.Ref) })
}

// asksAgain reports whether a form asks for a field that was sent.
func (s *submission) asksAgain(form *formdetect.Form) bool {
	return slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return slices.Contains(s.fields, identity(f.Node)) })
}

// PasswordSent reports whether the password is out.
func (s State) PasswordSent() bool { return s.passwordSent }

// LastHeldPassword reports whether the password was in the last form that was sent.
func (s State) LastHeldPassword() bool { return s.last != nil && s.last.password }

func (s State) secretSent() bool { return s.passwordSent || s.codeSent }

// Attempts says what became of the password and of the last code.
type Attempts struct{ Password, Code secret.Attempt }

// Attempts judges a login that has ended. Silent says that the last submit sent nothing at all.
func (s State) Attempts(v Verdict, silent bool) Attempts {
	as := Attempts{secret.AttemptUnknown, secret.AttemptUnknown}
	switch {
	case v.Outcome == LoggedIn, v.Obstacle == Push, v.Obstacle == ExpiredPassword:
		return Attempts{secret.AttemptAccepted, secret.AttemptAccepted}
	case v.ofCode:
		as.Code = secret.AttemptRejected
	case v.Outcome == Rejected:
		as.Password = secret.AttemptRejected
	case v.pastPassword, v.Obstacle == SentCode:
		as.Password = secret.AttemptAccepted
	case silent && !s.httpAuth:
		return Attempts{secret.AttemptUnsent, secret.AttemptUnsent}
	}
	if !s.passwordSent && as.Password == secret.AttemptUnknown {
		as.Password = secret.AttemptUnsent
	}
	return as
}
