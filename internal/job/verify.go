package job

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/origin"
	"keyusher/secret"
)

// clockSkew is how far ahead of ours a dispatcher's clock may run.
const clockSkew = time.Minute

// Dispatcher is a trusted key, and what its jobs may name.
type Dispatcher struct {
	Key PublicKey `toml:"key"`
	// Secrets are scopes, as backend.Ref.Within reads them.
	Secrets []string `toml:"secrets"`
	// Origins are the only ones that its jobs may approve or reach.
	Origins Origins `toml:"origins"`
	// Folders hold the only ones that its jobs may grant.
	Folders []string `toml:"folders"`
	// Grants are the only ones that its jobs may give.
	Grants secret.Grants `toml:"grants"`
}

// Trust is a worker's list of dispatchers, by name.
type Trust struct {
	Dispatchers map[string]Dispatcher
	// Audience, if set, must be in each token's "aud".
	Audience string
}

// Job is a job that verified.
type Job struct {
	Claims
	Dispatcher string
}

// Verify returns the job if a trusted key signed it, may name all that it
// names, and it is valid now.
func (t Trust) Verify(signed string) (Job, error) {
	name, payload, err := t.open(signed, jobType, "job")
	if err != nil {
		return Job{}, err
	}
	job := Job{Dispatcher: name}
	// A misspelt limit must not pass for no limit.
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&job.Claims); err != nil {
		return Job{}, malformed(describe(err))
	}
	if err := job.Validate(); err != nil {
		return Job{}, err
	}
	if err := t.accept(job.Validity, "job"); err != nil {
		return Job{}, err
	}
	// What is judged here is what the session opens, whatever a link leads to by then.
	for _, dir := range []*string{&job.UploadDir, &job.DownloadDir} {
		if resolved, err := filepath.EvalSymlinks(*dir); err == nil && *dir != "" {
			*dir = resolved
		}
	}
	return job, t.Dispatchers[name].covers(job)
}

// VerifyDispatcher returns the name of the dispatcher that signed a bearer token.
func (t Trust) VerifyDispatcher(token string) (string, error) {
	const what = "dispatcher's token"
	name, payload, err := t.open(token, dispatcherType, what)
	if err != nil {
		return "", err
	}
	var validity Validity
	if err := json.Unmarshal(payload, &validity); err != nil {
		return "", malformed(describe(err))
	}
	return name, t.accept(validity, what)
}

func (t Trust) open(signed, typ, what string) (dispatcher string, payload []byte, err error) {
	if len(signed) > MaxSize {
		return "", nil, fault.New("job_too_large", fmt.Sprintf("the %s is longer than %d bytes", what, MaxSize),
			"name fewer origins; a job holds references, never content")
	}
	jws, err := jose.ParseSignedCompact(strings.TrimSpace(signed), []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		return "", nil, malformed(`it is not a compact JWS with "alg": "EdDSA"`)
	}
	if jws.Signatures[0].Protected.ExtraHeaders[jose.HeaderType] != typ {
		return "", nil, malformed(fmt.Sprintf(`the header of a %s needs "typ": %q`, what, typ))
	}
	for name, trusted := range t.Dispatchers {
		if payload, err := jws.Verify(ed25519.PublicKey(trusted.Key[:])); err == nil {
			return name, payload, nil
		}
	}
	return "", nil, fault.New("job_forged", fmt.Sprintf("the %s was changed, or no trusted key signed it", what),
		"sign it again, with a key that the worker lists under [dispatchers]")
}

func (t Trust) accept(v Validity, what string) error {
	if (t.Audience != "" || len(v.Audience) > 0) && !v.Audience.Contains(t.Audience) {
		return fault.New("job_not_allowed", fmt.Sprintf("the %s is not meant for this worker", what), `make "aud" and the worker's audience setting the same`)
	}
	return v.current(what)
}

func (v Validity) current(what string) error {
	const fix = "ask the dispatcher for a new one; if it was new, compare the two clocks"
	switch left := time.Until(v.Expires.Time()); {
	case v.Expires == nil:
		return malformed(`it has no expiry ("exp")`)
	case left > MaxValidity+clockSkew:
		return malformed(`its expiry ("exp", in seconds since 1970) is more than 24 hours away`)
	case left <= 0:
		return fault.New("job_expired", fmt.Sprintf("the %s expired at %s", what, v.Expires.Time().UTC().Format(time.RFC3339)), fix)
	case v.NotBefore != nil && time.Until(v.NotBefore.Time()) > clockSkew:
		return fault.New("job_expired", fmt.Sprintf("the %s is not valid before %s", what, v.NotBefore.Time().UTC().Format(time.RFC3339)), fix)
	}
	return nil
}

func (d Dispatcher) covers(job Job) error {
	beyond := func(setting, what string) error {
		return fault.New("job_not_allowed", fmt.Sprintf("the key of %s may not name %s", job.Dispatcher, what),
			fmt.Sprintf("ask the worker's owner to add it to %s under [dispatchers.%s]", setting, job.Dispatcher))
	}
	if ref, _ := job.Ref(); !ref.Within(d.Secrets) {
		return beyond("secrets", ref.String())
	}
	if place, _ := backend.ParseRef(job.Keep); job.Keep != "" && !place.Within(d.Secrets) {
		return beyond("secrets", job.Keep)
	}
	if scope := job.Box + ":"; job.Box != "" && !slices.Contains(d.Secrets, scope) {
		return beyond("secrets", fmt.Sprintf("the mailbox %q", scope))
	}
	for _, o := range slices.Concat(origin.Set{origin.Of(job.URL)}, job.Origins, job.Reach) {
		if !d.Origins.Has(o) {
			return beyond("origins", o.String())
		}
	}
	for _, grant := range job.Grants {
		if !d.Grants.Has(grant) {
			return beyond("grants", "the grant "+string(grant))
		}
	}
	for _, dir := range job.folders() {
		if !slices.ContainsFunc(d.Folders, func(root string) bool { return inside(root, dir) }) {
			return beyond("folders", dir)
		}
	}
	return nil
}

// inside takes a folder whose links are resolved. One that does not exist is inside nothing.
func inside(root, dir string) bool {
	root, rootErr := filepath.EvalSymlinks(root)
	_, dirErr := os.Stat(dir)
	relative, err := filepath.Rel(root, dir)
	return errors.Join(rootErr, dirErr, err) == nil && filepath.IsLocal(relative)
}

// describe says where a payload is wrong, and never what it held.
func describe(err error) string {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("the claim %q has the wrong type", wrong.Field)
	}
	if errors.Is(err, secret.ErrNoSuchGrant) {
		return `an item of "grants" is not pictures, confirm or username`
	}
	if _, ok := errors.AsType[*fault.Error](err); ok {
		return `an item of "origins" or "reach" is not an http or https URL`
	}
	if name, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return fmt.Sprintf("the claim %.40s is unknown", name)
	}
	return "its payload is not a JSON object of claims, with times as numbers"
}
