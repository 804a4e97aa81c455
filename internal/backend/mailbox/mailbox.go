// Package mailbox finds the code or the sign-in link that a site sent for one
// login, in an IMAP mailbox or among texted messages. It changes no message,
// and none of its errors quotes one.
package mailbox

import (
	"context"
	"fmt"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/origin"
	"keyusher/secret"
)

// How often a Watch looks for a message: at first, and at the least.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = time.Second
)

// Box is one place where messages arrive.
type Box struct {
	name string
	// place is the same for every Box of one folder, on any worker.
	place   string
	wait    time.Duration
	overdue *Overdue
	// unaddressed is set for texts, which name no recipient, and no sender for sure.
	unaddressed bool
	newFeed     func() feed
}

// feed is one login's reading of a Box.
type feed interface {
	// skip passes over all that has arrived so far.
	skip(ctx context.Context) error
	// next returns what has arrived since the last call, oldest first. A message
	// that the filter turns away is not opened.
	next(ctx context.Context, f filter) ([]message, error)
	close()
}

// message is a site's message, or why it was passed over.
type message struct {
	subject string
	// bodies are its alternatives, such as plain text and HTML.
	bodies []body
	passed *reason
}

// reason is why a message was passed over, with what the owner can do about it.
type reason struct {
	// nearness ranks reasons: the message that came closest to being taken is reported.
	nearness   int
	cause, fix string
}

const byHand = "the owner reads the message, and gives its code with `keyusher code` or takes over in the console"

var (
	nothingCame    = &reason{0, "no message arrived", "check that the site sends to this mailbox and folder; or " + byHand}
	otherSender    = &reason{1, "the new messages are from other senders", "the owner names the site's sender with `keyusher vault edit NAME --mail-from`"}
	otherRecipient = &reason{2, "the site's message is addressed to someone else", "the owner names the account's address with `keyusher vault edit NAME --mail-to`"}
	nothingInIt    = &reason{3, "the site's message holds no code or sign-in link of the kind that the page waits for", byHand}
	severalCodes   = &reason{4, "the site's message holds several things that could be the code", byHand}
	foreignLink    = &reason{4, "the sign-in link is not on an approved origin", "if the origin is the site's own, the owner approves it with `keyusher vault edit NAME --origin`"}
	resetsPassword = &reason{5, "the site's message is for resetting the password, and is never used", "the owner sets the entry's URL to the login page"}
	forged         = &reason{6, "a message in the site's name failed the mail server's sender check", "the owner looks at that message, which may be forged"}
)

// Watch is one session's use of a Box. Its methods are called in turn.
type Watch struct {
	box    *Box
	filter filter
	lock   Lock

	// The rest is set from Expect to Done.
	endTurn func()
	feed    feed
	// owed says that the login waited for a message, and has not had it.
	owed bool
	// contested says that another account's overdue message could pass for this one's.
	contested bool
	// trouble is why the feed could not be read before the form went.
	trouble error
}

// Watch does no I/O. Sites are the origins that the login may go through.
func (b *Box) Watch(route Route, sites origin.Set, lock Lock) *Watch {
	w := &Watch{box: b, filter: newFilter(route, sites), lock: lock}
	w.filter.unaddressed = b.unaddressed
	return w
}

// Expect is called before each form that may make the site send a message. It
// waits for any login whose mail could pass for this one's, and then draws the
// line after which a message counts. A mailbox that is away does not stop a
// login that turns out to need none, so Code and Link report that.
func (w *Watch) Expect(ctx context.Context, username secret.Value) (err error) {
	if w.endTurn == nil {
		w.filter.account = strings.ToLower(strings.TrimSpace(username.Reveal()))
		if w.endTurn, err = takeTurn(ctx, w.lock, w.box.turnKeys(w.filter)); err != nil {
			return err
		}
		w.feed = w.box.newFeed()
		w.owed, w.contested, w.trouble = false, w.box.overdue.mayPassFor(w.box.place, w.filter), nil
	}
	if w.trouble == nil {
		w.trouble = w.feed.skip(ctx)
	}
	return ctx.Err()
}

// Texted reports whether the messages are a phone's.
func (w *Watch) Texted() bool { return w.box.unaddressed }

// Code waits for a message with a code.
func (w *Watch) Code(ctx context.Context) (secret.Value, error) { return w.await(ctx, message.code) }

// Link waits for a message with a sign-in link on one of the origins.
func (w *Watch) Link(ctx context.Context, on origin.Set) (secret.Value, error) {
	return w.await(ctx, func(m message) (string, *reason) { return m.link(on) })
}

func (w *Watch) await(ctx context.Context, find func(message) (string, *reason)) (secret.Value, error) {
	if w.endTurn == nil {
		return secret.Value{}, w.failure("this login sent no form, so no message is known to be its own", byHand)
	}
	if w.trouble != nil {
		return secret.Value{}, w.trouble
	}
	w.owed = true
	why, giveUp := nothingCame, time.After(w.box.wait)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		messages, err := w.feed.next(ctx, w.filter)
		if err != nil {
			return secret.Value{}, err
		}
		found, passed := newest(messages, find)
		if w.owed = found == ""; found != "" && w.contested {
			return secret.Value{}, w.failure("a message for another account at this site is overdue, and this one could be it",
				"try again in five minutes; with `keyusher vault edit NAME --mail-to` on each entry, their mail is told apart")
		}
		if found != "" {
			return secret.New(found), nil
		}
		why = nearer(why, passed)
		select {
		case <-time.After(pause):
		case <-giveUp:
			return secret.Value{}, w.failure(fmt.Sprintf("after %s, %s", w.box.wait, why.cause), why.fix)
		case <-ctx.Done():
			return secret.Value{}, ctx.Err()
		}
	}
}

// newest prefers the last message, since a site's new code ends its old ones.
func newest(messages []message, find func(message) (string, *reason)) (found string, why *reason) {
	for _, m := range messages {
		value, passed := "", m.passed
		if passed == nil {
			value, passed = find(m)
		}
		if why = nearer(why, passed); passed == nil {
			found = value
		}
	}
	return found, why
}

func nearer(a, b *reason) *reason {
	if a == nil || b != nil && b.nearness > a.nearness {
		return b
	}
	return a
}

func (w *Watch) failure(cause, fix string) error {
	return fault.New("needs_human", fmt.Sprintf("mailbox %q: %s", w.box.name, cause), fix)
}

// Done ends the login's turn. Expect may begin another.
func (w *Watch) Done() {
	if w.endTurn == nil {
		return
	}
	if w.owed {
		w.box.overdue.add(w.box.place, w.filter)
	}
	w.feed.close()
	w.endTurn()
	w.endTurn = nil
}
