package flows

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// fragment is the length from which a part of a secret counts as a leak.
const fragment = 10

var percentEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[0-9a-fA-F]{2}`) })

// Leaks reports whether text holds a fragment of the secret, whatever its
// letter case and punctuation, plainly or in percent, HTML, hex or base64
// encoding. It shares no code with package scrub, which it checks.
func Leaks(secret, text string) bool {
	unescaped := percentEscape().ReplaceAllStringFunc(html.UnescapeString(text), func(escape string) string {
		b, _ := hex.DecodeString(escape[1:])
		return string(b)
	})
	folded := fold(text) + " " + fold(unescaped)
	if holdsPart(folded, fold(secret), fragment) {
		return true
	}
	if len(secret) < fragment {
		return false
	}
	for skip := range 3 {
		if holdsPart(folded, fold(base64.RawStdEncoding.EncodeToString([]byte(secret[skip:]))), fragment*4/3) {
			return true
		}
	}
	return holdsPart(folded, hex.EncodeToString([]byte(secret)), fragment*2)
}

func holdsPart(text, whole string, length int) bool {
	letters := []rune(whole)
	length = min(length, len(letters))
	for i := 0; length > 0 && i+length <= len(letters); i++ {
		if strings.Contains(text, string(letters[i:i+length])) {
			return true
		}
	}
	return false
}

func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(text))
}
