package backend

import (
	"cmp"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/tobischo/gokeepasslib/v3"

	"keyusher/fault"
)

// maxPlaceholders ends a circle of placeholders.
const maxPlaceholders = 100

// placeholder matches what KeePass would replace. Other braces are part of the value.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\{(TITLE|USERNAME|PASSWORD|URL|NOTES|UUID|TOTP|TIMEOTP|HMACOTP|PICKCHARS|D[TB]_[A-Z_]+)\}|` +
		`\{(S|REF|URL|T-CONV|T-REPLACE-RX|PICKCHARS|CMD):([^{}]*)\}|\{(?:T-CONV|T-REPLACE-RX|REF):`)
})

// HasKeePassPlaceholder reports whether KeePass would type something else for text.
func HasKeePassPlaceholder(text string) bool {
	return strings.Contains(text, "{") && placeholder().MatchString(text)
}

// expand fills in the placeholders in a text of an entry.
func (all keePassEntries) expand(entry *gokeepasslib.Entry, text string) (string, error) {
	e := expansion{all: all}
	text = e.expand(entry, text)
	return text, e.err
}

type expansion struct {
	all   keePassEntries
	count int
	err   error
}

func (e *expansion) expand(entry *gokeepasslib.Entry, text string) string {
	if !HasKeePassPlaceholder(text) {
		return text
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		if e.count++; e.count > maxPlaceholders {
			return e.fail("its placeholders refer to each other in a circle", "store the value itself")
		}
		parts := placeholder().FindStringSubmatch(found)
		return e.replace(entry, strings.ToUpper(cmp.Or(parts[1], parts[2])), parts[3])
	})
}

func (e *expansion) replace(entry *gokeepasslib.Entry, kind, argument string) string {
	switch kind {
	case "TITLE", "USERNAME", "PASSWORD", "NOTES":
		value, _ := attributeOf(entry, kind)
		return e.expand(entry, value)
	case "UUID":
		return hex.EncodeToString(entry.UUID[:])
	case "URL":
		if part, known := partOfURL(e.expand(entry, entry.GetContent("URL")), strings.ToUpper(argument)); known {
			return part
		}
	case "S":
		if value, exists := attributeOf(entry, argument); exists {
			return e.expand(entry, value)
		}
		return e.fail("an {S:…} placeholder names an attribute that the entry lacks", "add the attribute, or store the value itself")
	case "REF":
		return e.follow(argument)
	case "TOTP", "TIMEOTP":
		// A password that changed by itself could be neither held nor known to have worked.
		return e.fail("its username or password holds a one-time code's placeholder", "remove the placeholder; the code is added where the form asks for it")
	}
	return e.fail("it has a placeholder that only KeePass itself can fill in", "store the value itself")
}

// follow reads WANTED@SEARCHED:TEXT, where a letter stands for each attribute.
func (e *expansion) follow(reference string) string {
	letters, text, _ := strings.Cut(reference, ":")
	wanted, searched, _ := strings.Cut(strings.ToUpper(letters), "@")
	keys := map[string]string{"T": "Title", "U": "UserName", "P": "Password", "A": "URL", "N": "Notes"}
	var found []*gokeepasslib.Entry
	if entry := e.all[uuidKey(text)]; searched == "I" && entry != nil {
		found = append(found, entry)
	} else if keys[searched] != "" {
		for _, entry := range e.all {
			if entry.GetContent(keys[searched]) == text {
				found = append(found, entry)
			}
		}
	}
	if len(found) != 1 || keys[wanted] == "" {
		return e.fail("a {REF:…} placeholder does not lead to exactly one entry", "refer to the entry by its UUID, or store the value itself")
	}
	return e.expand(found[0], found[0].GetContent(keys[wanted]))
}

func (e *expansion) fail(cause, fix string) string {
	if e.err == nil {
		e.err = fault.New("secret_malformed", cause, fix)
	}
	return ""
}

// attributeOf ignores letter case, as KeePass 2 does, unless that tells two attributes apart.
func attributeOf(entry *gokeepasslib.Entry, key string) (value string, exists bool) {
	for _, attribute := range entry.Values {
		if attribute.Key == key || !exists && strings.EqualFold(attribute.Key, key) {
			value, exists = attribute.Value.Content, true
		}
	}
	return value, exists
}

func partOfURL(address, part string) (value string, known bool) {
	if part == "" {
		return address, true
	}
	u, err := url.Parse(address)
	if err != nil {
		return "", false
	}
	value = map[string]string{"HOST": u.Hostname(), "PORT": u.Port(), "SCM": u.Scheme, "PATH": u.Path, "USERNAME": u.User.Username()}[part]
	return value, value != ""
}
