package signs

import (
	"slices"
	"strconv"
	"strings"

	"keyusher/dom"
)

// busy reports whether the page is on its way to another.
func (r *reader) busy(s Signs) bool {
	if slices.ContainsFunc(r.carriers, refreshesSoon) {
		return true
	}
	_, stopped := s.Find(RateLimited, BadCredentials, LoginFailed, BadCode, Locked, ServerError, Denied)
	// A menu may be drawn before the page that it belongs to.
	const emptyShell = 12
	settled := stopped || s.SignOut != nil && s.SignOut.Visible() && (r.words > emptyShell || s.Content)
	for _, m := range r.marked {
		// A settled page may still load a chart.
		if m.hints.has(hintSpinner) && m.words <= 3 && !leadsSomewhere(m.node) && !settled && (r.words <= tinyPage || m.inControl && near(r.secrets, m.at)) {
			return true
		}
	}
	if settled || r.words > tinyPage {
		return false
	}
	for i := range r.passages {
		// Beside a form, "signing in" is a heading or small print unless it trails off.
		text := r.textOf(&r.passages[i])
		if sayingsIn(text).has(saysWaiting) && (len(r.fields) == 0 && r.passages[i].own > 0 || trailsOff(text)) {
			return true
		}
	}
	return len(r.fields) == 0 && s.Captcha == nil && r.postsItself(r.idle())
}

// leadsSomewhere tells a link that spins when it is clicked from a spinner.
func leadsSomewhere(n *dom.Node) bool { return n.Tag == "a" && n.Has("href") }

func (r *reader) bare(s Signs) bool {
	if r.words >= barePage || len(r.fields) > 0 || len(s.Messages) > 0 || s.Account != nil || s.Captcha != nil {
		return false
	}
	onlyMenu := s.SignOut != nil && !slices.ContainsFunc(r.passages, func(p passage) bool { return p.own > 0 })
	return onlyMenu || r.idle()
}

// idle reports whether the page has nothing to click.
func (r *reader) idle() bool { return first(r.controls, func(*control) bool { return true }) == nil }

func trailsOff(text string) bool {
	return strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...")
}

// refreshesSoon tells a redirect from a page that reloads now and then.
func refreshesSoon(n *dom.Node) bool {
	if n.Tag != "meta" || !strings.EqualFold(n.Attr("http-equiv"), "refresh") {
		return false
	}
	delay, target, _ := strings.Cut(strings.Replace(n.Attr("content"), ",", ";", 1), ";")
	seconds, err := strconv.ParseFloat(strings.TrimSpace(delay), 64)
	return err == nil && (seconds <= 2 || seconds <= 10 && strings.TrimSpace(target) != "")
}

// postsItself recognises the form that hands a login from one site to the next.
func (r *reader) postsItself(idle bool) bool {
	return slices.ContainsFunc(r.carriers, func(n *dom.Node) bool {
		if n.Tag == "body" {
			return strings.Contains(n.Attr("onload"), "submit")
		}
		return n.Tag == "input" && (idle || len(r.controls) == 1) && hintsIn(n.Attr("name")).has(hintHandover)
	})
}
