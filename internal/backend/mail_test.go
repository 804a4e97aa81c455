//go:build services

package backend_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/internal/store/ledger"
	"keyusher/origin"
	"keyusher/secret"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

const briefly = backend.Timeout(300 * time.Millisecond)

var crm = origin.Set{origin.Of("https://app.crm.example")}

var ledgers sync.Map

// turnsOf returns the lock of a test's own ledger.
func turnsOf(t *testing.T) mailbox.Lock {
	own, _ := ledgers.LoadOrStore(t, ledger.New(ledger.InMemory()))
	return own.(*ledger.Ledger).MailTurn
}

func openMailboxes(t *testing.T, configs map[string]backend.MailboxConfig) *backend.Registry {
	return open(t, backend.Config{Mailbox: configs})
}

// expecting returns the watch of a login that is about to send its form.
func expecting(t *testing.T, registry *backend.Registry, box, username string) *mailbox.Watch {
	t.Helper()
	watch := must(registry.Mail(mailbox.Route{Box: box}, crm, turnsOf(t)))
	rig.Check(t, watch.Expect(t.Context(), secret.New(username)))
	t.Cleanup(watch.Done)
	return watch
}

// expectSent wants a code, or after "!" an error with those words and no code.
func expectSent(t *testing.T, watch *mailbox.Watch, want string) {
	t.Helper()
	got, err := watch.Code(t.Context())
	if cause, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "4711") {
			t.Errorf("got %q, %v; want an error with %q", got.Reveal(), err, cause)
		}
	} else if err != nil || got.Reveal() != want {
		t.Errorf("got %q, %v; want %s", got.Reveal(), err, want)
	}
}

func TestRealMailbox(t *testing.T) {
	t.Parallel()
	server := apps.StartDovecot(t)
	send := func(t *testing.T, from, to, code string, headers ...string) {
		t.Helper()
		rig.Check(t, server.Deliver(fmt.Sprintf("%sFrom: %s\nTo: %s\nDate: Fri, 1 Jan 2100 00:00:00 +0000\nSubject: Sign in\n\nYour code is %s.\n",
			strings.Join(headers, ""), from, to, code)))
	}
	const site, mina, omar = "CRM <codes@mail.crm.example>", "mina@example.test", "omar@example.test"
	cfg := server.Config
	cfg.Wait = briefly
	work := map[string]backend.MailboxConfig{"work": cfg, "again": cfg}

	t.Run("only what comes after the form counts", func(t *testing.T) {
		send(t, site, mina, "471100")
		watch := expecting(t, openMailboxes(t, work), "work", mina)
		expectSent(t, watch, "!no message arrived")
		send(t, "codes@crm.example.net", mina, "471101")
		expectSent(t, watch, "!other senders")
		send(t, site, omar, "471102")
		expectSent(t, watch, "!someone else")
		send(t, site, mina, "471103", "Authentication-Results: mx.example.test; dmarc=fail header.from=crm.example\n")
		expectSent(t, watch, "!sender check")
		send(t, site, mina, "471104")
		send(t, site, mina, "471105")
		expectSent(t, watch, "471105")
		expectSent(t, watch, "!no message arrived")
	})

	t.Run("XOAUTH2", func(t *testing.T) {
		file, command, wrong := cfg, cfg, cfg
		file.PasswordFile, file.TokenFile = "", cfg.PasswordFile
		command.PasswordFile, command.TokenCommand = "", []string{"cat", cfg.PasswordFile}
		wrong.PasswordFile, wrong.TokenFile = "", writeFile(t, "expired")
		registry := openMailboxes(t, map[string]backend.MailboxConfig{"file": file, "command": command, "wrong": wrong})
		for box, want := range map[string]string{"file": "471110", "command": "471110", "wrong": "!refused the mailbox's own login"} {
			watch := expecting(t, registry, box, mina)
			send(t, site, mina, "471110")
			expectSent(t, watch, want)
			watch.Done()
		}
	})

	t.Run("logins to different sites go together", func(t *testing.T) {
		registry := openMailboxes(t, work)
		first := expecting(t, registry, "work", mina)
		second := must(registry.Mail(mailbox.Route{Box: "work"}, origin.Set{origin.Of("https://wiki.example")}, turnsOf(t)))
		defer second.Done()
		rig.Check(t, second.Expect(t.Context(), secret.New(mina)))
		send(t, "codes@wiki.example", mina, "471120")
		send(t, site, mina, "471121")
		expectSent(t, second, "471120")
		expectSent(t, first, "471121")
	})

	t.Run("others take turns, under any name of the mailbox", func(t *testing.T) {
		registry := openMailboxes(t, work)
		first, second := expecting(t, registry, "work", "mina"), must(registry.Mail(mailbox.Route{Box: "again"}, crm, turnsOf(t)))
		defer second.Done()
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(briefly))
		defer cancel()
		if err := second.Expect(ctx, secret.New("omar")); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("the second login did not wait: %v", err)
		}
		send(t, site, cfg.Username, "471130")
		expectSent(t, first, "471130")
		first.Done()
		rig.Check(t, second.Expect(t.Context(), secret.New("omar")))
		expectSent(t, second, "!no message arrived")
		second.Done()

		third := expecting(t, registry, "work", "mina")
		send(t, site, cfg.Username, "471131")
		expectSent(t, third, "!overdue")
	})

	t.Run("in trouble", func(t *testing.T) {
		silent := must(net.Listen("tcp", "127.0.0.1:0"))
		defer func() { _ = silent.Close() }()
		for cause, change := range map[string]func(*backend.MailboxConfig){
			"own login":        func(c *backend.MailboxConfig) { c.PasswordFile = writeFile(t, "wrong") },
			"not trusted":      func(c *backend.MailboxConfig) { c.CAFile = "" },
			"cannot be opened": func(c *backend.MailboxConfig) { c.Folder = "Codes" },
			"no answer within": func(c *backend.MailboxConfig) { c.Address, c.Timeout = silent.Addr().String(), briefly },
		} {
			changed := cfg
			change(&changed)
			watch := expecting(t, openMailboxes(t, map[string]backend.MailboxConfig{"work": changed}), "work", mina)
			expectSent(t, watch, "!"+cause)
			watch.Done()
		}
		server.Stop()
		expectSent(t, expecting(t, openMailboxes(t, work), "work", mina), "!connection refused")
	})
}

func TestTextedCodes(t *testing.T) {
	phone := writeFile(t, "CRM: your code is 471100\n")
	registry := open(t, backend.Config{Texts: map[string]backend.TextsConfig{"phone": {Run: []string{"cat", phone}, Wait: briefly}}})
	watch := expecting(t, registry, "phone", "mina")
	expectSent(t, watch, "!no message arrived")
	for _, text := range [][2]string{
		{"Bank: your code is 471101", "!other senders"},
		{"2027-01-04 13:40 +15550100 CRM: your code is 471 102. It lasts 10 minutes", "471102"},
		{"CRM: your code is 471100", "471100"},
		{"471103", "471103"},
	} {
		run(t, text[0]+"\n", "tee", "-a", phone)
		expectSent(t, watch, text[1])
	}
	run(t, "", "rm", phone)
	expectSent(t, watch, "!cat failed")
}
