package signs

import (
	_ "embed"
	"sync"

	"keyusher/dom"
)

//go:embed words/mail.txt
var mailWords string

// The lists in words/mail.txt.
const (
	mailReset = 1 << iota
	mailSignIn
	mailProceed
	mailInbox
	mailPhone
	mailSend
	mailAgain
	mailElsewhere
)

var mailLexicon = sync.OnceValue(func() lexicon { return compile(mailWords, "reset signIn proceed inbox phone send again elsewhere") })

// Wording is what a sentence, a caption or an address in a site's email speaks of.
type Wording struct {
	Code      bool // a one-time code, and not an error's or a voucher's
	OtherCode bool
	Link      bool
	Mailbox   bool
	SignIn    bool
	Proceeds  bool // signing in, or confirming anything
	Reset     bool // recovering the account, or changing its password
	Elsewhere bool // something else that a link may do, such as locking the account
	// Doubt marks a condition or a denial, as in "if this was not you".
	Doubt bool
}

// WordingOf reads one sentence or caption.
func WordingOf(text string) Wording {
	ideas, mail := ideasIn(text), mailLexicon().phrases.Match(text)
	return Wording{
		Code: ideas.has(code), OtherCode: ideas.has(otherCode), Link: ideas.has(link),
		Mailbox:   ideas.has(email) || mail&mailInbox != 0,
		SignIn:    ideas.has(login) || mail&mailSignIn != 0,
		Proceeds:  ideas.has(login) || mail&(mailSignIn|mailProceed) != 0,
		Reset:     mail&mailReset != 0 || ideas.has(password) && ideas.has(change),
		Elsewhere: mail&mailElsewhere != 0 || ideas.has(email) && ideas.has(change),
		Doubt:     ideas.has(unreal | negation | aside),
	}
}

// MailRequest finds the control that has the site send a code or a sign-in link, for
// the first time, and not to a phone if an email is wanted or the other way round.
func MailRequest(page *dom.Page, byText bool) *dom.Node {
	return findCommand(page, func(_ *dom.Node, caption string) bool {
		says, mail := WordingOf(caption), mailLexicon().phrases.Match(caption)
		toPhone := !says.Mailbox && (mail&mailPhone != 0 || ideasIn(caption).has(texted))
		if byText && says.Mailbox || !byText && toPhone {
			return false
		}
		asks := mail&mailSend != 0 || says.SignIn && says.Link || says.Mailbox
		return (says.Code || says.Link) && asks && mail&mailAgain == 0 && !says.Reset && !says.OtherCode && !says.Doubt && !says.Elsewhere
	})
}

// SignInButton finds the button that carries a login on from the page of an emailed link.
func SignInButton(page *dom.Page) *dom.Node {
	return findCommand(page, func(n *dom.Node, caption string) bool {
		says := WordingOf(caption)
		return n.IsButton() && says.Proceeds && !says.Reset && !says.Doubt && !says.Elsewhere
	})
}

func findCommand(page *dom.Page, wanted func(n *dom.Node, caption string) bool) *dom.Node {
	for n := range page.Root.All() {
		if n.Tag != "a" && !n.IsButton() || !n.Visible() || n.Is(dom.Disabled) {
			continue
		}
		if caption := n.Caption(maxCaption); countWords(caption) <= 2*maxCommand && wanted(n, caption) {
			return n
		}
	}
	return nil
}
