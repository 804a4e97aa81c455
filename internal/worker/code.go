package worker

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/secret"
)

const longestCode = 64

// tidyCode drops what a message or a person puts between a code's groups.
func tidyCode(typed string) (secret.Value, error) {
	code := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, typed)
	if strings.Trim(code, "0123456789-") == "" {
		code = strings.ReplaceAll(code, "-", "")
	}
	if code == "" || len(code) > longestCode {
		return secret.Value{}, fault.New("usage", fmt.Sprintf("a code has 1 to %d characters", longestCode), "give the code alone, as the message shows it")
	}
	return secret.New(code), nil
}

// giveCode passes a code to the fill gate, and tells what became of the login.
// The session's holder still gets that answer, with its view.
func (w *Worker) giveCode(ctx context.Context, caller api.Caller, req api.Request) (api.Reply, error) {
	code, err := tidyCode(req.Code)
	if err != nil {
		return api.Reply{}, err
	}
	named := strings.TrimSpace(req.Session + req.Name)
	var resumed <-chan struct{}
	waiting := w.pick(func(s *session) bool {
		meant := (named == "" || named == s.id || named == s.grant.title()) && (req.JobID == "" || req.JobID == s.grant.job.ID) &&
			(caller.Role == api.Owner || caller == s.grant.approver) && s.obstacle == string(executor.SentCode) && s.resuming != nil
		if meant {
			resumed = s.resuming
		}
		return meant
	})
	switch {
	case len(waiting) == 0:
		return api.Reply{}, fault.New("not_waiting", "no such login waits for a code", "give it after the login has answered needs_human with the obstacle code")
	case len(waiting) > 1:
		return api.Reply{}, errSeveral(waiting)
	}
	s := waiting[0]
	browser, err := w.enter(s)
	if err != nil {
		return api.Reply{}, err
	}
	defer w.leave(s)
	if err := w.usable(s.grant); err != nil {
		return w.refuseLogin(caller, s, err), nil
	}
	if err := w.record(s, caller, string(api.Code)); err != nil {
		return api.Reply{}, err
	}
	s.people.Add(1)
	defer s.people.Add(-1)
	browser.(attended).SupplyCode(code)

	select {
	case <-resumed:
	case <-ctx.Done():
		return api.Reply{}, errCutShort()
	case <-time.After(timeout(req, w.limits.Login.Duration)):
		return api.Reply{Session: s.id, Waiting: &api.Waiting{For: "login"}},
			fault.New("waiting", "the page has not taken the code yet", "take the session over in the console to see what it asks for")
	}
	w.mu.Lock()
	run := s.login
	w.mu.Unlock()
	<-run.done
	w.mu.Lock()
	defer w.mu.Unlock()
	reply := api.Reply{Outcome: run.reply.Outcome, Obstacle: run.reply.Obstacle, Evidence: run.reply.Evidence, Said: run.reply.Said, Error: run.reply.Error}
	if s.ended == nil {
		reply.Session = s.id
	} else if !run.resumed {
		reply = api.Reply{Error: s.ended}
	}
	return reply, nil
}
