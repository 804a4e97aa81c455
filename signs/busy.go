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
	_, stopped := s.Find(RateLimited, BadCredentials, BadCode, Locked, ServerError, Denied)
	settled := stopped || s.SignOut != nil && s.SignOut.Visible()
	for _, m := range r.marked {
		// A settled page may still load a chart.
		if m.hints.has(hintSpinner) && m.words <= 3 && !settled && (r.words <= tinyPage || m.inControl && near(r.secrets, m.at)) {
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
	if len(r.fields) > 0 || s.Captcha != nil {
		return false
	}
	idle := first(r.controls, func(*control) bool { return true }) == nil
	return r.postsItself(idle) || idle && r.words < barePage && len(s.Messages) == 0 && s.Account == nil
}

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
