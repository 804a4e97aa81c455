package ownercli

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/secret"
)

const day = 24 * time.Hour

// Settings are the flags that add and edit share. A flag that is not given
// changes nothing. They are plain text, since a parser's error would quote a
// password inside an address.
type Settings struct {
	Origin    []string      `sep:"none" placeholder:"ORIGIN" help:"Approve a further origin for the secrets. Repeatable."`
	Reach     []string      `sep:"none" placeholder:"ORIGIN" help:"Let pages load from a private address that gets no secret. Repeatable."`
	FromJSON  string        `name:"from-json" placeholder:"-" xor:"values" help:"Read {username, password, totp, fields} from standard input (-) or a file, in place of prompts."`
	Secret    string        `placeholder:"BACKEND:PATH" xor:"values" help:"Fetch the values from a back end at each login."`
	Ask       *bool         `negatable:"" help:"Wait for the owner's approval at each login."`
	Remember  string        `placeholder:"DURATION" help:"Keep the site's session this long, such as 12h or 7d."`
	Uploads   string        `placeholder:"DIR" help:"Let the agent upload files from this folder."`
	Downloads string        `placeholder:"DIR" help:"Save the agent's downloads in this folder."`
	Grant     secret.Grants `placeholder:"GRANT" help:"Let the agent see images in screenshots (pictures), answer a password prompt without you (confirm), or read the username (username). Repeatable."`
	MailFlags
}

func (s Settings) apply(e *vault.Entry, home string) (err error) {
	if e.Origins, err = addOrigins(e.Origins, "--origin", s.Origin); err != nil {
		return err
	}
	if e.Reach, err = addOrigins(e.Reach, "--reach", s.Reach); err != nil {
		return err
	}
	e.Grants, e.Mail = e.Grants.With(s.Grant, nil), s.Over(e.Mail)
	if s.Secret != "" {
		ref, err := backend.ParseRef(s.Secret)
		if err != nil {
			return err
		}
		e.Ref = &ref
	}
	// An imported entry stays unapproved, whatever else is edited.
	if s.Ask != nil && e.Approval != vault.Pending {
		e.Approval = approval(*s.Ask)
	}
	if s.Remember != "" {
		if e.Remember, err = parseLifetime(s.Remember); err != nil {
			return err
		}
	}
	if s.Uploads != "" {
		if e.UploadDir, err = grantFolder("--uploads", s.Uploads, home); err != nil {
			return err
		}
	}
	if s.Downloads != "" {
		e.DownloadDir, err = grantFolder("--downloads", s.Downloads, home)
	}
	return err
}

func approval(ask bool) vault.Approval {
	if ask {
		return vault.Ask
	}
	return vault.Approved
}

func addOrigins(old origin.Set, flag string, addresses []string) (origin.Set, error) {
	set := append(origin.Set(nil), old...)
	for _, address := range addresses {
		err := vault.ValidateURL(address)
		if err == nil && strings.ContainsAny(origin.Of(address).Host(), "*,") {
			err = fault.New("bad_url", "an origin is one exact host, with no wildcard or list", "repeat the flag for each origin")
		}
		if err != nil {
			cause := fault.From(err)
			return nil, fault.New("bad_url", flag+": "+cause.Message, cause.Fix)
		}
		if o := origin.Of(address); !set.Has(o) {
			set = append(set, o)
		}
	}
	return set, nil
}

func parseLifetime(text string) (time.Duration, error) {
	const maxDays = 3650
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil && days >= 0 && days <= maxDays {
			return time.Duration(days * float64(day)), nil
		}
	}
	lifetime, err := time.ParseDuration(text)
	if err != nil || lifetime < 0 {
		return 0, fault.New("usage", "--remember is not a duration", "write it like 30m, 12h or 7d, or 0 to keep no session")
	}
	return lifetime, nil
}

func formatLifetime(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return d.String()
}

// grantFolder returns a folder's real path. It refuses one through which an
// agent could upload or overwrite the vault or its passphrase.
func grantFolder(flag, dir, home string) (string, error) {
	dir = realPath(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.New("bad_entry", fmt.Sprintf("%s: %s is not a folder", flag, dir), "make the folder first")
	}
	for _, private := range []string{home, os.Getenv(EnvPassphraseFile), string(api.InstalledFor(os.Getuid()).Home())} {
		if inside, err := filepath.Rel(dir, realPath(private)); private != "" && err == nil && filepath.IsLocal(inside) {
			return "", fault.New("bad_entry", fmt.Sprintf("%s: %s holds the vault or its passphrase", flag, dir),
				"grant a folder that is for the agent's files alone")
		}
	}
	return dir, nil
}

// realPath resolves a path as far as it exists.
func realPath(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
