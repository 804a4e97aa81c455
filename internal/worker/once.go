package worker

import (
	"context"
	"time"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// OneOff is a job that the owner runs in their own process, with nothing stored.
type OneOff struct {
	URL            string
	Origins, Reach origin.Set
	// Secrets are used for one login. Nil only opens the page.
	Secrets secret.Source
	// Show shapes the view, by the fields that a view's Request has.
	Show api.Request
	// Capture adds the login's steps, its trace and the last page to the Reply.
	Capture bool
	Timeout time.Duration
}

// Once runs the job and ends its browser.
func Once(ctx context.Context, browsers Browsers, job OneOff) api.Reply {
	show, err := showOptions(job.Show)
	if err == nil {
		err = vault.ValidateURL(job.URL)
	}
	if err != nil {
		return api.Failure(err)
	}
	secrets := job.Secrets
	if secrets == nil {
		secrets = backend.Values{}.Secrets()
	}
	browser, err := browsers.Open(ctx, executor.Job{
		URL: job.URL, Origins: job.Origins, Reach: job.Reach, Timeout: job.Timeout,
		Secrets: secrets, Recorder: unrecorded{}, Attempts: ledger.New(ledger.InMemory()).Attempts(ledger.Secret{Name: "the password"}, nil),
	})
	if err != nil {
		return api.Failure(err)
	}
	defer browser.Close()

	var reply api.Reply
	if job.Secrets == nil {
		var screen executor.Screen
		screen, err = browser.Do(ctx, executor.Action{Verb: executor.Open, URL: job.URL, Timeout: job.Timeout, Show: show})
		reply = screenReply(screen)
	} else {
		var verdict executor.Verdict
		verdict, err = browser.Login(ctx, show)
		reply = verdictReply(verdict)
	}
	if err == nil && job.Capture {
		// A failed login's own error says more than that it left no page.
		if err = addCaptures(ctx, &reply, browser, true); reply.Error != nil {
			err = nil
		}
	}
	if err != nil {
		reply.Error = fault.From(err)
	}
	reply.OK = reply.Error == nil
	return reply
}

type unrecorded struct{}

func (unrecorded) Fill(scrub.Label, origin.Origin) error  { return nil }
func (unrecorded) Ticked(scrub.Text, origin.Origin) error { return nil }
func (unrecorded) Stopped(scrub.Text)                     {}
