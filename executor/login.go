package executor

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/network"

	"keyusher/origin"
	"keyusher/scrub"
)

// login is one way from the job's URL to a verdict. It outlives a call that
// ends short of one, so that carrying on cannot cost a second attempt.
type login struct {
	*Session
	clock clock

	last         *submission
	passwordSent bool
	codeSent     bool
	namedAt      origin.Set // where a username went without a password
	filledAt     origin.Set
	endAttempt   func(Attempt)
	code         Code

	tried    map[string]bool // the controls and one-off moves that were used
	moves    int
	stumbled *hindrance // why the last move could not be made
	personal bool       // a person says that their part is done
	// retreat says that another entrance is left, should this one lead nowhere.
	retreat   bool
	clickedOn *document // where the last entrance was
	// resumed says that the site may have a session already.
	resumed, remembered bool
	httpAuth            bool // an HTTP challenge was answered

	// What the browser held before the first submit, and has stored since.
	oldCookies cookieQuestion
	oldJar     []*network.Cookie
	oldStorage map[string]bool
	newToken   bool
	stranger   map[string]string // answers of strangersView, by address

	stopRestoring func() // ends the restoring of remembered site storage
	outcome       Outcome
	obstacle      Obstacle
}

// mostMoves ends a login that goes round in circles.
const mostMoves = 24

var errLoginTime = errors.New("the login's time is up")

// Login signs in, and returns the verdict as soon as it is known. On a session
// that has none yet it carries on from the present page; after a success it
// starts again from the job's URL.
func (s *Session) Login(ctx context.Context, show scrub.Options) (Verdict, error) {
	return inTurn(ctx, s, func(ctx context.Context) (Verdict, error) {
		if s.takenOver.Load() {
			return Verdict{}, errTakenOver
		}
		if err := s.hearTexts(show.Find, show.Within); err != nil {
			return Verdict{}, err
		}
		return s.runLogin(ctx, show)
	})
}

func (s *Session) runLogin(ctx context.Context, show scrub.Options) (Verdict, error) {
	defer s.loginEnded()
	s.update(func() { s.guard.loggingIn, s.notices.dialogs = true, nil })
	fresh := s.login == nil || s.login.outcome == LoggedIn
	if fresh {
		s.login = &login{
			Session: s, resumed: s.login != nil, stopRestoring: func() {},
			tried: map[string]bool{}, oldStorage: map[string]bool{}, stranger: map[string]string{},
		}
	}
	l := s.login
	l.moves, s.lastSeen = 0, nil
	timed, stop := l.clock.start(ctx, cmp.Or(s.job.Timeout, DefaultLoginTimeout))
	defer stop()
	err := l.begin(timed, fresh)
	var verdict Verdict
	var final *reading
	if err == nil {
		verdict, final, err = l.loop(timed)
	}
	return l.conclude(ctx, verdict, final, show, err)
}

// begin goes to the page that the login starts from.
func (l *login) begin(ctx context.Context, fresh bool) (err error) {
	if fresh && !l.resumed && l.job.Memory != nil {
		if l.remembered, err = l.recall(ctx); l.remembered || err != nil {
			return err
		}
	}
	// A page that the agent typed into could forward whatever is filled beside its text.
	typed := false
	for _, doc := range locked(l.browser, l.documents) {
		typed = typed || doc.typed
	}
	// After a password or a success the site may be open, and so may its other forms.
	if fresh || typed || (l.passwordSent || l.resumed) && l.agentMoved {
		l.resumed = l.resumed || l.passwordSent
		l.restart()
	}
	return nil
}

// restart opens the job's URL in the first tab, and closes the others.
func (l *login) restart() {
	var again bool
	l.update(func() {
		for _, t := range l.openTabs()[1:] {
			l.closeTab(t)
		}
		l.tabs = l.openTabs()
		l.sso.returnTo, again = "", l.current().top.loaded != nil
	})
	if again {
		// An address that differs only in its fragment would keep the document.
		ctx, cancel := l.aftermath(2 * time.Second)
		defer cancel()
		_ = l.visit(ctx, blankPage)
	}
	l.agentMoved = false
	l.navigate(l.job.URL)
}

// loop captures, decides and acts until a move is a verdict.
func (l *login) loop(ctx context.Context) (Verdict, *reading, error) {
	var held move
	var since time.Time
	var last *reading
	for {
		began := time.Now()
		r, err := l.read(ctx, held.deep)
		if err != nil {
			return l.interrupted(ctx, held, err)
		}
		m, repeated := l.decide(ctx, r), true
		if m.name != held.name || last == nil || r.top() != last.top() {
			since, repeated = time.Now(), false
		}
		held, last = m, r
		left := l.remaining(r, m, &since)
		if left <= 0 && m.act == nil {
			return m.verdict, r, nil
		}
		if left <= 0 {
			err := l.make(ctx, m)
			if err == nil {
				held = move{}
				continue
			}
			if l.stumbled, _ = errors.AsType[*hindrance](err); l.stumbled == nil && !errors.Is(err, errMoved) {
				return l.interrupted(ctx, held, err)
			}
			if verdict, over := l.stumble(ctx, r, time.Since(since)); over {
				return verdict, r, nil
			}
			left = forever
		}
		// Styles and timers change what is visible with no event, so the wait is short.
		if limit := min(left, max(100*time.Millisecond, 4*r.took)); repeated {
			l.pace(ctx, r.snapshot, min(time.Since(began), r.took), limit)
		} else {
			l.changedSince(ctx, r.changes, limit)
		}
	}
}

// remaining returns how long a move must still stand before it is made. Time in
// which the site owes an answer does not count.
func (l *login) remaining(r *reading, m move, since *time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.tab.top.moving() || r.top().gone || l.guard.challenge != nil {
		return forever
	}
	if m.after > 0 && (l.last != nil && l.unanswered(l.last.sent) || m.deep && l.frameComing(r.tab)) {
		*since = time.Now()
	}
	if left := m.after + l.building(r.tab, time.Time{}) - time.Since(*since); left > 0 || m.after == 0 || l.changes == r.changes || left < -restlessness {
		return left
	}
	return time.Nanosecond // the page changed while it was read: read it once more
}

// frameComing reports whether one of the site's own frames is on its way, and
// may yet bring the form. The caller holds the lock.
func (l *login) frameComing(t *tab) bool {
	for _, f := range l.frames {
		if f.tab == t && f.loading != nil && time.Since(f.loading.began) < busyPeriod && l.firstParty(f.loading.url) && f.moving() {
			return true
		}
	}
	return false
}

func (l *login) make(ctx context.Context, m move) error {
	err := m.act(ctx)
	if err == nil {
		l.moves++
		l.stumbled = nil
		l.awaitReaction(ctx)
	}
	return err
}

// interrupted gives the verdict of a login that an error or the clock has ended.
func (l *login) interrupted(ctx context.Context, held move, err error) (Verdict, *reading, error) {
	if early, ok := errors.AsType[*earlyVerdict](err); ok {
		return early.Verdict, nil, nil
	}
	if errors.Is(err, errPageTooLarge) && l.last == nil {
		v := l.verdict(NoForm, "the page is too large to read")
		v.Fix = "the owner sets the entry's URL to a smaller page with the form, or raises limits.page_nodes"
		return v, nil, nil
	}
	if !errors.Is(context.Cause(ctx), errLoginTime) {
		return Verdict{}, nil, err
	}
	arrived := locked(l.browser, func() bool { return !l.current().top.navigating })
	l.halt()
	switch {
	case l.last != nil:
		return l.verdict(Unconfirmed, "the site gave no clear answer in time"), nil, nil
	case !arrived:
		return l.verdict(Unreachable, "the site did not answer in time"), nil, nil
	case held.verdict.Outcome != "" && held.verdict.Outcome != LoggedIn:
		return held.verdict, nil, nil
	}
	return l.verdict(NoForm, "no login form could be used in time"), nil, nil
}

// conclude settles the attempt and empties the fields, whatever the outcome,
// and only then makes the view.
func (l *login) conclude(ctx context.Context, v Verdict, final *reading, show scrub.Options, failure error) (Verdict, error) {
	l.outcome, l.obstacle, l.personal = v.Outcome, v.Obstacle, false
	if v.Outcome == Rejected {
		l.job.Attempts.Hold("the site rejected the login")
	}
	l.finishAttempt(l.attemptResult(v))
	l.dropAuthenticator()
	l.box.SendOnce(false)
	if v.Outcome == LoggedIn {
		l.closeProviders(final.top().origin)
		l.noteLanding(final)
	}
	l.update(func() {
		l.guard.loggingIn, l.guard.rejected = false, l.guard.rejected || v.Outcome == Rejected && l.passwordSent
		l.declineChallenge()
	})
	after, cancel := l.aftermath(3 * time.Second)
	defer cancel()
	if err := cmp.Or(l.clearFields(after), failure); err != nil {
		return Verdict{}, err
	}
	if v.Outcome == LoggedIn {
		// The site may show secrets that a remembered session never needed.
		if _, err := l.secrets(ctx); err != nil {
			l.end(err)
			return Verdict{}, err
		}
		l.remember(ctx)
	}
	snap, err := l.finalPage(after, final)
	if v.said != "" && l.learnCookies(after, cookieQuestion{}) == nil {
		v.Said = l.scrubber.Text(v.said)
	}
	if v.said = ""; err != nil {
		return v, l.Err()
	}
	if v.Screen, err = l.screen(ctx, snap, show, false); err != nil && l.Err() == nil && ctx.Err() == nil {
		// A view option that does not fit the page must not cost the verdict.
		v.Screen, err = l.screen(ctx, snap, scrub.Options{Format: show.Format}, false)
	}
	return v, err
}

// finalPage reuses the last reading where nothing can have changed it.
func (l *login) finalPage(ctx context.Context, final *reading) (*snapshot, error) {
	if final != nil && !final.scripted && len(final.docs) == 1 && !final.top().filled.Load() {
		return final.snapshot, nil
	}
	if l.outcome == LoggedIn {
		brief, cancel := context.WithTimeoutCause(ctx, 2*time.Second, errTimeout)
		defer cancel()
		if snap, err := l.settle(brief, &traffic{since: time.Now()}, captureOptions{}); err == nil {
			return snap, nil
		}
	}
	return l.look(ctx, captureOptions{})
}

func (l *login) attemptResult(v Verdict) Attempt {
	switch {
	case v.Outcome == Rejected:
		return AttemptRejected
	case v.Outcome == LoggedIn, v.Obstacle == SentCode, v.Obstacle == Push, v.Obstacle == ExpiredPassword:
		return AttemptAccepted
	case !l.passwordSent || !l.httpAuth && locked(l.browser, l.last.sent.silent):
		return AttemptUnsent
	}
	return AttemptUnknown
}

// clock ends a login's context when its time is up, and can stand still.
type clock struct {
	timer *time.Timer
	ends  time.Time
}

func (c *clock) start(ctx context.Context, limit time.Duration) (context.Context, func()) {
	// The last of the time is for clearing the fields and making the view.
	limit -= min(limit/10, 3*time.Second)
	ctx, cancel := context.WithCancelCause(ctx)
	c.ends, c.timer = time.Now().Add(limit), time.AfterFunc(limit, func() { cancel(errLoginTime) })
	return ctx, func() {
		c.timer.Stop()
		cancel(nil)
	}
}

// offClock runs a wait that is not the site's doing.
func (l *login) offClock(wait func()) {
	left := time.Until(l.clock.ends)
	l.clock.timer.Stop()
	wait()
	l.clock.ends = time.Now().Add(left)
	l.clock.timer.Reset(left)
}
