package formdetect

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/dom"
)

type rankedEntrance struct {
	Entrance
	rank float64
}

// maxEntrances bounds the list: nobody tries more.
const maxEntrances = 16

// consider keeps a control that leads towards a login, and notes one that signs out.
func (s *scan) consider(n *dom.Node) {
	if !n.Visible() || n.Is(dom.Disabled) {
		return
	}
	caption := readCaption(n)
	if caption.has(mSignOut) {
		s.signedIn = true
		return
	}
	if caption.has(mText) && !caption.has(mLogin|mAccount|mVia|mFederated|mPassword|mAnother|mNext|mOTP) {
		return
	}
	markup := readControlNames(n) | readAddress(n.Attr("href"))
	reason, kind := entranceReason(n, caption, markup)
	if reason.Weight == 0 || markup.has(mSignOut) || !caption.has(mLogin) && markup.only(mSignUp|mRecover, mLogin) || isApp(n.Attr("href")) {
		return
	}
	reasons := []Reason{reason}
	if caption.has(mText) && markup.has(mLogin) {
		reasons = append(reasons, Reason{"named-login", 0.5})
	}
	if gaps := strings.Count(n.Caption(maxCaption), " "); gaps > 4 {
		reasons = append(reasons, Reason{"long-caption", -2})
	}
	if n.Attr("aria-selected") == "true" || n.Attr("aria-expanded") == "true" {
		reasons = append(reasons, Reason{"already-open", -2})
	}
	var rank float64
	for _, r := range reasons {
		rank += r.Weight
	}
	if rank > 0 {
		s.entrances = append(s.entrances, rankedEntrance{Entrance{n, kind == federated, kind == plain || kind == toPassword, kind == toPassword, kind == toOtherWays, reasons}, rank})
	}
}

type entranceKind uint8

const (
	indirect entranceKind = iota
	plain
	toPassword
	toOtherWays
	federated
)

func entranceReason(n *dom.Node, caption, markup meaning) (Reason, entranceKind) {
	// Markup may show that a control which names no provider leads to one.
	unlessFederated := func(kind entranceKind) entranceKind {
		if markup.has(mFederated) {
			return federated
		}
		return kind
	}
	otherWays := toOtherWays
	if caption.has(mAccount | mIdentity) {
		otherWays = indirect // another account
	}
	const elsewhere = mRecover | mChange | mSave | mSubscribe | mSearch | mReveal | mCancel | mRemember | mMessage | mSettings
	switch {
	case caption.has(elsewhere) && (!caption.has(mLogin) || !caption.only(mCancel|mReveal, mRecover)), saysSignUp(caption), caption.has(mPasswordless):
	case caption.has(mPassword) && caption.has(mVia|mLogin|mAnother) || caption.has(mPassword) && caption.has(mNext) && !submits(n):
		return Reason{"offers-password", 7}, toPassword
	case federates(caption):
		return Reason{"single-sign-on", 3}, federated
	case caption.has(mIdentity) && caption.has(mVia) && caption.has(mLogin|mNext):
		return Reason{"offers-username", 6.5}, indirect
	case caption.has(mLogin) && caption.has(mSignUp|mPhone):
		return Reason{"says-login-among-others", 5}, plain
	case caption.has(mLogin):
		return Reason{"says-login", 6}, unlessFederated(plain)
	case caption.has(mOTP) && (caption.has(mVia|mAnother) || !leaves(n)) && !caption.has(mSend):
		return Reason{"offers-code", 3.5}, indirect
	case caption.has(mAnother):
		return Reason{"offers-another-way", 3}, otherWays
	case caption.only(mPassword, mFresh) && (n.Attr("role") == "tab" || !leaves(n)):
		return Reason{"names-password", 2}, indirect
	case caption.has(mMember) && caption.has(mAccount):
		return Reason{"asks-if-already-member", 4.5}, indirect
	case markup.only(mLogin, mRecover) && !caption.has(mNext):
		return Reason{"named-login", 4}, unlessFederated(indirect)
	case caption.only(mAccount, mSend|mStranger), !caption.has(mText) && markup.has(mAccount):
		return Reason{"account-menu", 2}, indirect
	case !caption.has(mText) && readIcon(n).has(mLogin|mAccount|mUsername):
		return Reason{"account-icon", 1.5}, indirect
	}
	return Reason{}, indirect
}

// readIcon reads the names of the picture that a control holds in place of words.
func readIcon(n *dom.Node) (m meaning) {
	const mostNodes = 6
	seen := 0
	for inner := range n.All() {
		if seen++; seen > mostNodes {
			break
		}
		if inner.Tag == "svg" || inner.Tag == "use" || inner.Tag == "i" || inner.Tag == "span" && len(inner.Children) == 0 {
			m |= readAttrs(inner, "class", "data-icon", "href", "xlink:href")
		}
	}
	return m
}

func isApp(href string) bool {
	return strings.HasPrefix(href, "mailto:") || strings.HasPrefix(href, "tel:")
}

// rankedEntrances puts the site's own ways in before single sign-on. The button
// that submits a form on show is none: a click would post the form empty.
func (s *scan) rankedEntrances(candidates []Candidate) (entrances []Entrance) {
	submitting := map[*dom.Node]bool{}
	for i := range candidates {
		if c := &candidates[i]; c.visible {
			button := signInButton(c.buttons)
			if submit := c.submit(); submit != nil && saysSignUp(submit.caption) && !c.rival().has(mLogin) {
				button = submit.node
			}
			for n, climbed := button, 0; n != nil && n != c.rootNode && climbed < 3; n, climbed = n.Parent, climbed+1 {
				submitting[n] = true // with the custom element that wraps it
			}
		}
	}
	s.entrances = slices.DeleteFunc(s.entrances, func(e rankedEntrance) bool { return submitting[e.Node] })
	slices.SortStableFunc(s.entrances, func(a, b rankedEntrance) int {
		if a.Federated != b.Federated {
			if a.Federated {
				return 1
			}
			return -1
		}
		return cmp.Compare(b.rank, a.rank)
	})
	for _, e := range s.entrances {
		nested := func(kept Entrance) bool { return kept.Node.Contains(e.Node) || e.Node.Contains(kept.Node) }
		if i := slices.IndexFunc(entrances, nested); i >= 0 {
			if entrances[i].Node.Contains(e.Node) {
				entrances[i].Node = e.Node // a click on the inner one reaches both
			}
		} else if entrances = append(entrances, e.Entrance); len(entrances) == maxEntrances {
			break
		}
	}
	return entrances
}
