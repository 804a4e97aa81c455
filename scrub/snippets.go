package scrub

import (
	"slices"
	"strings"
)

// In commands and code, a value's place may be all that calls it a password.

// placedPassword masks the password in a word of a command or a connection string.
func (s *showing) placedPassword(start, end int) bool {
	word := strings.TrimRight(s.text[start:end], `"'`)
	secret := s.passwordOfUser(start, word)
	if secret == "" {
		secret = s.passwordOfFlag(start, word)
	}
	if secret == "" {
		return false
	}
	start += strings.LastIndex(word, secret)
	s.add(Token, start, start+len(secret))
	return true
}

// passwordOfUser reads "-u name:password", "-u key:" and "name:password@host".
func (s *showing) passwordOfUser(start int, word string) string {
	name, password, parted := strings.Cut(strings.TrimLeft(word, `"'`), ":")
	if !parted {
		return ""
	}
	if strings.HasSuffix(s.text[:start], " -u ") || strings.HasSuffix(s.text[:start], " --user ") {
		if passwordLike(password) {
			return password
		}
		if len(name) >= leastToken && randomLooking(name) {
			return name
		}
	}
	if host := strings.LastIndexByte(password, '@'); host > 0 && generated(password[:host]) {
		return password[:host]
	}
	return ""
}

// passwordOfFlag reads "-p password" and "-ppassword". The same letters stand
// for ports and paths too, so the command must be one that logs in.
func (s *showing) passwordOfFlag(start int, word string) string {
	const flag = len(" -p ")
	lead := s.text[max(0, start-flag):start]
	if len(word) > 2 && word[0] == '-' && oneOf(word[1], "pP") {
		word = word[2:]
	} else if len(lead) < flag || !isSpace(lead[0]) || lead[1] != '-' || !oneOf(lead[2], "pPaw") || lead[3] != ' ' {
		return ""
	}
	if word = strings.TrimLeft(word, `"'`); !passwordLike(word) || oneOf(word[0], "$/.~") || !meetsRules(word) && !randomLooking(word) {
		return ""
	}
	before, after := s.context(start, start)
	before = strings.ReplaceAll(before, "\\\n", " ")
	after, _, _ = strings.Cut(strings.ReplaceAll(after, "\\\n", " "), "\n")
	if !logsIn(strings.Fields(before[strings.LastIndexByte(before, '\n')+1:] + after)) {
		return ""
	}
	return word
}

// logsIn reports whether a command names a user or a host, or says that it logs in.
func logsIn(command []string) bool {
	for i, word := range command {
		hasValue := i+1 < len(command) && command[i+1][0] != '-'
		if len(word) >= 2 && word[0] == '-' && oneOf(word[1], "uUhHSD") && (len(word) > 4 || hasValue) ||
			slices.Contains([]string{"login", "ssh", "--user", "--username", "--host"}, word) {
			return true
		}
	}
	return false
}

// argumentLabel returns the label of a call's second argument, given the text up
// to its comma: the first in `set("password"`, or "password" in `auth=("anna"`.
func argumentLabel(before string) (label string, ok bool) {
	open := strings.LastIndexByte(before, '(')
	first := strings.TrimSpace(before[open+1:])
	if open < 0 || len(first) < 2 || !oneOf(first[0], `"'`) || strings.IndexByte(first[1:], first[0]) != len(first)-2 {
		return "", false
	}
	callee := strings.ToLower(strings.TrimRight(before[:open], "= "))
	if slices.ContainsFunc([]string{"auth", "login", "credential", "credentials"}, func(end string) bool { return strings.HasSuffix(callee, end) }) {
		return "password", true
	}
	return first[1 : len(first)-1], true
}

// meetsRules reports whether a word has what password rules ask for.
func meetsRules(word string) bool {
	return some(word, isUpper) && some(word, isLower) && some(word, isDigit) || hasSymbol(word)
}

func hasSymbol(word string) bool {
	return some(word[1:len(word)-1], func(c byte) bool { return oneOf(c, "!#$%^&*") })
}

// generated reports whether a word looks like a machine's password, and like no hash or reference number.
func generated(word string) bool {
	return len(word) >= leastNamed && some(word, isUpper) && some(word, isLower) && !strings.ContainsAny(word, "/@") && randomLooking(word)
}
