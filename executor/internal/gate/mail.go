package gate

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// Mail is one session's use of the mailbox in which the site's codes and links arrive.
type Mail interface {
	// Expect comes before each step for which the site may send a message.
	// Only one that arrives after it counts.
	Expect(ctx context.Context, username secret.Value) error
	// Code and Link wait for the message.
	Code(ctx context.Context) (secret.Value, error)
	Link(ctx context.Context, on origin.Set) (secret.Value, error)
	// Texted reports whether the messages come to a phone.
	Texted() bool
	// Done lets other logins have the mailbox.
	Done()
}

// ExpectMail says that the login is about to do something for which the site may send a message.
func (g *Gate) ExpectMail(ctx context.Context) error {
	if g.job.Mail == nil {
		return nil
	}
	c, err := g.secrets(ctx)
	if err != nil {
		return err
	}
	g.job.OffClock(func() { err = g.job.Mail.Expect(ctx, c.Username) })
	g.browser.Update(func() { g.mail.Expected, g.mail.Failure = err == nil, nil })
	return err
}

// ReadCode waits for an emailed or texted code, which then waits for its field as a person's would.
func (g *Gate) ReadCode(ctx context.Context) error {
	if code := g.awaitMail(ctx, g.job.Mail.Code); !code.Empty() {
		g.SupplyCode(code)
		g.codeWasMailed = true
	}
	return ctx.Err()
}

// OpenLink waits for an emailed sign-in link, and reports whether it is loading.
func (g *Gate) OpenLink(ctx context.Context) (opened bool, err error) {
	on := chrome.Locked(g.browser, func() origin.Set { return slices.Concat(g.permit.approved, g.permit.filledAt) })
	link := g.awaitMail(ctx, func(ctx context.Context) (secret.Value, error) { return g.job.Mail.Link(ctx, on) })
	if link.Empty() {
		return false, ctx.Err()
	}
	address, err := g.release(request{label: scrub.Token, value: link, to: origin.Of(link.Reveal())})
	if err != nil {
		return false, err
	}
	for _, ticket := range ticketsIn(address) {
		g.scrubber.Add(scrub.Code, secret.New(ticket))
	}
	g.browser.Navigate(address)
	return true, nil
}

// ticketsIn returns each part of an address that is no plain word.
func ticketsIn(address string) (tickets []string) {
	const leastTicket = 6
	parts := strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune("/?&=#;", r) })
	for _, part := range parts[min(2, len(parts)):] { // after the scheme and the host
		if plain, err := url.PathUnescape(part); err == nil {
			part = plain
		}
		if len(part) >= leastTicket && (strings.ContainsFunc(part, unicode.IsDigit) || tokenLike(part) || len(part) > 2*leastTicket && part != strings.ToLower(part)) {
			tickets = append(tickets, part)
		}
	}
	return tickets
}

func (g *Gate) awaitMail(ctx context.Context, await func(context.Context) (secret.Value, error)) (value secret.Value) {
	var err error
	g.job.OffClock(func() { value, err = await(ctx) })
	g.browser.Update(func() {
		if g.mail.Expected = false; err != nil {
			g.mail.Failure = fault.From(err)
		}
	})
	return value
}

// endMail drops a mailed code that found no field, since no person has vouched for the pages to come.
func (g *Gate) endMail() {
	if g.job.Mail == nil {
		return
	}
	g.job.Mail.Done()
	g.browser.Update(func() {
		if g.mail.Expected, g.mail.Failure = false, nil; g.codeWasMailed {
			g.personsCode = secret.Value{}
		}
	})
	g.codeWasMailed = false
}
