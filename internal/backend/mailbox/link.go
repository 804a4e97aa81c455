package mailbox

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/signs"
)

// ticket matches the part of an address that could stand for a login.
var ticket = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9A-Za-z_-]{16,}`) })

// link returns the message's first link that signs in, on one of the origins.
func (m message) link(on origin.Set) (found string, why *reason) {
	subject := signs.WordingOf(m.subject)
	if subject.Reset {
		return "", resetsPassword
	}
	// The agent can have a site mail other things to confirm, such as a new address.
	if why = nothingInIt; subject.Elsewhere {
		return "", why
	}
	for _, b := range m.bodies {
		address, passed := b.link(on, subject)
		// The other body may show the same link with fewer words.
		if passed == resetsPassword {
			return "", passed
		}
		found, why = cmp.Or(found, address), nearer(why, passed)
	}
	if found == "" {
		return "", why
	}
	return found, nil
}

// link takes no link below a word of resetting, even in a warning.
func (b body) link(on origin.Set, subject signs.Wording) (string, *reason) {
	resetting, aboutSigningIn, why := false, subject.SignIn, nothingInIt
	for i, p := range b {
		resetting, aboutSigningIn = resetting || p.says.Reset, aboutSigningIn || p.says.SignIn
		named, hasTicket := readAddress(p.address)
		switch {
		case !hasTicket:
		case resetting || named.Reset || b.explainedAsReset(i):
			if why == nothingInIt {
				why = resetsPassword
			}
			return "", why
		case !aboutSigningIn && !named.SignIn, !b.signsIn(i, named, subject):
		case on.Has(origin.Of(p.address)):
			return p.address, nil
		default:
			why = foreignLink
		}
	}
	return "", why
}

// readAddress reads the words of an address, apart from its host and its ticket.
func readAddress(address string) (says signs.Wording, hasTicket bool) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil {
		return says, false
	}
	query, _ := url.QueryUnescape(u.RawQuery)
	words := ticket().ReplaceAllStringFunc(u.Path+" "+query+" "+u.Fragment, func(part string) string {
		if part == strings.ToLower(part) && !strings.ContainsAny(part, "0123456789") {
			return part // such as reset_password_token
		}
		hasTicket = true
		return " "
	})
	return signs.WordingOf(dom.FoldName(words)), hasTicket
}

// explainedAsReset reports whether the sentence below a link says that it resets the password.
func (b body) explainedAsReset(i int) bool {
	return i+1 < len(b) && !b[i+1].isLink() && b[i+1].says.Reset && !b[i+1].says.Doubt
}

// signsIn weighs a link's caption, its address and the sentence that leads to it.
func (b body) signsIn(i int, named, subject signs.Wording) bool {
	caption, lead := b[i].says, signs.Wording{}
	if i > 0 && !b[i-1].isLink() {
		lead = b[i-1].says
	}
	switch {
	case caption.Elsewhere || caption.Doubt || named.Elsewhere:
		return false
	case caption.SignIn:
		return true
	case lead.Elsewhere:
		return false
	case caption.Proceeds:
		return true
	case named.Proceeds:
		return !lead.Doubt || lead.Link
	}
	return !lead.Doubt && (lead.Proceeds || subject.SignIn && (subject.Link || lead.Link))
}
