package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"keyusher/fault"
	"keyusher/internal/api"
)

// transferTimeout bounds the reading of a request and the writing of a reply,
// but not the work between them.
const transferTimeout = 30 * time.Second

// readRequest takes JSON under any content type, since curl -d names another.
func readRequest(w http.ResponseWriter, r *http.Request) (api.Request, error) {
	var req api.Request
	conn := http.NewResponseController(w)
	_ = conn.SetReadDeadline(time.Now().Add(transferTimeout))
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return req, err
	} else if err != nil {
		return req, fault.New("usage", "the request's body did not arrive whole", "send it again")
	}
	_ = conn.SetReadDeadline(time.Time{})
	return ParseRequest(body)
}

// ParseRequest takes an empty body for an empty Request, and a bare JWS for a signed job.
func ParseRequest(body []byte) (req api.Request, err error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case len(body) == 0:
		return req, nil
	case bytes.HasPrefix(body, []byte("ey")): // {" in base64
		return api.Request{SignedJob: string(body)}, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&req); err != nil {
		return req, malformed(err)
	}
	if decoder.InputOffset() != int64(len(body)) {
		return req, fault.New("usage", "the request's body goes on after its JSON object", "send one object")
	}
	return req, nil
}

// malformed says where a body is wrong, and never what it held.
func malformed(err error) error {
	fix := "GET /openapi.json describes the request"
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fault.New("usage", fmt.Sprintf("the field %q must be of type %s", wrong.Field, wrong.Type), fix)
	}
	if quoted, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		name := fmt.Sprintf("%.40s", strings.Trim(quoted, `"`))
		if near := nearestField(strings.ToLower(name)); near != "" {
			fix = fmt.Sprintf("did you mean %q? %s", near, fix)
		}
		return fault.New("usage", fmt.Sprintf("a request has no field %q", name), fix)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fault.New("usage", fmt.Sprintf("the request's body is not JSON, at byte %d", syntax.Offset), fix)
	}
	return fault.New("usage", "the request's body is not one whole JSON object", fix)
}

func nearestField(name string) string {
	habits := map[string]string{"ref": "target", "element": "target", "selector": "target", "value": "text", "key": "text", "entry": "name"}
	best, least := habits[name], 3
	if best != "" {
		return best
	}
	for field := range reflect.TypeFor[api.Request]().Fields() {
		known, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		distance := levenshtein.ComputeDistance(name, known)
		if len(name) > 3 && (strings.HasPrefix(name, known) || strings.HasPrefix(known, name)) {
			distance = min(distance, 2)
		}
		if distance < least {
			best, least = known, distance
		}
	}
	return best
}

func fail(w http.ResponseWriter, err error) { answer(w, api.Failure(err)) }

func answer(w http.ResponseWriter, reply api.Reply) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // labels stay readable, and views short
	_ = encoder.Encode(reply)    // a Reply always marshals
	code := status(reply)
	if code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	send(w, code, body.Bytes())
}

func send(w http.ResponseWriter, code int, body []byte) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	// The server clears this deadline before the connection's next request.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.WriteHeader(code)
	_, _ = w.Write(body) // a caller who left needs no answer
}

// status is 200 for every login that reached an outcome: a client that retries
// on errors must not retry a rejected password.
func status(reply api.Reply) int {
	if reply.Error == nil || reply.Outcome != "" {
		return http.StatusOK
	}
	switch reply.Error.Code {
	case "waiting":
		return http.StatusAccepted
	case "usage", "job_malformed", "bad_url", "bad_secret_ref":
		return http.StatusBadRequest
	case "unauthorized":
		return http.StatusUnauthorized
	case "not_allowed", "same_user", "refused", "job_forged", "job_expired", "job_not_allowed":
		return http.StatusForbidden
	case "not_found", "no_session", "unknown_entry", "unknown_job":
		return http.StatusNotFound
	case "job_replayed", "several_sessions", "not_waiting", "taken_over",
		"outcome_unknown": // no 5xx, which clients retry
		return http.StatusConflict
	case "session_ended", "worker_lost":
		return http.StatusGone
	case "request_too_large", "job_too_large":
		return http.StatusRequestEntityTooLarge
	case "rate_limited":
		return http.StatusTooManyRequests
	case "internal", "audit_unwritable", "ledger_unwritable":
		return http.StatusInternalServerError
	case "busy", "draining", "fleet_unreachable":
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}
