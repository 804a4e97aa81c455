package formdetect

import (
	"slices"
	"strings"
	"sync"

	"keyusher/dom"
)

// signal is one fact about a form. Its prior is the weight, for each shape,
// that fitting starts from and is pulled back to; it decides alone where the
// corpus has no example. A prior of 0 keeps the signal out of that shape.
type signal struct {
	name  string
	prior [shapes]float64
	fires func(*Candidate) bool
}

type priors = [shapes]float64

func saysLogin(m meaning) bool   { return m.only(mLogin, mSignUp|mRecover) }
func saysSignUp(m meaning) bool  { return m.only(mSignUp, mLogin) }
func saysRecover(m meaning) bool { return m.has(mRecover) }

var signals = sync.OnceValue(func() []signal {
	return slices.Concat(fieldSignals(), buttonSignals(), settingSignals(), pageSignals())
})

func (c *Candidate) fire() (fired []int) {
	for i, s := range signals() {
		if s.prior[c.Shape] != 0 && s.fires(c) {
			fired = append(fired, i)
		}
	}
	return fired
}

// secretWords is what the password fields say, by label or by name.
func (c *Candidate) secretWords() (m meaning) {
	for _, f := range c.secrets {
		m |= f.label | f.name | f.near&^(mSignUp|mLogin|mRules)
	}
	return m
}

// names is what the markup calls the username and the password.
func (c *Candidate) names() (m meaning) {
	for _, f := range []*field{c.username, c.password} {
		if f != nil {
			m |= f.name
		}
	}
	return m
}

func (c *Candidate) buttonNames() meaning {
	if submit := c.submit(); submit != nil {
		return submit.name
	}
	return 0
}

// rival is what the other buttons say that are about as likely to be the submit button.
func (c *Candidate) rival() (m meaning) {
	for i, b := range c.buttons {
		if i > 0 && b.rank > c.buttons[0].rank-0.4 {
			m |= b.caption
		}
	}
	return m
}

func fieldSignals() []signal {
	return []signal{
		{"base", priors{1, -0.5, -4}, func(*Candidate) bool { return true }},
		{"two-passwords", priors{-3, -4, 0}, func(c *Candidate) bool { return len(c.secrets) >= 2 }},
		{"three-passwords", priors{-1, -2, 0}, func(c *Candidate) bool { return len(c.secrets) >= 3 }},
		{"password-repeated", priors{-3, -3, 0}, func(c *Candidate) bool { return len(c.secrets) >= 2 && c.secretWords().has(mConfirm) }},
		{"password-called-new", priors{-2.5, -4, 0}, func(c *Candidate) bool {
			return c.password.label.has(mFresh|mSignUp) || len(c.secrets) >= 2 && c.secretWords().has(mFresh)
		}},
		{"password-named-new", priors{-1, -2, 0}, func(c *Candidate) bool { return c.password.name.has(mFresh | mConfirm) }},
		{"password-called-current", priors{-1, -2, 0}, func(c *Candidate) bool { return c.password.caption().has(mCurrent | mConfirm) }},
		{"password-of-a-service", priors{-4, -5, 0}, func(c *Candidate) bool {
			return (c.password.caption() | c.password.name).has(mService) && !saysLogin(c.button())
		}},
		{"password-is-plain-text", priors{-0.5, -2, 0}, func(c *Candidate) bool {
			return c.password.node.InputType() != "password" && !c.password.words().has(mLogin)
		}},
		{"password-rules", priors{-1.5, -1.5, 0}, func(c *Candidate) bool { return (c.password.label | c.prose).has(mRules) }},
		{"autocomplete-current-password", priors{1.5, 1.5, 0}, func(c *Candidate) bool { return c.password.hints("current-password") }},
		{"autocomplete-new-password", priors{-1.2, -1.5, 0}, func(c *Candidate) bool { return c.password.hints("new-password") }},
		{"autocomplete-username", priors{0.3, 0, 2}, func(c *Candidate) bool { return c.username.hints("username") || c.username.hints("webauthn") }},
		{"asks-for-username", priors{0.5, 0, 1}, func(c *Candidate) bool { return (c.username.label | c.username.name).has(mUsername) }},
		{"field-is-no-username", priors{-0.5, 0, -2}, func(c *Candidate) bool {
			return usernameRank(c.username) <= 0 && (!c.live || !c.username.namesTenant())
		}},
		{"field-vaguely-named", priors{0, 0, -0.8}, func(c *Candidate) bool {
			return !c.username.words().has(mIdentity|mPhone|mAccount|mLogin|mTenant) && c.username.node.InputType() != "email"
		}},
		{"username-after-password", priors{-2, 0, 0}, func(c *Candidate) bool { return c.username.at > c.password.at }},
		{"username-known", priors{0, 1, 0}, func(c *Candidate) bool { return c.known }},
		{"password-waiting", priors{0, 0, 2}, func(c *Candidate) bool { return c.pending }},
		{"fields-named-login", priors{1, 1, 1}, func(c *Candidate) bool { return saysLogin(c.names()) }},
		{"fields-named-sign-up", priors{-1.5, -1.5, -1.5}, func(c *Candidate) bool { return saysSignUp(c.names()) }},
		{"fields-named-other", priors{-1, -1, -2}, func(c *Candidate) bool { return c.names().has(mRecover | mChange | mSubscribe | mMessage | mSettings) }},
		{"one-more-field", priors{-1.2, -1.5, -2}, func(c *Candidate) bool { return c.texts >= 1 }},
		{"two-more-fields", priors{-1.2, -1, -2}, func(c *Candidate) bool { return c.texts >= 2 }},
		{"four-more-fields", priors{-1.5, -1, -2}, func(c *Candidate) bool { return c.texts >= 4 }},
		{"personal-details", priors{-2, -2, -2}, func(c *Candidate) bool { return c.others.has(mPersonal) }},
		{"second-identity", priors{-1.5, 0, -1}, func(c *Candidate) bool { return c.others.has(mIdentity | mPhone) }},
		{"service-address", priors{-2, -2, -1}, func(c *Candidate) bool { return c.others.has(mService) && !saysLogin(c.button()) }},
		{"several-lists", priors{-1, -1, -1}, func(c *Candidate) bool { return c.selects >= 2 }},
		{"radio-buttons", priors{-0.3, -0.5, -1}, func(c *Candidate) bool { return c.radios > 0 }},
		{"text-area", priors{-2, -2, -3}, func(c *Candidate) bool { return c.essays > 0 }},
		{"remember-box", priors{2, 2, 2.5}, func(c *Candidate) bool { return c.boxes.has(mRemember) }},
		{"consent-box", priors{-1.5, -1.5, -1.5}, func(c *Candidate) bool { return c.boxes.has(mTerms | mSubscribe) }},
	}
}

func buttonSignals() []signal {
	return []signal{
		{"button-says-login", priors{4, 4, 4}, func(c *Candidate) bool { return saysLogin(c.button()) }},
		{"button-says-sign-up", priors{-4, -4, -4}, func(c *Candidate) bool { return saysSignUp(c.button()) && !c.rival().only(mLogin|mNext, mSignUp) }},
		{"button-says-next", priors{0.3, 1.2, 1.5}, func(c *Candidate) bool {
			return c.button().only(mNext|mConfirm, mPurpose|mSave) || saysSignUp(c.button()) && c.rival().only(mNext, mPurpose)
		}},
		{"button-says-save", priors{-4, -4, -3}, func(c *Candidate) bool { return c.button().only(mSave|mChange, mLogin) && !saysLogin(c.rival()) }},
		{"button-says-recover", priors{-2, -3, -4}, func(c *Candidate) bool { return saysRecover(c.button()) }},
		{"button-says-other", priors{-2, -2, -4}, func(c *Candidate) bool { return c.button().only(mSubscribe|mSearch|mMessage, mLogin) }},
		{"button-says-send", priors{-0.1, -0.1, -1}, func(c *Candidate) bool { return c.button().only(mSend, mLogin) }},
		{"second-button-says-login", priors{1, 1, 2}, func(c *Candidate) bool { return !c.button().has(mLogin) && saysLogin(c.rival()) }},
		{"button-named-login", priors{1, 1, 1}, func(c *Candidate) bool { return saysLogin(c.buttonNames()) }},
		{"button-named-sign-up", priors{-1, -1, -1}, func(c *Candidate) bool { return saysSignUp(c.buttonNames()) }},
		{"button-is-an-icon", priors{0, 0.5, 1.3}, func(c *Candidate) bool {
			return c.live && c.submit() != nil && dom.Fold(c.submit().node.Caption(maxCaption)) == ""
		}},
		{"no-button", priors{-0.3, -0.5, -1}, func(c *Candidate) bool { return c.submit() == nil }},
	}
}

func settingSignals() []signal {
	return []signal{
		{"heading-says-login", priors{1.5, 2, 3}, func(c *Candidate) bool { return saysLogin(c.heading) }},
		{"heading-says-either", priors{0.3, 0.5, 2}, func(c *Candidate) bool { return c.heading.has(mLogin) && c.heading.has(mSignUp) }},
		{"heading-says-sign-up", priors{-3.5, -3.5, -3.5}, func(c *Candidate) bool { return saysSignUp(c.heading) }},
		{"heading-says-recover", priors{-1, -2.5, -4}, func(c *Candidate) bool { return c.heading.has(mRecover | mChange) }},
		{"heading-says-settings", priors{-2, -2.5, -2}, func(c *Candidate) bool {
			// A product may be called "Proxy" or "Backup" too.
			return c.heading.only(mSettings, mLogin) || c.heading.only(mService, mLogin) && (c.page.signedIn || c.heading.has(mPassword|mIdent))
		}},
		{"intro-says-login", priors{0.5, 0.8, 1}, func(c *Candidate) bool { return !c.heading.has(mPurpose) && saysLogin(c.intro) }},
		{"intro-says-sign-up", priors{-0.7, -1, -1}, func(c *Candidate) bool { return !c.heading.has(mPurpose) && saysSignUp(c.intro) }},
		{"intro-says-recover", priors{0, -1, -2.5}, func(c *Candidate) bool { return c.intro.has(mRecover) || c.intro.has(mSend) && c.intro.has(mPassword) }},
		{"speaks-of-newsletter", priors{-0.3, -0.3, -3}, func(c *Candidate) bool {
			if c.heading.has(mLogin) {
				return (c.heading | c.markup | c.action).has(mSubscribe) // the small print of a login may speak of offers
			}
			return (c.heading | c.intro | c.prose | c.markup | c.action | c.wrapper).has(mSubscribe)
		}},
		{"form-named-login", priors{1.5, 1.5, 1.5}, func(c *Candidate) bool { return saysLogin(c.markup) }},
		{"form-named-sign-up", priors{-1.5, -1.5, -1.5}, func(c *Candidate) bool { return saysSignUp(c.markup) }},
		{"form-named-other", priors{-1.5, -2, -3}, func(c *Candidate) bool { return (c.markup | c.action).has(mRecover | mChange | mSettings | mMessage) }},
		{"posts-to-login", priors{1.5, 1.5, 1.5}, func(c *Candidate) bool { return saysLogin(c.action) }},
		{"posts-to-sign-up", priors{-1.5, -1.5, -1.5}, func(c *Candidate) bool { return saysSignUp(c.action) }},
		{"wrapper-named-login", priors{0.7, 0.7, 0.7}, func(c *Candidate) bool { return saysLogin(c.wrapper) }},
		{"wrapper-named-sign-up", priors{-0.7, -0.7, -0.7}, func(c *Candidate) bool { return saysSignUp(c.wrapper) }},
		{"wrapper-named-recover", priors{-0.5, -1, -2}, func(c *Candidate) bool { return c.wrapper.has(mRecover | mChange) }},
		{"hidden-input-says-login", priors{0.4, 0.4, 0.4}, func(c *Candidate) bool { return saysLogin(c.hidden) }},
		{"links-to-recovery", priors{2, 2, 1.5}, func(c *Candidate) bool { return (c.links | c.targets).has(mRecover) }},
		{"links-to-sign-up", priors{1, 0.5, 1.5}, func(c *Candidate) bool { return saysSignUp(c.links) || (c.prose | c.links).has(mStranger) }},
		{"links-to-login", priors{-1, -1, -1.5}, func(c *Candidate) bool { return saysLogin(c.links) }},
		{"asks-if-already-member", priors{-1, -1, -1.5}, func(c *Candidate) bool { return (c.prose | c.links).has(mMember) }},
		{"mentions-terms", priors{-0.8, -0.8, -0.5}, func(c *Candidate) bool { return c.prose.has(mTerms) }},
	}
}

func pageSignals() []signal {
	return []signal{
		{"title-says-login", priors{0.7, 1, 2}, func(c *Candidate) bool { return saysLogin(c.page.title | c.page.address) }},
		{"title-says-sign-up", priors{-0.7, -1, -1.5}, func(c *Candidate) bool { return saysSignUp(c.page.title | c.page.address) }},
		{"title-says-other", priors{-0.5, -1, -2}, func(c *Candidate) bool { return (c.page.title | c.page.address).has(mRecover | mChange | mSettings) }},
		{"page-offers-sign-out", priors{-2, -2, -2}, func(c *Candidate) bool { return c.page.signedIn }},
		{"not-on-show", priors{-0.1, -1.5, -1.5}, func(c *Candidate) bool { return !c.visible }},
		{"only-field-and-next", priors{0, 0, 1}, func(c *Candidate) bool { return (!c.live || !c.bare) && c.sole && c.button().only(mNext, mPurpose) }},
		// A saved fragment is bare because it was cut out, so only a live page counts.
		{"alone-on-a-live-page", priors{0, 1.5, 3.2}, func(c *Candidate) bool { return c.live && c.bare && c.visible }},
	}
}

// looksLikeAddress reports whether a text is one e-mail address.
func looksLikeAddress(text string) bool {
	text = strings.TrimSpace(text)
	return strings.IndexByte(text, '@') > 0 && !strings.Contains(text, " ")
}
