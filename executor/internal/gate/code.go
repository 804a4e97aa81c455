package gate

import (
	"context"
	"strings"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/scrub"
	"keyusher/secret"
)

// codeMargin is the least life that a code must have left when it is typed.
const codeMargin = 3 * time.Second

// SupplyCode keeps a person's code until a form with it is submitted.
func (g *Gate) SupplyCode(code secret.Value) {
	g.scrubber.Add(scrub.Code, code)
	g.browser.Update(func() {
		g.personsCode = code
		g.browser.Changes++
		g.browser.Wake()
	})
}

// HasPersonsCode reports whether one waits for its field. The caller holds the browser's lock.
func (g *Gate) HasPersonsCode() bool { return !g.personsCode.Empty() }

// codePart returns one box's share of a person's code, or else of the vault's.
func (g *Gate) codePart(ctx context.Context, doc *chrome.Document, part, parts int) (secret.Value, asker, error) {
	code, by := chrome.Locked(g.browser, func() secret.Value { return g.personsCode }), byPerson
	if code.Empty() {
		if part == 0 {
			if err := g.refreshCode(ctx, g.clockAhead(doc)); err != nil {
				return code, by, err
			}
		}
		code, by = g.code.Value, byLogin
	}
	digits := code.Reveal()
	if parts > 1 {
		digits = strings.ReplaceAll(digits, "-", "") // the boxes do the grouping
	}
	if len(digits)%parts != 0 {
		g.browser.Update(func() { g.personsCode = secret.Value{} })
		return secret.Value{}, by, &chrome.Hindrance{State: login.CodeMisfit}
	}
	each := len(digits) / parts
	return secret.New(digits[part*each : (part+1)*each]), by, nil
}

// clockAhead returns how far a site's clock is ahead of ours. A little is the
// network's delay, and more than a wrong time zone is a broken header.
func (g *Gate) clockAhead(doc *chrome.Document) time.Duration {
	const least, most = 5 * time.Second, 26 * time.Hour
	if ahead := chrome.Locked(g.browser, func() time.Duration { return g.browser.ClockAhead(doc) }); ahead.Abs() >= least && ahead.Abs() <= most {
		return ahead
	}
	return 0
}

// beginCode returns once the ledger has agreed to one more code.
func (g *Gate) beginCode(ctx context.Context) (err error) {
	if g.codeOut {
		g.settleCode(secret.AttemptUnknown)
	}
	if g.endCode == nil {
		g.job.OffClock(func() { g.endCode, err = g.job.Attempts.BeginCode(ctx) })
	}
	return err
}

func (g *Gate) settleCode(as secret.Attempt) {
	if !g.codeOut {
		as = secret.AttemptUnsent
	}
	if g.endCode != nil {
		g.endCode(as)
	}
	g.endCode, g.codeOut = nil, false
}

// refreshCode makes sure of a code of the vault's that is fresh and unused.
func (g *Gate) refreshCode(ctx context.Context, ahead time.Duration) error {
	for time.Until(g.code.Expires) < codeMargin/2 {
		code, err := g.job.Secrets.Code(ctx, ahead)
		if err != nil {
			return err
		}
		if time.Until(code.Expires) >= codeMargin && g.job.Attempts.ClaimCode(code) {
			g.scrubber.Add(scrub.Code, code.Value)
			g.code = code
			break
		}
		const intoNextPeriod = 50 * time.Millisecond
		g.job.OffClock(func() {
			g.browser.Until(ctx, max(time.Until(code.Expires), 0)+intoNextPeriod, func() bool { return false })
		})
		if ctx.Err() != nil || g.browser.Dead() {
			return chrome.Stopped(ctx)
		}
	}
	return nil
}
