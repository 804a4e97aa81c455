package gate

import (
	"maps"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

var (
	errOrigin = fault.New("refused", "a secret would go to an origin that is not approved", "ask the owner to approve it with --origin")
	errChosen = fault.New("refused", "a secret would go to a page that the agent chose or typed into",
		"run `keyusher login --session ID`, which starts from the entry's own address")
	errSpent = fault.New("refused", "the password would be tried a second time", "ask the owner to take over, or log in with a new session")
)

// permit is all that decides whether a secret may go.
type permit struct {
	approved  origin.Set // the job's own origin first
	filledAt  origin.Set
	loggingIn bool
	takenOver bool

	// siteMayBeOpen says that something has gone out which could open a session.
	// From then on the site's inner pages, with their forms, may be in the agent's reach.
	siteMayBeOpen bool
	// agentMoved says that the agent has acted since the job's URL was opened,
	// and agentChosePage that it did so while the site may have been open.
	agentMoved, agentChosePage bool
	barred                     documents // the agent typed into them, or left them behind
	filled                     documents // they hold, or held, a secret

	attempt         attempt
	passwordInField bool // and not sent yet
	spentAt         time.Time
	takenBack       bool // the attempt was, once, since it had sent nothing
	askedForCode    bool // the site has, once in this attempt
	personIsDone    bool // and so asks for one more attempt

	agentMoves int
	allowed    Errand  // by the owner
	errand     *Errand // that is running
}

// attempt is how far the job's one use of the password has come.
type attempt int

const (
	unspent    attempt = iota
	challenged         // a server has it, and has not answered
	awaitsCode         // the site has it and asks for a code, so it may go once more beside that code
	spent
)

// documents is a set that forgets those which have gone.
type documents map[*chrome.Document]bool

func (set documents) add(docs ...*chrome.Document) {
	set.anyLive()
	for _, doc := range docs {
		set[doc] = true
	}
}

func (set documents) anyLive() bool {
	maps.DeleteFunc(set, func(doc *chrome.Document, _ bool) bool { return doc.Gone })
	return len(set) > 0
}

// request is one secret's way to one place.
type request struct {
	label scrub.Label
	value secret.Value
	to    origin.Origin
	doc   *chrome.Document // nil where the secret goes to the browser, not into a page
	field int32            // its ref
	by    asker
	// withCode says that the same form gets a one-time code.
	withCode bool
}

type asker int

const (
	byLogin  asker = iota
	byPerson       // who supplied the secret for this very question
	byAgent        // who wrote the username's label
)

// check returns why a request is refused, or nil.
func (p *permit) check(r request) error {
	switch {
	case p.errand != nil:
		return p.checkErrand(r)
	case r.by == byAgent && r.label == scrub.Username && p.approved.Has(r.to):
		return nil
	case r.by == byAgent, !p.approves(r.to) && (r.by != byPerson || !p.filledAt.Has(r.to)):
		return errOrigin
	case !p.loggingIn, p.barred[r.doc], p.agentChosePage && r.by != byPerson:
		return errChosen
	case r.label != scrub.Password:
	case p.attempt != unspent && !p.personIsDone && (p.attempt != awaitsCode || !r.withCode), p.passwordInField && r.doc == nil:
		return errSpent
	}
	return nil
}

// approves lets a login, but not the agent, lead to another origin of the job's site.
func (p *permit) approves(o origin.Origin) bool {
	return p.approved.Has(o) || !p.agentMoved && o.SameSite(p.approved[0])
}

// spend notes that the password has left the browser.
func (p *permit) spend() {
	p.attempt, p.spentAt, p.siteMayBeOpen = spent, time.Now(), true
	p.passwordInField, p.personIsDone = false, false
}

// TakeBack reports whether a form may be filled anew, since nothing at all has
// left the browser from before its submit until now. That holds once in a session.
func (g *Gate) TakeBack() bool {
	return chrome.Locked(g.browser, func() bool {
		p, traffic := &g.permit, g.browser.Traffic
		if p.attempt != spent {
			return true
		}
		if p.takenBack || p.askedForCode || g.guard.delivered > 0 || !traffic.Silent() || traffic.Since.After(p.spentAt) {
			return false
		}
		p.attempt, p.takenBack = unspent, true
		return true
	})
}

// allows is permit.check for a caller that does not hold the lock.
func (g *Gate) allows(r request) error {
	return chrome.Locked(g.browser, func() error { return g.permit.check(r) })
}

// release authorizes and records a request, and opens its secret. Every secret
// of the vault's that goes to the browser comes from here.
func (g *Gate) release(r request) (string, error) {
	if err := g.allows(r); err != nil {
		return "", err
	}
	if r.label == scrub.Password && g.endAttempt == nil || r.label == scrub.Code && g.endCode == nil {
		return "", errSpent // the ledger has not given its word, and the guard may be off
	}
	if err := g.job.Recorder.Fill(r.label, r.to); err != nil {
		return "", err
	}
	g.trust(r.to)
	g.browser.Update(func() {
		p := &g.permit
		if r.by != byAgent && !p.filledAt.Has(r.to) {
			p.filledAt = append(p.filledAt, r.to)
		}
		switch r.label {
		case scrub.Username, scrub.Field:
		case scrub.Password:
			p.passwordInField = true
		default:
			p.siteMayBeOpen = true
		}
	})
	return r.value.Reveal(), nil
}
