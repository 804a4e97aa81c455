package worker

import (
	"testing"
	"testing/synctest"

	"keyusher/internal/api"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

func TestAConfirmAfterALookAtTheResultIsANewOne(t *testing.T) {
	play(t, nil, func(s *stage) {
		id := s.want("ok", local, login("logged_in")).Session
		confirm := api.Request{Op: api.Confirm, Target: "unusual form"}
		decided := func(word api.Op) {
			s.want("waiting", local, confirm)
			s.want("ok", local, view)
			s.want("ok", owner, api.Request{Op: word, Session: id})
			synctest.Wait()
		}
		decided(api.Approve)
		s.want("ok", local, confirm)

		decided(api.Deny)
		s.want("ok", local, view)
		s.want("refused", local, confirm)

		decided(api.Approve)
		s.want("ok", local, view)
		s.want("waiting", local, confirm)
	})
}

func TestALateAnswerToADialogSendsNoStalePassword(t *testing.T) {
	play(t, nil, func(s *stage) {
		accept := api.Request{Op: api.View, Dialog: "accept"}
		s.want("ok", local, login("logged_in"))
		s.want("ok", local, api.Request{Op: api.Confirm})
		s.want("ok", local, accept)
		entry, err := s.opts.Vault.Get("logged_in")
		s.must(err)
		s.must(s.opts.Vault.Update(func(tx *vault.Tx) error {
			return tx.SetNextPassword(entry.Name, entry.Revision, secret.New("the next one"))
		}))
		s.want("ok", local, view)
		s.want("refused", local, accept)
		s.want("ok", local, api.Request{Op: api.Click, Target: "Delete"})
		s.want("ok", local, accept)
	})
}
