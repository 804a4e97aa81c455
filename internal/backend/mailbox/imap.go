package mailbox

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"keyusher/fault"
	"keyusher/secret"
)

// Bounds on what is fetched. A site's message for a login is a few kilobytes.
const (
	maxHeader  = 64 << 10
	maxMessage = 512 << 10
	maxAtOnce  = 200
)

// Account is a folder on an IMAP server, which is reached over TLS alone.
type Account struct {
	Address, Username, Folder string
	TLS                       *tls.Config
	// Secret returns the password, or with OAuth an access token.
	Secret func(context.Context) (secret.Value, error)
	OAuth  bool
	// Timeout bounds each exchange with the server.
	Timeout time.Duration
}

// NewIMAP does no I/O.
func NewIMAP(name string, account Account, wait time.Duration, overdue *Overdue) *Box {
	place := strings.ToLower(account.Address + " " + account.Username + " " + account.Folder)
	return &Box{name: name, place: place, wait: wait, overdue: overdue, newFeed: func() feed { return &imapFeed{name: name, Account: account} }}
}

// imapFeed tells new messages by their UIDs, which the server gives in order of
// arrival. So no clock counts, and no date that a sender wrote.
type imapFeed struct {
	name string
	Account
	client      *imapclient.Client
	selected    *imap.SelectData
	uidValidity uint32
	unread      imap.UID
}

func (f *imapFeed) skip(ctx context.Context) error {
	return f.exchange(ctx, func() error {
		f.uidValidity, f.unread = f.selected.UIDValidity, f.selected.UIDNext
		if f.unread == 0 {
			return f.trouble("backend_failed", "the server does not say which message comes next", "use a server that sends UIDNEXT")
		}
		return nil
	})
}

func (f *imapFeed) next(ctx context.Context, wanted filter) (messages []message, err error) {
	err = f.exchange(ctx, func() error {
		if f.selected.UIDValidity != f.uidValidity {
			return f.trouble("backend_failed", "the folder was replaced during the login", "log in again")
		}
		end := min(f.selected.UIDNext, f.unread+maxAtOnce)
		if end <= f.unread {
			return nil
		}
		if messages, err = f.read(imap.UIDSet{{Start: f.unread, Stop: end - 1}}, wanted); err == nil {
			f.unread = end
		}
		return err
	})
	return messages, err
}

func (f *imapFeed) read(uids imap.UIDSet, wanted filter) (messages []message, err error) {
	headers, err := f.fetch(uids, imap.PartSpecifierHeader, maxHeader)
	if err != nil {
		return nil, err
	}
	for _, header := range headers {
		if passed := wanted.judge(header.BodySection[0].Bytes); passed != nil {
			messages = append(messages, message{passed: passed})
			continue
		}
		whole, err := f.fetch(imap.UIDSetNum(header.UID), imap.PartSpecifierNone, maxMessage)
		if err != nil {
			return nil, err
		}
		for _, m := range whole {
			messages = append(messages, readEmail(m.BodySection[0].Bytes))
		}
	}
	return messages, nil
}

// fetch returns the messages that still exist, each with the one section.
func (f *imapFeed) fetch(uids imap.UIDSet, part imap.PartSpecifier, limit int64) (found []*imapclient.FetchMessageBuffer, err error) {
	section := &imap.FetchItemBodySection{Specifier: part, Peek: true, Partial: &imap.SectionPartial{Size: limit}}
	answers, err := f.client.Fetch(uids, &imap.FetchOptions{UID: true, BodySection: []*imap.FetchItemBodySection{section}}).Collect()
	for _, answer := range answers {
		if len(answer.BodySection) == 1 {
			found = append(found, answer)
		}
	}
	return found, err
}

// exchange runs work on the folder as it is now. A connection that has dropped
// since the last exchange is made again.
func (f *imapFeed) exchange(ctx context.Context, work func() error) error {
	bounded, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	reused := f.client != nil
	err := f.try(bounded, work)
	if err != nil && reused && bounded.Err() == nil {
		err = f.try(bounded, work)
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return f.trouble("backend_slow", fmt.Sprintf("no answer within %s", f.Timeout), "check the server, or raise the mailbox's timeout")
	case untrusted:
		return f.trouble("backend_unreachable", "its certificate is not trusted, or not for its address", "set its ca_file to the authority that signed it")
	case isNetwork:
		return f.trouble("backend_unreachable", network.Error(), "start the server, or correct its address")
	}
	return f.trouble("backend_unreachable", "the connection broke, or the server does not speak IMAP over TLS there", "check its address; the usual port is 993")
}

func (f *imapFeed) try(ctx context.Context, work func() error) (err error) {
	fresh := f.client == nil
	if fresh {
		conn, err := (&tls.Dialer{Config: f.TLS}).DialContext(ctx, "tcp", f.Address)
		if err != nil {
			return err
		}
		f.client = imapclient.New(conn, nil)
	}
	client := f.client
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	if fresh {
		if err := f.signIn(ctx); err != nil {
			return err
		}
	}
	// Every server answers this with the folder's present state, which not all do for NOOP or IDLE.
	if f.selected, err = client.Select(f.Folder, &imap.SelectOptions{ReadOnly: true}).Wait(); saidNo(err) {
		return f.trouble("backend_failed", fmt.Sprintf("the folder %s cannot be opened", f.Folder), "correct its folder setting")
	} else if err != nil {
		return err
	}
	return work()
}

func (f *imapFeed) signIn(ctx context.Context) error {
	key, err := f.Secret(ctx)
	if err != nil {
		return err
	}
	if f.OAuth {
		err = f.client.Authenticate(xoauth2{f.Username, key})
	} else {
		err = f.client.Login(f.Username, key.Reveal()).Wait()
	}
	if saidNo(err) {
		return f.trouble("backend_denied", "the server refused the mailbox's own login",
			"correct its username and its password or token; large providers want an app password or XOAUTH2")
	}
	return err
}

func saidNo(err error) bool {
	_, answered := errors.AsType[*imap.Error](err)
	return answered
}

func (f *imapFeed) trouble(code, cause, fix string) error {
	return fault.New(code, fmt.Sprintf("mailbox %q: %s", f.name, cause), fix)
}

func (f *imapFeed) close() {
	if f.client != nil {
		_ = f.client.Close()
		f.client = nil
	}
}

// xoauth2 is the SASL mechanism of Gmail and Microsoft 365, which the library lacks.
type xoauth2 struct {
	username string
	token    secret.Value
}

func (x xoauth2) Start() (mechanism string, response []byte, err error) {
	return "XOAUTH2", fmt.Appendf(nil, "user=%s\x01auth=Bearer %s\x01\x01", x.username, x.token.Reveal()), nil
}

// Next answers the server's account of a failure, after which it says no.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }
