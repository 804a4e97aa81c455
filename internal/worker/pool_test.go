package worker

import (
	"testing"

	"keyusher/executor"
	"keyusher/internal/api"
	"keyusher/internal/job"
	"keyusher/internal/store/vault"
)

func TestOnlyOneCallersLoginsToOneAccountAreASeries(t *testing.T) {
	play(t, nil, func(s *stage) {
		jobOf := func(code string, caller api.Caller, req api.Request) executor.Job {
			s.want(code, caller, req)
			return s.latest.Load().job
		}
		first, signed := jobOf("ok", local, login("logged_in")), jobOf("ok", platform, s.sign(job.Claims{ID: "j1"}))
		if jobOf("ok", local, login("logged_in")).Series != first.Series || jobOf("ok", platform, s.sign(job.Claims{ID: "j2"})).Series != signed.Series {
			s.Error("a repeated login begins another series")
		}
		if !first.MayWait() {
			s.Error("no browser may wait for an approved entry")
		}
		waiting := s.want("waiting", local, login("ask")).Session
		s.want("ok", owner, api.Request{Op: api.Approve, Session: waiting})
		asked := jobOf("ok", local, api.Request{Op: api.Wait, Session: waiting})
		if asked.MayWait != nil || signed.MayWait != nil {
			s.Error("a browser may wait for a login that needs its own approval")
		}
		jobs := []executor.Job{
			first, signed, asked, jobOf("ok", other, login("logged_in")), jobOf("no_form", local, login("no_form")),
			jobOf("ok", platform, s.sign(job.Claims{ID: "j3", Secret: "team:wiki"})),
			jobOf("ok", platform, s.sign(job.Claims{ID: "j4", Agent: other.Name})),
		}

		s.must(s.opts.Vault.Update(func(tx *vault.Tx) error { return tx.Remove("logged_in") }))
		s.must(s.opts.Vault.Update(func(tx *vault.Tx) error {
			return tx.Add(vault.Entry{Name: "logged_in", URL: first.URL, Approval: vault.Approved})
		}))
		if first.MayWait() {
			s.Error("a browser may wait for an entry that is no more")
		}
		seen := map[string]bool{"": true}
		for _, j := range append(jobs, jobOf("ok", local, login("logged_in"))) {
			if seen[j.Series] {
				s.Errorf("the series %s is shared or empty", j.Series)
			}
			seen[j.Series] = true
		}
	})
}
