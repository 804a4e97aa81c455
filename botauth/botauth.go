// Package botauth tells sites who is visiting, by Web Bot Auth: an RFC 9421
// signature on each request, and a directory that publishes its key.
package botauth

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"

	"keyusher/origin"
)

// DirectoryPath is where verifiers look for the directory.
const DirectoryPath = "/.well-known/http-message-signatures-directory"

const (
	// A signature can be replayed to its host until it expires.
	requestLife = 2 * time.Minute
	// Verifiers refuse a signature from what their clock takes for the future.
	clockSkew = 30 * time.Second
	nonceSize = 64
)

// Signer signs as one agent. Its key never enters a browser.
type Signer struct {
	agent origin.Origin
	key   jose.JSONWebKey // the public half
	sign  func(message []byte) []byte
}

// New returns the signer of the agent whose directory is at that origin.
func New(key ed25519.PrivateKey, agent origin.Origin) (*Signer, error) {
	public := jose.JSONWebKey{Key: key.Public(), Use: "sig"}
	thumbprint, err := public.Thumbprint(crypto.SHA256)
	public.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	return &Signer{agent, public, func(message []byte) []byte { return ed25519.Sign(key, message) }}, err
}

// Headers returns the headers for one request to an origin.
func (s *Signer) Headers(to origin.Origin, now time.Time) http.Header {
	agent := `"` + s.agent.String() + `"`
	header := s.signature("web-bot-auth", now, now.Add(requestLife),
		component{`"@authority"`, authority(to)}, component{`"signature-agent"`, agent})
	header.Set("Signature-Agent", agent)
	return header
}

// Directory is a reply for the owner to serve.
type Directory struct {
	URL string `json:"url"`
	// Header binds the key to the directory's host, until Expires.
	Header  http.Header     `json:"headers"`
	Expires time.Time       `json:"expires"`
	Body    json.RawMessage `json:"body"`
}

// Directory returns the key directory, signed for a year.
func (s *Signer) Directory(now time.Time) (Directory, error) {
	d := Directory{URL: s.agent.String() + DirectoryPath, Expires: now.AddDate(1, 0, 0).Truncate(time.Second)}
	d.Header = s.signature("http-message-signatures-directory", now, d.Expires, component{`"@authority";req`, authority(s.agent)})
	d.Header.Set("Content-Type", "application/http-message-signatures-directory+json")
	var err error
	d.Body, err = json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{s.key}})
	return d, err
}

// component is a part of a message that a signature covers, with its name as
// RFC 9421 writes it.
type component struct{ name, value string }

func (s *Signer) signature(tag string, now, expires time.Time, covered ...component) http.Header {
	var base strings.Builder
	var names []string
	for _, c := range covered {
		base.WriteString(c.name + ": " + c.value + "\n")
		names = append(names, c.name)
	}
	nonce := make([]byte, nonceSize)
	_, _ = rand.Read(nonce)
	input := fmt.Sprintf(`(%s);created=%d;expires=%d;keyid="%s";alg="ed25519";nonce="%s";tag="%s"`,
		strings.Join(names, " "), now.Add(-clockSkew).Unix(), expires.Unix(), s.key.KeyID, base64.StdEncoding.EncodeToString(nonce), tag)
	signed := s.sign([]byte(base.String() + `"@signature-params": ` + input))
	return http.Header{"Signature-Input": {"sig1=" + input}, "Signature": {"sig1=:" + base64.StdEncoding.EncodeToString(signed) + ":"}}
}

func authority(o origin.Origin) string {
	_, rest, _ := strings.Cut(o.String(), "://")
	return rest
}
