package login

import (
	"net/http"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// Whether the site has ended a session while the agent was at work.

// Arrival is how the agent came to a page.
type Arrival struct {
	From       string // the address of the last page inside the site
	Status     int
	Redirected bool // by the server or by a script
	// Refused says that the site has answered a script with HTTP 401.
	Refused bool
}

// SignedOut reports whether a page of the site shows that the session has ended.
// A login form alone does not, since many sites show theirs to anyone who asks.
func (s State) SignedOut(page *dom.Page, by Arrival) bool {
	if by.Status == http.StatusUnauthorized {
		return signs.Read(page).SignOut == nil
	}
	if !by.Redirected && !by.Refused && !hasMaskedField(page) {
		return false // which spares nearly every page a reading
	}
	p := Read(page)
	signOut := p.signs.SignOut != nil && p.signs.SignOut.Visible()
	said, _ := p.signs.Find(signs.Lapsed, signs.SignedOut)
	i := slices.IndexFunc(p.found.Forms, func(f formdetect.Form) bool { return f.Visible && f.Kind.SignsIn() })
	switch {
	case said.Prominent && (by.Refused || !signOut && (i >= 0 || by.Redirected && p.offersSignIn())):
		return true
	case signOut || i < 0:
		return false
	}
	return s.isLoginAgain(&p.found.Forms[i], page.Root.Document.URL, by)
}

// isLoginAgain reports whether the site has put the login's first form in the agent's way.
func (s State) isLoginAgain(form *formdetect.Form, address string, by Arrival) bool {
	unasked := by.Redirected || by.Refused || address == by.From
	switch {
	case s.first == nil:
		return form.Kind == formdetect.Login && unasked
	case form.Kind == formdetect.PasswordOnly && len(s.first.fields) > 1:
		return false // a session that is asked to confirm its password
	}
	atForm := withoutQuery(address) == s.first.address || signs.NamesSignIn(address)
	return s.first.asksAgain(form) && (unasked || !atForm)
}

// ShowsSession reports whether a page offers to sign out.
func ShowsSession(page *dom.Page) bool {
	signOut := signs.Read(page).SignOut
	return signOut != nil && signOut.Visible()
}

func hasMaskedField(page *dom.Page) bool {
	for n := range page.Root.All() {
		if n.Is(dom.Masked) && n.Visible() {
			return true
		}
	}
	return false
}
