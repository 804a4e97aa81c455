package worker

import (
	"testing"
	"testing/synctest"
	"time"

	"keyusher/internal/api"
)

func TestLoginGoesOnWithNobodyWaiting(t *testing.T) {
	for _, op := range []api.Op{api.Wait, api.Login} {
		play(t, nil, func(s *stage) {
			s.want("needs_human", local, login("needs_human"))
			close(s.latest.Load().pushed)
			synctest.Wait()
			if open := s.want("ok", owner, api.Request{Op: api.Sessions}).Sessions; len(open) != 1 || open[0].Outcome != "logged_in" {
				s.Errorf("the sessions are %+v", open)
			}
			if reply := s.want("ok", local, api.Request{Op: op}); reply.Outcome != "logged_in" || s.attempts.Load() != 1 {
				s.Errorf("%s answers %+v after %d attempts", op, reply, s.attempts.Load())
			}
		})
	}
}

func TestWaitingForAPersonIsIdle(t *testing.T) {
	play(t, nil, func(s *stage) {
		id := s.want("needs_human", local, login("needs_human")).Session
		s.want("not_allowed", local, api.Request{Op: api.Code, Code: "123456"})
		s.want("not_waiting", owner, api.Request{Op: api.Code, Code: "123456"})
		time.Sleep(s.limits.Idle.Duration + time.Second)
		s.want("session_ended", local, api.Request{Op: api.Wait, Session: id})
	})
}

func TestTidyCode(t *testing.T) {
	for typed, want := range map[string]string{
		"123 456\r\n": "123456", "123-456": "123456", "\ufeff123\u00a0456": "123456", " AB3-9XK ": "AB3-9XK", " - ": "",
	} {
		code, err := tidyCode(typed)
		if (err != nil) != (want == "") || err == nil && code.Reveal() != want {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
