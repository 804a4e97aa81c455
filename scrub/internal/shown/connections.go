package shown

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// A connection string's syntax says which part is the password, whatever that looks like.

const leastInConnection = 4

// connection masks the passwords of the connection string that a word is, or is part of.
func (s *finder) connection(start, end int) bool {
	before := len(s.hits)
	s.pairPasswords(start, end)
	s.slashPassword(start, end)
	s.pgpassPassword(start, end)
	return len(s.hits) > before
}

func (s *finder) addPassword(start, end int) {
	if end-start >= leastInConnection && !standsIn(s.Text[start:end]) {
		s.add(match.Token, start, end)
	}
}

// pairPasswords reads "Uid=app;Pwd=password;", where a value may be in quotes or braces.
func (s *finder) pairPasswords(start, end int) {
	const reach = 160
	for sign := start; sign < end; sign++ {
		if s.Text[sign] != '=' {
			continue
		}
		name := chars.SkipBack(s.Text, sign, chars.IsLetter)
		inList, afterComma := strings.HasSuffix(strings.TrimSuffix(s.Text[:name], " "), ";"), name > start && s.Text[name-1] == ','
		rest, _, _ := strings.Cut(s.Text[sign+1:min(len(s.Text), sign+reach)], "\n")
		if name == sign || rest == "" || !inList && !afterComma && !strings.Contains(rest, ";") || !namesPasswordAt(s.Text[name:sign+1], sign+1-name) {
			continue
		}
		if afterComma {
			rest, _, _ = strings.Cut(rest, ",")
		}
		// Commas part a call's arguments too, so there the value must look like a password.
		if from, to := pairValue(rest + "\n"); inList || startsPair(rest[to:]) || afterComma && passwordLike(rest[from:to]) {
			s.addPassword(sign+1+from, sign+1+to)
		}
	}
}

// pairValue returns the bounds of the value that starts the rest of a line.
func pairValue(rest string) (start, end int) {
	if quote := strings.IndexByte(`"'{`, rest[0]); quote >= 0 {
		if length := strings.IndexByte(rest[1:], `"'}`[quote]); length >= 0 && (rest[0] != '{' || !chars.TextureOf(rest[1:1+length]).Wordy()) {
			return 1, 1 + length
		}
	}
	if end = strings.IndexByte(rest, ';'); end < 0 || strings.Contains(rest[:end], `"`) {
		end = len(strings.TrimRight(rest[:chars.Skip(rest, 0, func(c byte) bool { return !chars.IsSpace(c) && c != '"' })], "',"))
	}
	return 0, end
}

// startsPair reports whether another "name=" follows a value.
func startsPair(rest string) bool {
	rest, parted := strings.CutPrefix(strings.TrimLeft(rest, `"'}`), ";")
	name := chars.Skip(rest, 0, func(c byte) bool { return chars.IsLetter(c) || c == ' ' })
	return parted && name > 0 && strings.HasPrefix(rest[name:], "=")
}

// slashPassword reads Oracle's "name/password@host". Packages and actions are
// written "owner/name@version", so more must speak for it.
func (s *finder) slashPassword(start, end int) {
	word := s.Text[start:end]
	slash, at := strings.IndexByte(word, '/'), strings.LastIndexByte(word, '@')
	if slash <= 0 || at <= slash+1 || at == len(word)-1 || strings.Contains(word[slash+1:at], "/") {
		return
	}
	name := chars.SkipBack(word, slash, func(c byte) bool { return chars.IsAlnum(c) || chars.OneOf(c, "_#") })
	password, host := word[slash+1:at], word[at+1:]
	if name == slash || name > 0 && !chars.OneOf(word[name-1], `=:"'(`) {
		return
	}
	before, _ := s.context(start, end)
	line := strings.ToLower(before[strings.LastIndexByte(before, '\n')+1:] + word[:name])
	_, port, _ := strings.Cut(host, ":")
	digits := chars.Skip(port, 0, chars.IsDigit)
	hasPort := digits >= 4 && digits <= 5 && !strings.HasPrefix(host, "sha")
	isClient := slices.ContainsFunc([]string{"sqlplus", "sqlldr", "expdp", "impdp", "oracle:", "conn ", "connect "}, func(name string) bool { return strings.Contains(line, name) })
	looksChosen := passwordLike(password) && (meetsRules(password) || chars.RandomLooking(password))
	if hasPort || isClient || generated(password) || looksChosen && chars.IsLetter(host[0]) && !isVersion(host) {
		s.addPassword(start+slash+1, start+at)
	}
}

func isVersion(s string) bool {
	return len(s) > 1 && s[0] == 'v' && chars.IsDigit(s[1]) || chars.Skip(s, 0, chars.IsHex) >= 7 ||
		slices.ContainsFunc([]string{"main", "master", "latest", "next", "sha"}, func(name string) bool { return strings.HasPrefix(s, name) })
}

// pgpassPassword reads "host:port:database:name:password".
func (s *finder) pgpassPassword(start, end int) {
	const count = 5
	word := strings.TrimRight(s.Text[start:end], `"'`)
	if strings.Count(word, ":")-strings.Count(word, `\:`) != count-1 {
		return
	}
	fields := strings.SplitN(word, ":", count)
	isName := func(field string) bool {
		return field == "*" || field != "" && chars.IsLetter(field[0]) && (len(field) > 4 || !chars.Every(field, chars.IsHex) || field == "db")
	}
	port := fields[1]
	if (port == "*" || len(port) >= 4 && len(port) <= 5 && chars.Every(port, chars.IsDigit)) && isName(fields[2]) && isName(fields[3]) {
		s.addPassword(start+len(word)-len(fields[count-1]), start+len(word))
	}
}

// wifiPasswords reads "WIFI:T:WPA;S:name;P:password;;", the text of a network's QR code.
func (s *finder) wifiPasswords() {
	const reach = 400
	for at := range positionsOf(s.Text, "WIFI:") {
		if found := wifiPassword().FindStringSubmatchIndex(s.Text[at:min(len(s.Text), at+reach)]); found != nil {
			s.addPassword(at+found[2], at+found[3])
		}
	}
}

var wifiPassword = sync.OnceValue(func() *regexp.Regexp {
	const value = `(?:\\.|[^;\\\n])*`
	return regexp.MustCompile(`^WIFI:(?:[A-Z]:` + value + `;)*?P:(` + value + `)`)
})

// positionsOf yields where each occurrence of a word starts.
func positionsOf(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(word) {
			found := strings.Index(text[at:], word)
			if at += found; found < 0 || !yield(at) {
				return
			}
		}
	}
}
