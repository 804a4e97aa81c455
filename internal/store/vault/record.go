package vault

import (
	"time"
	"unicode/utf8"

	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/internal/totp"
	"keyusher/origin"
	"keyusher/secret"
)

// record is an Entry as it is stored inside the encryption, with its secrets
// revealed. It must not leave this package.
type record struct {
	Name         string            `json:"name"`
	URL          string            `json:"url"`
	Origins      origin.Set        `json:"origins,omitempty"`
	Reach        origin.Set        `json:"reach,omitempty"`
	Username     string            `json:"username,omitempty"`
	Password     string            `json:"password,omitempty"`
	NextPassword string            `json:"next_password,omitempty"`
	TOTP         string            `json:"totp,omitempty"`
	Fields       map[string]string `json:"fields,omitempty"`
	Passkey      *passkeyRecord    `json:"passkey,omitempty"`
	Ref          *backend.Ref      `json:"ref,omitempty"`
	Approval     Approval          `json:"approval"`
	Remember     time.Duration     `json:"remember_ns,omitempty"`
	UploadDir    string            `json:"uploads,omitempty"`
	DownloadDir  string            `json:"downloads,omitempty"`
	Grants       secret.Grants     `json:"grants,omitempty"`
	Revision     string            `json:"revision"`
	mailbox.Route
}

type passkeyRecord struct {
	RelyingParty string `json:"relying_party"`
	ID           []byte `json:"id"`
	UserHandle   []byte `json:"user_handle"`
	PrivateKey   string `json:"private_key"`
}

func newRecord(e Entry) record {
	r := record{
		Name: e.Name, URL: e.URL, Origins: e.Origins, Reach: e.Reach,
		Username: e.Username.Reveal(), Password: e.Password.Reveal(), TOTP: e.TOTP.URI().Reveal(),
		Fields: map[string]string{}, Ref: e.Ref, NextPassword: e.NextPassword.Reveal(),
		Approval: e.Approval, Remember: e.Remember, UploadDir: e.UploadDir, DownloadDir: e.DownloadDir,
		Grants: e.Grants, Revision: e.Revision, Route: e.Mail,
	}
	for name, value := range e.Fields {
		r.Fields[name] = value.Reveal()
	}
	if p := e.Passkey; p != nil {
		r.Passkey = &passkeyRecord{p.RelyingParty, p.ID, p.UserHandle, p.PrivateKey.Reveal()}
	}
	return r
}

func (r record) entry() (Entry, error) {
	key, err := totp.Parse(r.TOTP)
	e := Entry{
		Name: r.Name, URL: r.URL, Origins: r.Origins, Reach: r.Reach,
		Values: backend.Values{Username: secret.New(r.Username), Password: secret.New(r.Password), TOTP: key},
		Ref:    r.Ref, NextPassword: secret.New(r.NextPassword),
		Approval: r.Approval, Remember: r.Remember, UploadDir: r.UploadDir, DownloadDir: r.DownloadDir,
		Grants: r.Grants, Revision: r.Revision, Mail: r.Route,
	}
	for name, value := range r.Fields {
		e.SetField(name, value)
	}
	if p := r.Passkey; p != nil {
		e.Passkey = &secret.Passkey{RelyingParty: p.RelyingParty, ID: p.ID, UserHandle: p.UserHandle, PrivateKey: secret.New(p.PrivateKey)}
	}
	return e, err
}

// isUTF8 reports whether JSON would keep the record as it is: the encoder
// silently replaces bytes that are not UTF-8.
func (r record) isUTF8() bool {
	for name, value := range r.Fields {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			return false
		}
	}
	for _, text := range []string{r.URL, r.Username, r.Password, r.UploadDir, r.DownloadDir} {
		if !utf8.ValidString(text) {
			return false
		}
	}
	return true
}
