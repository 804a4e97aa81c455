package signs

import (
	"slices"

	"keyusher/dom"
)

// grant finds the allow button of a page that asks to let an application in.
func (r *reader) grant(s Signs) *dom.Node {
	if r.words > 2*focusedPage || len(r.secrets) > 0 {
		return nil
	}
	// A cookie banner may lie over the consent page, with an "allow" of its own.
	passages, controls := r.passages, r.controls
	for _, l := range r.layers {
		holds := func(c control) bool { return c.node == s.Dismiss }
		if s.Dismiss != nil && slices.ContainsFunc(r.controls[l.controls.from:l.controls.to], holds) {
			passages = slices.Concat(passages[:l.passages.from], passages[l.passages.to:])
			controls = slices.Concat(controls[:l.controls.from], controls[l.controls.to:])
			break
		}
	}
	const against = saysRefuse | saysCookies | saysSetUp | saysLater | saysSignOut
	allow := first(controls, doing(saysAllow, against))
	agree := first(controls, doing(saysAccept, against), isOK)
	if allow == nil && agree == nil {
		return nil
	}
	says := r.sayings(passages)
	asked := says.has(saysGrantRequest) && !says.has(saysOtherRequest)
	protocol := slices.ContainsFunc(r.carriers, func(n *dom.Node) bool { return hintsIn(n.Attr("name")).has(hintOAuth) })
	if allow != nil && (asked || protocol) {
		return allow
	}
	// "Continue" and "Accept" are on many pages: they need a refusal beside them.
	refusable := first(controls, doing(saysRefuse|isNo|saysCancel, 0)) != nil
	if asked && (refusable || protocol) && len(r.fields) == 0 && !says.has(saysInterruption) {
		return agree
	}
	return nil
}

// skip finds the way past a page or dialog that only asks for something optional.
func (r *reader) skip(s Signs) *dom.Node {
	for _, l := range r.layers[:min(len(r.layers), maxLayers)] {
		if !l.dialog || l.words > focusedPage || r.password {
			continue
		}
		if says := r.sayings(r.passages[l.passages.from:l.passages.to]); says.has(saysInterruption) && !says.has(saysCookies) {
			if n := passer(r.controls[l.controls.from:l.controls.to]); n != nil {
				return n
			}
		}
	}
	if r.words > focusedPage || r.password {
		return nil
	}
	n := passer(r.controls)
	if n == nil || n == s.Dismiss {
		return nil
	}
	heading := slices.IndexFunc(r.passages, func(p passage) bool { return p.style&inHeading != 0 })
	if heading >= 0 && r.sayings(r.passages[heading:heading+1]).has(saysInterruption) || sayingsIn(r.title()).has(saysInterruption) {
		return n
	}
	// Under another heading, on a page with its own menu, it is only a banner.
	if s.SignOut != nil && heading >= 0 || r.words > 2*tinyPage || r.visibleControls() > 8 {
		return nil
	}
	if r.sayings(r.passages).has(saysInterruption) {
		return n
	}
	if r.words <= tinyPage && r.visibleControls() <= 4 {
		return first(r.controls, postpones) // whatever the subject, but never a bare "No"
	}
	return nil
}

func passer(controls []control) *dom.Node {
	return first(controls, postpones, doing(isNo, 0))
}

func postpones(c *control) bool {
	return c.says.has(saysLater) && !c.says.has(saysJump) && c.words <= maxCommand+2
}

func (r *reader) visibleControls() (count int) {
	for i := range r.controls {
		if r.controls[i].node.Visible() {
			count++
		}
	}
	return count
}

// useCode finds the choice of an authenticator's code among second factors.
func (r *reader) useCode(s Signs) *dom.Node {
	if r.words > focusedPage || r.password {
		return nil
	}
	if _, asked := s.Find(AppCode); asked && len(r.fields) > 0 {
		return nil
	}
	n := first(r.controls, offersApp, func(c *control) bool {
		return len(r.fields) == 0 && c.says.has(saysUseCode) && offersNoOther(c)
	})
	if n != nil {
		return n
	}
	for i := 0; r.radios && i < len(r.passages); i++ {
		if p := &r.passages[i]; p.style&inLabel != 0 {
			if NamesAuthenticator(r.textOf(p)) {
				return p.holder
			}
		}
	}
	if _, elsewhere := s.Find(Push, SentCode); elsewhere {
		return first(r.controls, doing(saysAnotherWay, 0)) // leads to the list of factors
	}
	return nil
}

// NamesAuthenticator reports whether an option is the authenticator's code, and no other second factor.
func NamesAuthenticator(option string) bool {
	return offersApp(&control{caption: option, says: sayingsIn(option)})
}

func offersApp(c *control) bool {
	found := ideasIn(c.caption)
	return found.has(authenticator) && !found.has(failed|negation) && offersNoOther(c)
}

func offersNoOther(c *control) bool {
	return !c.says.has(saysSetUp|saysOtherFactor|saysAbout) && !ideasIn(c.caption).has(texted|email|sent|push)
}

func (r *reader) usePasskey() *dom.Node {
	return first(r.controls, func(c *control) bool {
		if !c.says.has(saysPasskey) || c.says.has(saysSetUp|saysAbout|saysLater) || c.words > maxCommand+4 {
			return false
		}
		// "Passkeys" alone is also an entry in a menu of settings.
		return c.says.has(saysSignIn) || c.node.IsButton() && r.words <= focusedPage || r.signInWay || c.words > 1 && r.words <= tinyPage
	})
}
