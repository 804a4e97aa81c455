package executor

import (
	"errors"

	"keyusher/fault"
)

// ErrWantsLogin answers an agent that fills a label into a login field. The
// caller runs Login in its place.
var ErrWantsLogin = fault.New("wants_login", "a label stands for a secret, which only a login fills", "run `keyusher login --session ID`")

// ErrNotWaiting is Resume's answer when the login has gone on by other means.
var ErrNotWaiting = fault.New("not_waiting", "the login does not wait for a person", "run `keyusher view`")

// errMoved says that the page changed under a call. Callers look again.
var errMoved = errors.New("the page changed")

const loginAgain = "run `keyusher login NAME` for a new session"

var (
	errBrowserLost  = fault.New("browser_lost", "the session's browser or its page crashed", loginAgain)
	errClosed       = fault.New("session_ended", "the session was closed", loginAgain)
	errPoolClosed   = fault.New("draining", "the worker is shutting down", "try again when it is back")
	errPageTooLarge = fault.New("page_too_large", "the page is past the limit of elements, text or nesting", "open a smaller page, such as one page of the list")
	errTimeout      = fault.New("timeout", "the page did not answer in time", "run `keyusher view` to see where it stands, or give a longer --timeout")
	errTakenOver    = fault.New("taken_over", "a person has taken over this session", "run `keyusher wait` until they are done")
	errStaleRef     = fault.New("stale_ref", "that ref's element is not on the page any more", "run `keyusher view` and use a ref from it")
	errLabelled     = fault.New("secret_protected", "the field holds a secret, and editing it piece by piece could reveal it", "replace its whole value with `fill`")
	errClipboard    = fault.New("secret_protected", "the clipboard could carry a secret out of the page", "read text with `view` and write it with `fill`")
)
