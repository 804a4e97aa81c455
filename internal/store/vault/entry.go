package vault

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/origin"
	"keyusher/secret"
)

// MaxNameLength bounds an entry's name, in characters.
const MaxNameLength = 128

// Approval says whether an agent may log in with an entry.
type Approval string

// The states of approval.
const (
	Approved Approval = "approved"
	Ask      Approval = "ask"     // the owner approves each login
	Pending  Approval = "pending" // imported, and unusable until approved
)

// Entry is one account at one site. Its slices and map are shared with the
// vault: replace them, never change them in place.
type Entry struct {
	Name, URL string
	// Origins are approved for secrets beside the URL's own. Pages may load
	// from Reach, but get no secret there.
	Origins, Reach origin.Set

	backend.Values
	// Ref, if set, stands in for all Values but the passkey.
	Ref *backend.Ref
	// NextPassword is set during a rotation: the site has either it or the Password.
	NextPassword secret.Value
	// Mail is where the site's codes and sign-in links arrive.
	Mail mailbox.Route

	Approval Approval
	// Remember is how long the site's session is kept. Zero keeps none.
	Remember               time.Duration
	UploadDir, DownloadDir string
	Grants                 secret.Grants

	// Revision is new after each Tx.Put, and never repeats. A hold on the entry
	// lasts as long as its revision.
	Revision string
}

// Secrets returns one job's access to the entry's values, or through the
// registry to those that it refers to.
func (e Entry) Secrets(registry *backend.Registry) (secret.Source, error) {
	if e.Ref == nil {
		return e.Values.Secrets(), nil
	}
	ref := *e.Ref
	ref.MailSuffices = e.Mail.Box != ""
	secrets, err := registry.Secrets(ref)
	if err != nil || e.Passkey == nil {
		return secrets, err
	}
	return withPasskey{secrets, e.Passkey}, nil
}

// Validate refuses an entry that could not be used as it stands.
func (e Entry) Validate() error {
	if err := ValidateName(e.Name); err != nil {
		return err
	}
	if err := ValidateURL(e.URL); err != nil {
		return err
	}
	if e.Ref != nil {
		if err := e.Ref.Validate(); err != nil {
			return err
		}
	}
	if err := e.Mail.Validate(); err != nil {
		return err
	}
	switch {
	case e.Ref != nil && e.HasTyped():
		return badEntry("an entry holds either values or a reference to a back end", "give --secret or values, not both")
	case e.Ref != nil && e.Ref.Wrapped != nil:
		return badEntry("a wrapping token works once, so an entry cannot keep one", "put it in a signed job")
	case e.Approval != Approved && e.Approval != Ask && e.Approval != Pending:
		return badEntry("the entry's approval is not set", "set it to approved, ask or pending")
	case e.Remember < 0:
		return badEntry("the time to remember a session is negative", "give a duration such as 12h, or 0 for none")
	case e.UploadDir != "" && !filepath.IsAbs(e.UploadDir), e.DownloadDir != "" && !filepath.IsAbs(e.DownloadDir):
		return badEntry("a granted folder is not an absolute path", "give the whole path")
	case !newRecord(e).isUTF8():
		return badEntry("a value is not UTF-8 text", "set the terminal or the file to UTF-8 and give it again")
	}
	return nil
}

// ValidateName refuses a name that would not survive as one word of a listing.
func ValidateName(name string) error {
	if name == "" || name[0] == '-' || name != strings.TrimSpace(name) || !utf8.ValidString(name) ||
		utf8.RuneCountInString(name) > MaxNameLength || strings.ContainsFunc(name, isUnprintable) {
		return badEntry(fmt.Sprintf(`a name is 1 to %d printable characters, with no "-" in front and no space at either end`, MaxNameLength),
			"choose a name such as crm or github-work")
	}
	return nil
}

// ValidateURL refuses an address that is not a web page's, or that holds a
// username or password: an entry's URL is shown to agents and logged.
func ValidateURL(address string) error {
	if _, err := origin.Parse(address); err != nil {
		return err
	}
	if address != strings.TrimSpace(address) || strings.ContainsFunc(address, isUnprintable) {
		return fault.New("bad_url", "the address holds a control character, or a space at one end", "copy it again from the browser's address bar")
	}
	if holdsCredential(address) {
		return fault.New("bad_url", "the address holds a username or password",
			"take it out of the address, and give it at the prompt or with --from-json")
	}
	return nil
}

func holdsCredential(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	end := strings.IndexAny(rest+"/", `/?#\`)
	if strings.Contains(rest[:end], "@") {
		return true
	}
	for pair := range strings.FieldsFuncSeq(strings.ToLower(rest[end:]), func(r rune) bool { return strings.ContainsRune("?&#;", r) }) {
		key, value, _ := strings.Cut(pair, "=")
		key = strings.TrimSuffix(strings.TrimSuffix(key, "]"), "%5d")
		if value == "" || value == "true" || value == "false" || value == "0" || value == "1" {
			continue // a switch, such as use_password=true
		}
		if key == "pass" || key == "pwd" || key == "pw" || strings.HasSuffix(key, "password") || strings.HasSuffix(key, "passwd") {
			return true
		}
	}
	return false
}

func isUnprintable(r rune) bool { return !unicode.IsGraphic(r) }

func badEntry(message, fix string) error { return fault.New("bad_entry", message, fix) }
