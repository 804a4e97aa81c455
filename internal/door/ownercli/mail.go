package ownercli

import (
	"cmp"
	"slices"

	"keyusher/internal/backend/mailbox"
)

// MailFlags say where a login's codes and sign-in links arrive.
type MailFlags struct {
	Mailbox  string   `placeholder:"NAME" help:"Take emailed or texted codes and sign-in links from this mailbox of the worker's settings."`
	MailFrom []string `placeholder:"SENDER" help:"Also take them from this address or domain, beside the site's own. Repeatable."`
	MailTo   string   `placeholder:"ADDRESS" help:"The address that the site writes to, if that is not the username."`
}

// Over returns a route as the flags change it.
func (f MailFlags) Over(old mailbox.Route) mailbox.Route {
	from := slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.From, f.MailFrom))))
	return mailbox.Route{Box: cmp.Or(f.Mailbox, old.Box), From: from, To: cmp.Or(f.MailTo, old.To)}
}
