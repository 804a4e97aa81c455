package shown

import (
	"slices"
	"strings"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// In commands and code, a value's place may be all that calls it a password.

// placedPassword masks the password in a word of a command or a connection string.
func (s *finder) placedPassword(start, end int) bool {
	word := strings.TrimRight(s.Text[start:end], `"'`)
	secret := s.passwordOfUser(start, word)
	if secret == "" {
		secret = s.passwordOfFlag(start, word)
	}
	if secret == "" {
		return false
	}
	start += strings.LastIndex(word, secret)
	s.add(match.Token, start, start+len(secret))
	return true
}

// passwordOfUser reads "-u name:password", "-U name%password", "-u key:", "/user:name password" and "name:password@host".
func (s *finder) passwordOfUser(start int, word string) string {
	const reach = 64
	flag := lastWord(s.Text[max(0, start-reach):start])
	if strings.HasPrefix(flag, "/user:") && s.Text[start-1] == ' ' && word != "" && word[0] != '/' && passwordLike(word) {
		return word
	}
	separator := ":"
	if flag == "-U" {
		separator = "%"
	}
	name, password, parted := strings.Cut(strings.TrimLeft(word, `"'`), separator)
	if !parted {
		return ""
	}
	if flag == "-u" || flag == "-U" || flag == "--user" {
		if passwordLike(password) {
			return password
		}
		if len(name) >= LeastToken && chars.RandomLooking(name) {
			return name
		}
	}
	if host := strings.LastIndexByte(password, '@'); host > 0 && generated(password[:host]) {
		return password[:host]
	}
	return ""
}

// passwordOfFlag reads "-p password" and "-ppassword". The same letters stand
// for ports and paths too, so the command must be one that logs in, or the value a machine's.
func (s *finder) passwordOfFlag(start int, word string) string {
	const flag = len(" -p ")
	lead := s.Text[max(0, start-flag):start]
	if len(word) > 2 && word[0] == '-' && chars.OneOf(word[1], "pP") {
		word = word[2:]
	} else if len(lead) < flag || !chars.IsSpace(lead[0]) || lead[1] != '-' || !chars.OneOf(lead[2], "pPaw") || lead[3] != ' ' {
		return ""
	}
	if word = strings.TrimLeft(word, `"'`); !passwordLike(word) || chars.OneOf(word[0], "$/.~") || !meetsRules(word) && !chars.RandomLooking(word) {
		return ""
	}
	before, after := s.context(start, start)
	before = strings.ReplaceAll(before, "\\\n", " ")
	after, _, _ = strings.Cut(strings.ReplaceAll(after, "\\\n", " "), "\n")
	if (s.Text[start] == '-' || !generated(word) || chars.Wordlike(word[:chars.Skip(word, 0, chars.IsLetter)])) && !logsIn(strings.Fields(before[strings.LastIndexByte(before, '\n')+1:]+after)) {
		return ""
	}
	return word
}

// logsIn reports whether a command names a user or a host, or says that it logs in.
func logsIn(command []string) bool {
	for i, word := range command {
		hasValue := i+1 < len(command) && command[i+1][0] != '-'
		if len(word) >= 2 && word[0] == '-' && chars.OneOf(word[1], "uUhHSD") && (len(word) > 4 || hasValue) ||
			slices.Contains([]string{"login", "ssh", "--user", "--username", "--host"}, word) {
			return true
		}
	}
	return false
}

// setByCommand reports whether a text ends in a command that stores a
// credential, such as "config add-authtoken " or "config set api-key ".
func setByCommand(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	words := strings.Fields(line)
	if len(words) < 2 || !strings.HasSuffix(line, " ") || chars.IsUpper(line[0]) { // as a commit's message does
		return false
	}
	last := words[len(words)-1]
	if said := readLabel(last, true); said.firmness != named || said.cues&(cueSecret|cuePassword) == 0 {
		return false
	}
	verb, _, joined := strings.Cut(strings.ReplaceAll(last, "_", "-"), "-")
	return joined && slices.Contains([]string{"add", "set", "use", "save"}, verb) || len(words) > 2 && slices.Contains(words[1:], "set")
}

// argumentLabel returns the label of a call's second argument, given the text up
// to its comma: the first in `set("password"`, or "password" in `auth=("anna"`.
func argumentLabel(before string) (label string, ok bool) {
	open := strings.LastIndexByte(before, '(')
	first := strings.TrimSpace(before[open+1:])
	if open < 0 || len(first) < 2 || !chars.OneOf(first[0], `"'`) || strings.IndexByte(first[1:], first[0]) != len(first)-2 {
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
	return chars.Some(word, chars.IsUpper) && chars.Some(word, chars.IsLower) && chars.Some(word, chars.IsDigit) || hasSymbol(word)
}

func hasSymbol(word string) bool {
	return chars.Some(word[1:len(word)-1], func(c byte) bool { return chars.OneOf(c, "!#$%^&*") })
}

// generated reports whether a word looks like a machine's password, and like no hash or reference number.
func generated(word string) bool {
	return len(word) >= LeastNamed && chars.Some(word, chars.IsUpper) && chars.Some(word, chars.IsLower) && !strings.ContainsAny(word, "/@") && chars.RandomLooking(word)
}
