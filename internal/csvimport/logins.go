// Package csvimport reads the CSV exports of password managers and browsers
// into the vault. Nothing that it reports quotes a cell.
package csvimport

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/store/vault"
	"keyusher/internal/totp"
	"keyusher/origin"
	"keyusher/secret"
)

// Export is a file that has been read, and not yet added to a vault.
type Export struct {
	logins  []login
	skipped []Remark
}

type login struct {
	line       int
	title, url string
	backend.Values
	notes []string
}

// Read finds the header by its column names, and reads the rows below it.
func Read(in io.Reader) (Export, error) {
	l, rows, err := readTable(in)
	if err != nil {
		return Export{}, err
	}
	// Some programs end every row but the header with a separator.
	if !slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) != l.width+1 || r.cells[l.width] != "" }) && len(rows) > 1 {
		l.width++
	}
	var export Export
	for _, r := range rows {
		if found, skip := l.login(r); skip != "" {
			export.skipped = append(export.skipped, Remark{Line: r.line, Text: skip})
		} else {
			export.logins = append(export.logins, found)
		}
	}
	return export, nil
}

// mangled matches what a spreadsheet leaves of a password that it took for a
// long number or a formula.
var mangled = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d([.,]\d+)?E\+\d\d+|#(NAME\?|VALUE!|REF!|ERROR!|DIV/0!)|Err:\d{3})$`)
})

// login returns a row's login, or why it has none.
func (l layout) login(r row) (found login, skip string) {
	plain := func(c column) string { return strings.TrimSpace(l.cell(r, c)) }
	username, password := plain(colUsername), l.cell(r, colPassword)
	switch kind, archived := foldHeading(plain(colType)), strings.ToLower(plain(colArchived)); {
	case len(r.cells) > l.width:
		return found, "it has more cells than the header; put quotes round a value that holds the separator"
	case !l.reaches(r, colURL, colUsername, colPassword):
		return found, "it has too few cells to hold a URL, a username and a password"
	case foldHeading(password) == "password" && slices.Contains(headings[colURL], foldHeading(plain(colURL))):
		return found, "it repeats the header"
	case slices.Contains([]string{"note", "securenote", "card", "creditcard", "identity"}, kind):
		return found, "it is a note, card or identity, not a login"
	case !slices.Contains([]string{"", "false", "0", "no"}, archived):
		return found, "it is archived"
	case slices.ContainsFunc(strings.Split(plain(colGroup), "/"), isRecycleBin):
		return found, "it is in the recycle bin"
	case password == "":
		return found, "it has no password"
	case backend.HasKeePassPlaceholder(username), backend.HasKeePassPlaceholder(password):
		return found, "it has a KeePass placeholder in place of a value; use the KeePass back end, which fills those in"
	case mangled().MatchString(password), mangled().MatchString(username):
		return found, "a spreadsheet has turned a value into a number or an error; import the export as it was written"
	}

	found = login{line: r.line, title: plain(colTitle)}
	addresses := webAddresses(plain(colURL))
	if len(addresses) == 0 {
		return found, "it has no http or https address"
	}
	found.url = addresses[0]
	if err := vault.ValidateURL(found.url); err != nil {
		return found, fault.From(err).Message
	}
	// An export does not say which further addresses were set to "never fill".
	if slices.ContainsFunc(addresses, func(a string) bool { return origin.Of(a) != origin.Of(found.url) }) {
		found.notes = append(found.notes, "only its first address was taken; approve others with `keyusher vault edit --origin`")
	}
	found.Username, found.Password = secret.New(username), secret.New(password)
	if password != strings.TrimSpace(password) {
		found.notes = append(found.notes, "its password starts or ends with a space, which was kept")
	}
	var err error
	if found.TOTP, err = totp.Parse(plain(colTOTP)); err != nil {
		found.notes = append(found.notes, "it has no one-time codes, since "+fault.From(err).Message)
	}
	for field := range strings.Lines(l.cell(r, colFields)) {
		name, value, _ := strings.Cut(strings.TrimRight(field, "\r\n"), ": ")
		if name != "" && value != "true" && value != "false" {
			found.SetField(name, value)
		}
	}
	return found, ""
}

// webAddresses returns a cell's http and https addresses. Bitwarden joins
// several with commas, which a path may hold as well.
func webAddresses(cell string) (addresses []string) {
	var parts []string
	for line := range strings.Lines(cell) {
		inPath := false
		for part := range strings.SplitSeq(line, ",") {
			scheme, rest, hasScheme := strings.Cut(part, "://")
			if hasScheme = hasScheme && !strings.ContainsAny(scheme, "/?=&"); inPath && !hasScheme {
				parts[len(parts)-1] += "," + part
				continue
			}
			if !hasScheme {
				rest = part
			}
			parts, inPath = append(parts, part), strings.ContainsAny(rest, "/?#")
		}
	}
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if origin.Of(part).Opaque() && isBareHost(part) {
			part = "https://" + part
		}
		if !origin.Of(part).Opaque() {
			addresses = append(addresses, part)
		}
	}
	return addresses
}

// isBareHost reports whether text is an address as people type it, with no scheme.
func isBareHost(text string) bool {
	authority, _, _ := strings.Cut(text, "/")
	return !strings.HasSuffix(authority, ":") && !strings.ContainsAny(authority, "@*^$") &&
		(strings.ContainsAny(authority, ".:") || authority == "localhost")
}
