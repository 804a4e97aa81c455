package mailbox

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"keyusher/fault"
	"keyusher/origin"
)

// Route says where a login's codes and links arrive. The zero Route has none.
type Route struct {
	// Box names a mailbox, or a command for texts, in the worker's settings.
	Box string `json:"mailbox,omitempty"`
	// From lists senders beside the site's own domain: addresses, domains, or
	// for texts a name or number.
	From []string `json:"mail_from,omitempty"`
	// To is the account's address at the site, where the username is not.
	To string `json:"mail_to,omitempty"`
}

// Validate refuses a Route that could match no message.
func (r Route) Validate() error {
	malformed := func(text string) bool {
		return strings.Trim(text, "@. ") == "" || strings.ContainsAny(text, "<>,;*/") || strings.ContainsFunc(text, unicode.IsControl)
	}
	switch {
	case r.Box == "" && (len(r.From) > 0 || r.To != ""):
		return badRoute("a sender or recipient is named, but no mailbox", "name one of the worker's mailboxes too")
	case slices.ContainsFunc(r.From, malformed):
		return badRoute("a sender is not one plain address or domain", "write it like codes@example.com or example.com, once for each sender")
	case r.To != "" && (malformed(r.To) || !isAddress(r.To)):
		return badRoute("the recipient is not one plain address", "write it like me+crm@example.com")
	}
	return nil
}

func badRoute(cause, fix string) error { return fault.New("usage", cause, fix) }

func isAddress(text string) bool {
	local, domain, _ := strings.Cut(text, "@")
	return local != "" && domain != ""
}

// filter tells one login's messages from the rest. All of it is in lower case.
type filter struct {
	// sites are the domains of the login's origins, and named the owner's senders.
	sites, named []string
	to, account  string
	unaddressed  bool
}

func newFilter(route Route, sites origin.Set) filter {
	f := filter{to: strings.ToLower(strings.TrimSpace(route.To))}
	for _, site := range sites {
		f.sites = append(f.sites, cmp.Or(site.Site(), site.Host()))
	}
	for _, sender := range route.From {
		f.named = append(f.named, strings.TrimPrefix(strings.ToLower(strings.TrimSpace(sender)), "@"))
	}
	return f
}

func (f filter) senders() []string { return slices.Concat(f.sites, f.named) }

// recipient returns the address that the site writes to, or "" if it is unknown.
func (f filter) recipient() string {
	switch {
	case f.unaddressed:
		return ""
	case f.to == "" && isAddress(f.account):
		return f.account
	}
	return f.to
}

// covers reports whether a sender, which is an address or a domain, takes in another.
func covers(sender, other string) bool {
	domain := domainOf(other)
	return sender == other || !isAddress(sender) && (domain == sender || strings.HasSuffix(domain, "."+sender))
}

func domainOf(address string) string { return address[strings.LastIndexByte(address, '@')+1:] }

func (f filter) takesFrom(address string) bool {
	return slices.ContainsFunc(f.senders(), func(sender string) bool { return covers(sender, address) })
}
