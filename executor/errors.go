package executor

import (
	"keyusher/executor/internal/act"
	"keyusher/fault"
)

var (
	// ErrWantsLogin answers an agent that fills a label into a login field. The caller runs Login in its place.
	ErrWantsLogin = act.ErrWantsLogin
	// ErrNotWaiting is Resume's answer when the login has gone on by other means.
	ErrNotWaiting = fault.New("not_waiting", "the login does not wait for a person", "run `keyusher view`")
	// ErrTakenOver answers the agent's calls while a person has the session.
	ErrTakenOver = fault.New("taken_over", "a person has taken over this session", "run `keyusher wait` until they are done")

	errClosed     = fault.New("session_ended", "the session was closed", "run `keyusher login NAME` for a new session")
	errPoolClosed = fault.New("draining", "the worker is shutting down", "try again when it is back")
)
