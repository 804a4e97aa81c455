// Package signs reads what a page says about a login: messages, a way to sign
// out, a challenge, an interruption. It goes by structure and wording in many
// languages, never by a site's or a product's name, and it decides nothing:
// the executor weighs the signs.
//
// Everything in Signs is raw page text. It leaves the process only through scrub.
package signs

import "keyusher/dom"

// Signs is what one page says. A node is nil when the page has none.
type Signs struct {
	// Messages are the short visible texts that report something, in order.
	Messages []Message
	// Notices are the announced texts whose words mean nothing to us.
	Notices []Message
	// SignOut is a control that signs out, also one that is hidden in a menu.
	SignOut *dom.Node
	// Account is weaker evidence: an account menu, or a greeting.
	Account *dom.Node
	// Captcha is a visible challenge that a person must solve.
	Captcha *dom.Node
	// Busy marks an interim page, or one with nearly no content.
	Busy bool
	// Bare says that having nearly no content is the only reason for Busy.
	Bare bool
	// Content says that a small page has text of its own, which has nothing to
	// do with signing in.
	Content bool
	// Unreadable marks a small page with few ways on, in a language with no word list.
	Unreadable bool
	// Question says how much a small page looks like one more step of a login.
	Question Question
	// Onward is the one control of an interim page that only leads on.
	Onward *dom.Node
	// Dismiss closes a consent banner or a promotion, by refusing if it can.
	Dismiss *dom.Node
	// Grant is the allow button of a single sign-on consent page.
	Grant *dom.Node
	// Skip passes an interruption after a login without changing the account.
	Skip *dom.Node
	// UseCode switches a second-factor page to an authenticator's code.
	UseCode *dom.Node
	// UsePasskey starts a login with a passkey.
	UsePasskey *dom.Node
	// Words counts the visible words.
	Words int
}

// Message is a short visible text that reports something.
type Message struct {
	Node *dom.Node // the element that holds the text
	Text string    // whole, with white space collapsed
	Kind Kind
	// Prominent says that the page draws attention to the text: it is an alert
	// by role, class or colour, or a heading, or the title, or all that the
	// page has to say.
	Prominent bool
	// Beside says that the text is a banner on, or a later part of, a page that
	// has Content.
	Beside bool
	// Subject says that the text heads a page which has little else but its menus.
	Subject bool
}

// Find returns the first message of any of the kinds, prominent ones first.
func (s Signs) Find(kinds ...Kind) (found Message, ok bool) {
	for _, message := range s.Messages {
		for _, kind := range kinds {
			if message.Kind == kind && (!ok || message.Prominent && !found.Prominent) {
				found, ok = message, true
			}
		}
	}
	return found, ok
}
