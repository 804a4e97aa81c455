package login

import (
	"net/url"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// What a page is like, whatever the login has done.

// small reports whether the page has room for one purpose alone.
func (p *Page) small() bool { return p.signs.Words <= 80 }

// mayBeInterim reports whether a page has a few words and nothing to act on,
// as one has that a timer will replace.
func (p *Page) mayBeInterim() bool {
	const mostWords = 25
	return p.signs.Words <= mostWords && p.controls() == 0
}

// Furnished reports whether a page has a menu and content, as an interim page or an empty shell has not.
func (p *Page) Furnished() bool {
	const leastWords = 40
	return p.signs.Words >= leastWords && p.hasMenu()
}

func (p *Page) hasMenu() bool {
	const leastControls = 6
	return p.controls() >= leastControls
}

// linksTo reports whether a visible link leads to an address, whatever its query.
func (p *Page) linksTo(address string) bool {
	base, err := url.Parse(p.Root.Document.URL)
	if err != nil {
		return false
	}
	for n := range p.Root.All() {
		if n.Tag != "a" || !n.Visible() {
			continue
		}
		if to, err := base.Parse(n.Attr("href")); err == nil && withoutQuery(to.String()) == address {
			return true
		}
	}
	return false
}

func withoutQuery(address string) string {
	if i := strings.IndexAny(address, "?#"); i >= 0 {
		return address[:i]
	}
	return address
}

// controls counts what can be acted on.
func (p *Page) controls() (count int) {
	for n := range p.Root.All() {
		if n.Ref != 0 {
			count++
		}
	}
	return count
}

// offersSignIn reports whether a visible control plainly invites the visitor to sign in.
func (p *Page) offersSignIn() bool {
	return slices.ContainsFunc(p.found.Entrances, func(e formdetect.Entrance) bool { return e.Plain })
}

func (p *Page) asksNewPassword() bool {
	return slices.ContainsFunc(p.found.Forms, func(f formdetect.Form) bool {
		return f.Visible && f.Kind != formdetect.SignUp && f.Field(formdetect.RoleNewPassword) != nil
	})
}

func (p *Page) asksForCode() bool {
	m, asks := p.signs.Find(signs.AppCode, signs.SentCode)
	return asks && m.Prominent
}

func (p *Page) hasCaptcha(form *formdetect.Form) bool {
	return p.signs.Captcha != nil || form.Field(formdetect.RoleCaptcha) != nil
}

// identity names a control or field in a way that lasts through a reload.
func identity(n *dom.Node) string {
	return n.Owner().Origin.String() + "\n" + n.Tag + "\n" + n.Attr("name") + "\n" + n.VisibleText(80) + "\n" + n.Attr("aria-label")
}
