package executor

import (
	"cmp"
	"context"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/scrub"
)

// Login signs in, and returns the verdict as soon as it is known. On a session
// that has none yet it carries on from the present page; after a success it
// starts again from the job's URL.
func (s *Session) Login(ctx context.Context, show scrub.Options) (Verdict, error) {
	return inTurn(ctx, s, func(ctx context.Context) (Verdict, error) {
		if s.gate.TakenOver() {
			return Verdict{}, ErrTakenOver
		}
		if err := s.gate.Hear(show.Find, show.Within); err != nil {
			return Verdict{}, err
		}
		return s.runLogin(ctx, show, false)
	})
}

func (s *Session) runLogin(ctx context.Context, show scrub.Options, stayOnPage bool) (Verdict, error) {
	defer s.loginEnded()
	s.actor.ForgetPage()
	timed, stop := s.loop.clock.start(ctx, cmp.Or(s.job.Timeout, DefaultLoginTimeout))
	defer stop()
	final, failure := s.loop.run(timed, stayOnPage)

	// An application that is starting up can keep its page from answering for seconds.
	after, cancel := s.aftermath(min(max(time.Until(s.loop.clock.ends), 3*time.Second), chrome.AnswerPatience))
	defer cancel()
	if err := cmp.Or(s.loop.end(after, final), failure); err != nil {
		return Verdict{}, err
	}
	if s.loop.ended.Outcome == LoggedIn {
		// The site may show secrets that a remembered session never needed.
		if _, err := s.gate.Vault(ctx); err != nil {
			s.end(err)
			return Verdict{}, err
		}
		s.gate.Remember(ctx)
	}
	snap, err := s.finalPage(after, final)
	if err != nil {
		return s.scrubbed(after, s.loop.ended), s.Err()
	}
	screen, err := s.actor.Screen(ctx, snap, show, false)
	if err != nil && s.Err() == nil && ctx.Err() == nil {
		// A view option that does not fit the page must not cost the verdict.
		screen, err = s.actor.Screen(ctx, snap, scrub.Options{Format: show.Format}, false)
	}
	if err == nil {
		s.loop.trace.Learned()
	}
	v := s.scrubbed(after, s.loop.ended)
	if v.Screen = screen; err == nil && v.Outcome == LoggedIn {
		s.resumeWork(ctx, &v, show)
	}
	return v, err
}

// finalPage reuses the last reading where the page has had its time.
func (s *Session) finalPage(ctx context.Context, final *chrome.Snapshot) (*chrome.Snapshot, error) {
	if s.loop.ended.Outcome != LoggedIn {
		return s.browser.Look(ctx, chrome.CaptureOptions{})
	}
	if s.loop.drawn && !hasFilledField(final.Page) {
		return final, nil
	}
	if !s.loop.drawn {
		brief, cancel := context.WithTimeoutCause(ctx, 2*time.Second, chrome.ErrTimeout)
		defer cancel()
		if snap, err := s.browser.Settle(brief, &chrome.Traffic{Since: time.Now()}, chrome.CaptureOptions{}); err == nil {
			return snap, nil
		}
	}
	if snap, err := s.browser.Look(ctx, chrome.CaptureOptions{}); err == nil {
		return snap, nil
	}
	return final, s.Err() // a success always has its page
}

func hasFilledField(page *dom.Page) bool {
	for n := range page.Root.All() {
		if n.Is(dom.Ours) {
			return true
		}
	}
	return false
}

// scrubbed returns a verdict as an agent may see it.
func (s *Session) scrubbed(ctx context.Context, v login.Verdict) Verdict {
	scrubber := s.gate.Scrubber()
	shown := Verdict{Outcome: v.Outcome, Obstacle: v.Obstacle, Fix: v.Fix}
	// The site's words may hold a cookie, so they are left out if the cookies cannot be had.
	if v.Outcome != LoggedIn && s.gate.LearnCookies(ctx) == nil {
		shown.Said = scrubber.Text(v.Said)
		s.loop.trace.Learned()
	}
	shown.Evidence = v.Explain(scrubber)
	return shown
}
