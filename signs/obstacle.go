package signs

import (
	"slices"
	"strconv"
	"strings"

	"keyusher/dom"
)

// captcha finds a challenge that is shown and not yet answered.
func (r *reader) captcha() *dom.Node {
	for _, n := range r.carriers {
		// A widget leaves its proof in a hidden field, often without a person.
		if n.Is(dom.Filled) && n.Tag != "form" && isProof(n) {
			return nil
		}
	}
	for _, m := range r.marked {
		if isChallenge(m) {
			return m.node
		}
	}
	for _, f := range r.fields {
		names := f.node.Attr("name") + " " + f.node.Attr("id") + " " + f.node.Attr("placeholder") + " " + f.node.Attr("aria-label")
		if hintsIn(names).has(hintCaptcha) || sayingsIn(names).has(saysChallenge) {
			return f.node
		}
	}
	for i := range r.passages {
		p := &r.passages[i]
		if p.words > 16 || p.style&inRecord != 0 || r.words > focusedPage && !near(r.fields, p.at) {
			continue
		}
		text := r.textOf(p)
		if sayingsIn(text).has(saysChallenge) || p.style&inLabel != 0 && (ideasIn(text).has(botWall) || isSum(text)) {
			return p.holder
		}
	}
	return nil
}

func isProof(n *dom.Node) bool {
	name := hintsIn(n.Attr("name"))
	if !name.has(hintResponse) {
		return false
	}
	return name.has(hintCaptcha) || n.Parent.Has("data-sitekey") || n.Parent.Parent != nil && n.Parent.Parent.Has("data-sitekey")
}

func isChallenge(m marked) bool {
	n := m.node
	if m.hints.has(hintPassive) || n.Attr("data-size") == "invisible" || n.Attr("data-appearance") == "interaction-only" ||
		n.Attr("width") == "0" || n.Attr("height") == "0" {
		return false
	}
	switch n.Tag {
	case "iframe":
		title, source := hintsIn(n.Attr("title")), hintsIn(clip(n.Attr("src")))
		named := (title | source | m.hints).has(hintCaptcha) || title.has(hintChallenge) && source.has(hintChallenge)
		return named && !strings.Contains(n.Attr("src"), "invisible") && !inPassive(n)
	case "img", "canvas", "svg":
		return m.hints.has(hintCaptcha) && !inPassive(n)
	}
	// A widget whose frame has yet to load. On a button, the key is an invisible one's.
	return n.Has("data-sitekey") && !m.inControl && n.Tag != "form" && !slices.ContainsFunc(n.Children, func(c *dom.Node) bool { return !c.IsText() })
}

func inPassive(n *dom.Node) bool {
	for range 3 {
		if n = n.Parent; n == nil {
			break
		}
		if hintsIn(n.Attr("class")).has(hintPassive) || n.Attr("data-size") == "invisible" {
			return true
		}
	}
	return false
}

// isSum recognises a label such as "What is 3 + 4?".
func isSum(label string) bool {
	before, after, found := strings.Cut(strings.ReplaceAll(label, " ", ""), "+")
	isDigit := func(c byte) bool { return c >= '0' && c <= '9' }
	return found && before != "" && after != "" && isDigit(before[len(before)-1]) && isDigit(after[0])
}

// busy reports whether the page is on its way to another.
func (r *reader) busy(s Signs) bool {
	if slices.ContainsFunc(r.carriers, refreshesSoon) {
		return true
	}
	settled := s.SignOut != nil && s.SignOut.Visible()
	for _, m := range r.marked {
		// A settled page may still load a chart.
		if m.hints.has(hintSpinner) && m.words <= 3 && !settled && (r.words <= tinyPage || m.inControl && near(r.secrets, m.at)) {
			return true
		}
	}
	if settled || r.words > tinyPage {
		return false
	}
	if _, stopped := s.Find(RateLimited, BadCredentials, BadCode, Locked, ServerError, Denied); stopped {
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

// maxLayers bounds the layers that are read, since each may hold the others.
const maxLayers = 16

// dismiss finds what closes a consent banner or a promotion. It never closes a
// layer that is part of the login.
func (r *reader) dismiss() *dom.Node {
	read := 0
	for _, l := range r.layers {
		controls, fields := r.controls[l.controls.from:l.controls.to], r.fields[l.fields.from:l.fields.to]
		if len(controls) == 0 || l.words > 5*focusedPage || slices.ContainsFunc(fields, func(f field) bool { return f.node.Sensitive() }) {
			continue
		}
		if read++; read > maxLayers {
			break
		}
		var n *dom.Node
		switch says := r.sayings(r.passages[l.passages.from:l.passages.to]); {
		case len(fields) == 0 && (says.has(saysCookies) || slices.ContainsFunc(controls, answersCookies)):
			n = first(controls, doing(saysRefuse|isNo, 0), closes, doing(saysAccept|saysAllow, saysSetUp), isOK)
		case says.has(saysPromotion) && !says.has(saysSignIn|saysInterruption|saysGrantRequest):
			n = first(controls, closes, doing(isNo|saysLater, saysJump))
		}
		if n != nil {
			return n
		}
	}
	return nil
}

func answersCookies(c control) bool {
	return c.says.has(saysCookies) && c.says.has(saysAccept|saysRefuse|saysAllow)
}

func closes(c *control) bool {
	switch c.caption {
	case "×", "✕", "✖", "x", "X":
		return true
	}
	return c.commands(saysClose) && !c.says.has(saysSignOut) && c.words <= 3 || c.words == 0 && c.hints.has(hintClose)
}

func isOK(c *control) bool { return c.says.has(isYes) }
