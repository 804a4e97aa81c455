package console

import (
	"cmp"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/worker"
	"keyusher/origin"
	"keyusher/secret"
)

//go:embed page
var page embed.FS

// policy lets the page run its own files and nothing else. With Trusted Types
// and no policy for them, no string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// maxMessage bounds whatever the page sends, in bytes.
const maxMessage = 16 << 10

func (c *Console) handler() http.Handler {
	files, _ := fs.Sub(page, "page") // the name is valid
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("POST /api/sign-in", c.signIn)
	mux.HandleFunc("POST /api/sign-out", c.signedIn(func(w http.ResponseWriter, r *http.Request) {
		answer(w, http.StatusOK, api.Reply{OK: c.passes.spend(signIn, bearer(r))})
	}))
	mux.HandleFunc("GET /api/state", c.signedIn(c.state))
	mux.HandleFunc("POST /api/call", c.signedIn(c.call))
	mux.HandleFunc("GET /api/picture", c.signedIn(c.picture))
	mux.HandleFunc("POST /api/password", c.signedIn(c.correctPassword))
	mux.HandleFunc("GET /api/seat", c.seat)
	routes := http.NewCrossOriginProtection().Handler(mux)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// Against DNS rebinding. With TLS, the certificate does this.
		if host := (&url.URL{Host: r.Host}).Hostname(); r.TLS == nil && !origin.IsLoopback(host) && (c.public.Opaque() || !strings.EqualFold(host, c.public.Host())) {
			fail(w, http.StatusForbidden, fault.New("not_allowed", "the console does not answer to that host name", "use 127.0.0.1, or set console.url"))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxMessage)
		routes.ServeHTTP(w, r)
	})
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func errSignedOut() *fault.Error {
	return fault.New("unauthorized", "this needs the owner's sign-in; a link works once, for five minutes", "run `keyusher owner console` for a new link")
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	if !c.passes.spend(ticket, bearer(r)) {
		fail(w, http.StatusUnauthorized, errSignedOut())
		return
	}
	answer(w, http.StatusOK, api.Reply{OK: true, Token: c.passes.issue(signIn)})
}

func (c *Console) signedIn(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !c.passes.valid(signIn, bearer(r)) {
			fail(w, http.StatusUnauthorized, errSignedOut())
			return
		}
		next(w, r)
	}
}

// state is all that the page shows. A part that cannot be read sets the Error.
type state struct {
	worker.Overview
	trailPage
	Error *fault.Error `json:"error,omitempty"`
}

func (c *Console) state(w http.ResponseWriter, r *http.Request) {
	overview, unlisted := c.desk.Overview()
	trail, unread := readTrail(c.auditLog, r.URL.Query())
	s := state{Overview: overview, trailPage: trail}
	if err := cmp.Or(unlisted, unread); err != nil {
		s.Error = fault.From(err)
	}
	answer(w, http.StatusOK, s)
}

func (c *Console) picture(w http.ResponseWriter, r *http.Request) {
	picture, err := c.desk.Picture(r.Context(), r.URL.Query().Get("session"))
	if err != nil {
		fail(w, http.StatusOK, err)
		return
	}
	answer(w, http.StatusOK, pictureReport(picture))
}

var errNotOurs = fault.New("usage", "the request is not one that the console makes", "reload the page")

func (c *Console) correctPassword(w http.ResponseWriter, r *http.Request) {
	var req struct{ Name, Password string }
	if json.NewDecoder(r.Body).Decode(&req) != nil {
		fail(w, http.StatusBadRequest, errNotOurs)
	} else if err := c.desk.CorrectPassword(req.Name, secret.New(req.Password)); err != nil {
		fail(w, http.StatusOK, err)
	} else {
		answer(w, http.StatusOK, api.Reply{OK: true})
	}
}

func (c *Console) call(w http.ResponseWriter, r *http.Request) {
	var req api.Request
	if json.NewDecoder(r.Body).Decode(&req) != nil || !slices.Contains([]api.Op{api.Approve, api.Deny, api.Close, api.Release, api.Code}, req.Op) {
		fail(w, http.StatusBadRequest, errNotOurs)
		return
	}
	answer(w, http.StatusOK, c.desk.Call(r.Context(), req))
}

func fail(w http.ResponseWriter, status int, err error) { answer(w, status, api.Failure(err)) }

func answer[T api.Reply | state | report](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a page that left needs no answer
}
