package worker

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/secret"
)

const sessionTokenPrefix = "kus_"

// A session's token names its session, so that a router can forward it unread.
func newSessionToken(id string) secret.Value {
	return secret.New(sessionTokenPrefix + id + "_" + rand.Text())
}

// SessionOf returns the session that a token claims to open, or "".
func SessionOf(token string) string {
	rest, isSession := strings.CutPrefix(token, sessionTokenPrefix)
	if end := strings.LastIndexByte(rest, '_'); isSession && end > 0 {
		return rest[:end]
	}
	return ""
}

// SameToken compares in a time that says nothing of the expected token. Nothing
// matches the empty one.
func SameToken(given string, expected secret.Value) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(expected.Reveal()))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && !expected.Empty()
}

// Authenticate returns the agent, session or dispatcher whose token it is.
// The owner's token means nothing here.
func (w *Worker) Authenticate(token string) (api.Caller, error) {
	for name, expected := range w.opts.AgentTokens {
		if SameToken(token, expected) {
			return api.Caller{Role: api.Agent, Name: name}, nil
		}
	}
	if id := SessionOf(token); id != "" {
		w.mu.Lock()
		s := w.open[id]
		if s == nil {
			// The bearer of an ended session's token may still learn why it ended.
			s = w.latestLocked(func(s *session) bool { return s.id == id })
		}
		w.mu.Unlock()
		if s != nil && SameToken(token, s.token) {
			return api.Caller{Role: api.Agent, Session: id}, nil
		}
	}
	cause := "the token is unknown, or its session is long over"
	if strings.Count(token, ".") == 2 {
		name, err := w.opts.Config.Trust().VerifyDispatcher(token)
		if err == nil {
			return api.Caller{Role: api.Dispatcher, Name: name}, nil
		}
		cause = fault.From(err).Message
	}
	w.metrics.count("keyusher_bad_tokens_total")
	return api.Caller{}, fault.New("unauthorized", cause,
		"give a session's, an agent's or a dispatcher's token, in "+api.EnvToken+` or as "Authorization: Bearer"`)
}
