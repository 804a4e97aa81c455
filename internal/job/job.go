// Package job is the signed form of an approved login: a JWS that an agent or a
// queue can carry but cannot change. docs/jobs.md describes the format.
package job

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/secret"
)

// The "typ" headers, which keep one kind of token from passing as the other.
const (
	jobType        = "keyusher-job+jwt"
	dispatcherType = "keyusher-dispatcher+jwt"
)

// The limits of a job.
const (
	MaxSize     = 16 << 10 // bytes, signed
	MaxIDLength = 128
	// MaxValidity bounds how far off an expiry may be, and so how long a used
	// id has to be remembered.
	MaxValidity = 24 * time.Hour
	// DefaultValidity is given by Sign to a job with no expiry.
	DefaultValidity = 5 * time.Minute
)

// Validity holds the registered JWT claims that both kinds of token have.
type Validity struct {
	Expires   *jwt.NumericDate `json:"exp"`
	NotBefore *jwt.NumericDate `json:"nbf,omitempty"`
	Audience  jwt.Audience     `json:"aud,omitempty"`
	// JWT libraries add these. They decide nothing.
	IssuedAt *jwt.NumericDate `json:"iat,omitempty"`
	Issuer   string           `json:"iss,omitempty"`
	Subject  string           `json:"sub,omitempty"`
}

// ValidFor returns the Validity of a token that expires after d.
func ValidFor(d time.Duration, audience ...string) Validity {
	return Validity{Expires: jwt.NewNumericDate(time.Now().Add(d)), Audience: audience}
}

// Claims is a job's payload.
type Claims struct {
	ID string `json:"jti"`
	Validity

	URL     string     `json:"url"`
	Origins origin.Set `json:"origins,omitempty"`
	Reach   origin.Set `json:"reach,omitempty"`
	// Secret is a backend.Ref in text form.
	Secret  string           `json:"secret"`
	Wrapped *backend.Wrapped `json:"wrapped,omitempty"`
	mailbox.Route
	// Keep is the BACKEND:PATH in Vault below which kept and generated secrets go.
	Keep string `json:"keep,omitempty"`

	// Allow lists the agent's actions, or "read". Nil allows all.
	Allow  []string      `json:"allow,omitzero"`
	Grants secret.Grants `json:"grants,omitempty"`
	// Agent is the only agent that may present the job and have its session.
	Agent string `json:"agent,omitempty"`

	SessionSeconds  uint32 `json:"session_seconds,omitempty"`
	RememberSeconds uint32 `json:"remember_seconds,omitempty"`
	UploadDir       string `json:"upload_dir,omitempty"`
	DownloadDir     string `json:"download_dir,omitempty"`
}

// Ref returns the reference to the job's secret.
func (c Claims) Ref() (backend.Ref, error) {
	ref, err := backend.ParseRef(c.Secret)
	if err != nil {
		return ref, err
	}
	ref.Wrapped, ref.MailSuffices = c.Wrapped, c.Box != ""
	return ref, ref.Validate()
}

// Same reports whether two jobs ask for one thing. A job that is signed again
// has another expiry, and may have another wrapping token.
func (c Claims) Same(other Claims) bool {
	c.Validity, c.Wrapped = other.Validity, other.Wrapped
	return reflect.DeepEqual(c, other)
}

const readOnly = "read"

// Actions returns what the agent may do in the session. Looking and waiting are
// always allowed, since the login itself returns a view.
func (c Claims) Actions() []api.Op {
	if c.Allow == nil {
		return api.Actions()
	}
	ops := []api.Op{api.View, api.Screenshot, api.Wait, api.Tabs}
	for _, name := range c.Allow {
		if name == readOnly {
			ops = append(ops, api.Open, api.Scroll, api.Hover, api.Back, api.Forward, api.Reload, api.SwitchTab, api.NewTab, api.CloseTab)
		} else {
			ops = append(ops, api.Op(name))
		}
	}
	slices.Sort(ops)
	return slices.Compact(ops)
}

// ValidateID refuses an id that would not be safe in a path or a log.
func ValidateID(id string) error {
	if strings.Trim(id, ".") == "" || len(id) > MaxIDLength || strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.:", r)
	}) {
		return malformed(fmt.Sprintf(`its id ("jti") must be 1 to %d letters, digits or - _ . :`, MaxIDLength))
	}
	return nil
}

// Validate refuses claims that no worker would run.
func (c Claims) Validate() error {
	if err := ValidateID(c.ID); err != nil {
		return err
	}
	if err := vault.ValidateURL(c.URL); err != nil {
		return err
	}
	if _, err := c.Ref(); err != nil {
		return err
	}
	if err := c.Route.Validate(); err != nil {
		return malformed(fault.From(err).Message)
	}
	if place, err := backend.ParseRef(c.Keep); c.Keep != "" && (err != nil || place.TOTP != "") {
		return malformed(`"keep" is not BACKEND:PATH`)
	}
	for i, name := range c.Allow {
		if name != readOnly && !slices.Contains(api.Actions(), api.Op(name)) {
			return malformed(fmt.Sprintf(`item %d of "allow" is neither %q nor one of %v`, i+1, readOnly, api.Actions()))
		}
	}
	for _, dir := range c.folders() {
		if !filepath.IsAbs(dir) {
			return malformed("a granted folder is not an absolute path")
		}
	}
	return nil
}

func (c Claims) folders() []string {
	return slices.DeleteFunc([]string{c.UploadDir, c.DownloadDir}, func(dir string) bool { return dir == "" })
}

// NewID returns an id that no other job has.
func NewID() string { return strings.ToLower(rand.Text()) }

// Sign returns the job in compact JWS form. It supplies a missing id or expiry.
func Sign(key ed25519.PrivateKey, claims Claims) (string, error) {
	if claims.ID == "" {
		claims.ID = NewID()
	}
	if claims.Expires == nil {
		claims.Expires = ValidFor(DefaultValidity).Expires
	}
	if err := claims.Validate(); err != nil {
		return "", err
	}
	if err := claims.current("job"); err != nil {
		return "", err
	}
	return sign(key, jobType, claims)
}

// SignDispatcher returns the bearer token with which a dispatcher presents its
// jobs, reads their state and revokes them.
func SignDispatcher(key ed25519.PrivateKey, validity Validity) (string, error) {
	return sign(key, dispatcherType, validity)
}

func sign[T Claims | Validity](key ed25519.PrivateKey, typ jose.ContentType, claims T) (string, error) {
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: key}, new(jose.SignerOptions).WithType(typ))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func malformed(cause string) error {
	return fault.New("job_malformed", "the job is not well formed: "+cause, "sign it with `keyusher dispatch`, or follow docs/jobs.md")
}
