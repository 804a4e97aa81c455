package csvimport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"keyusher/internal/backend"
	"keyusher/internal/store/vault"
	"keyusher/origin"
)

const maxTitleLength = 48

// Report says what became of each row. Every row that holds anything is in
// exactly one of Added, Replaced and Skipped.
type Report struct {
	Added    []string `json:"added"`
	Replaced []string `json:"replaced"`
	Skipped  []Remark `json:"skipped"`
	// Notes are about rows that were imported.
	Notes []Remark `json:"notes"`
}

// Remark is about the row that starts on a line of the file.
type Remark struct {
	Line int `json:"line"`
	// Entry names the vault's entry that the remark concerns, if any.
	Entry string `json:"entry,omitempty"`
	Text  string `json:"text"`
}

// account tells whether two logins are for the same user of the same page.
type account struct{ url, username string }

// content tells whether two logins are the same.
type content struct {
	account
	password, totp string
}

func contentOf(url string, v backend.Values) content {
	return content{account{strings.TrimSuffix(url, "/"), v.Username.Reveal()}, v.Password.Reveal(), v.TOTP.URI().Reveal()}
}

// Merge adds the export's logins to a vault, none of them approved. An account
// that the vault already has with other values is skipped unless replace is set.
func (e Export) Merge(tx *vault.Tx, replace bool) (Report, error) {
	report := Report{Added: []string{}, Replaced: []string{}, Skipped: append([]Remark{}, e.skipped...), Notes: []Remark{}}
	inFile := map[content]bool{}
	for _, l := range e.logins {
		inFile[contentOf(l.url, l.Values)] = true
	}
	same, outdated := map[content]string{}, map[account]vault.Entry{}
	for _, entry := range tx.List() {
		c := contentOf(entry.URL, entry.Values)
		same[c] = entry.Name
		if entry.Ref == nil && !inFile[c] {
			outdated[c.account] = entry
		}
	}

	names := namer{taken: tx.Has, next: map[string]int{}}
	for _, l := range e.logins {
		c := contentOf(l.url, l.Values)
		entry, differs := outdated[c.account]
		switch {
		case same[c] != "":
			report.Skipped = append(report.Skipped, Remark{l.line, same[c], "the vault already has this login"})
			continue
		case differs && !replace:
			report.Skipped = append(report.Skipped, Remark{l.line, entry.Name,
				"the vault has this account with another password or TOTP key; --replace takes the file's"})
			continue
		case differs:
			delete(outdated, c.account)
			entry.Password = l.Password
			if !l.TOTP.Empty() { // most browsers export none
				entry.TOTP = l.TOTP
			}
			report.Replaced = append(report.Replaced, entry.Name)
		default:
			entry = vault.Entry{Name: names.free(l.name()), URL: l.url, Values: l.Values}
			report.Added = append(report.Added, entry.Name)
		}
		entry.Approval = vault.Pending
		if err := tx.Put(entry); err != nil {
			return Report{}, err
		}
		same[c] = entry.Name
		for _, note := range l.notes {
			report.Notes = append(report.Notes, Remark{l.line, entry.Name, note})
		}
	}
	slices.SortFunc(report.Skipped, func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) })
	return report, nil
}

// name makes a name that needs no quotes in a shell. Agents see names, so a
// title that gives away one of the login's values yields to the site's host.
func (l login) name() string {
	title, host := slug(l.title), slug(strings.TrimPrefix(origin.Of(l.url).Host(), "www."))
	user, _, _ := strings.Cut(l.Username.Reveal(), "@")
	private := []string{user, l.Password.Reveal(), l.TOTP.Seed().Reveal()}
	for _, value := range private {
		if value = foldHeading(value); len(value) >= 3 && strings.Contains(foldHeading(l.title), value) {
			title = ""
		}
	}
	if strings.Contains(l.title, "://") {
		title = ""
	}
	return cmp.Or(title, host, "login")
}

func slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '.'
	})
	letters := []rune(strings.Join(words, "-"))
	return strings.Trim(string(letters[:min(len(letters), maxTitleLength)]), ".-")
}

// namer numbers the names that are taken.
type namer struct {
	taken func(string) bool
	next  map[string]int // spares a search from 2 for each of a thousand namesakes
}

func (n namer) free(base string) string {
	name := base
	for n.taken(name) {
		n.next[base] = max(n.next[base], 1) + 1
		name = fmt.Sprintf("%s-%d", base, n.next[base])
	}
	return name
}
