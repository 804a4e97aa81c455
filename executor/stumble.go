package executor

import (
	"context"
	"errors"
	"time"
)

// stumblePatience bounds the tries at a move that the page keeps from being made.
const stumblePatience = 5 * time.Second

// stumble clears away what hindered a move, and reports when to stop trying.
func (l *login) stumble(ctx context.Context, r *reading, trying time.Duration) (v Verdict, over bool) {
	h := l.stumbled
	switch {
	case h == nil:
		return v, false
	case h.state == "too_long":
		v = l.verdict(Refused, "the vault's value is longer than its field allows, so nothing was sent")
		v.Fix = "the owner stores the value as the site knows it; a site may have cut it short when it was set"
		return v, true
	case h.state == "no_option":
		return l.needsHuman(OtherObstacle, "a list in the form has no option for the entry's field"), true
	case trying > stumblePatience && l.last != nil && l.passwordSent:
		return l.verdict(Unconfirmed, "the page's next control stayed "+h.state), true
	case trying > stumblePatience:
		return l.verdict(NoForm, "the form or the way to it stayed "+h.state+", so it was not used"), true
	case h.state == "readonly":
		_ = l.click(ctx, h.target, 1)
	case h.state == "covered" || h.state == "buried":
		if r.signs.Dismiss == nil || errors.As(l.click(ctx, r.element(r.signs.Dismiss), 1), &h) {
			if trying > soon {
				_ = pressNamed(ctx, r.tab.via, "Escape")
			}
		}
	}
	return v, false
}
