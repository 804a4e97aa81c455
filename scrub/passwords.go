package scrub

import (
	"strings"
	"unicode/utf8"
)

// password masks a word that its label calls a password, punctuation and all.
func (s *showing) password(start, end int) bool {
	const longestPassword = 128
	if end-start > longestPassword {
		return false
	}
	if name := skip(s.text[:end], start, func(c byte) bool { return isLetter(c) || c == '_' }); name > start+2 && name < end && oneOf(s.text[name], ":=") {
		start = name + 1
	}
	word := strings.TrimRight(strings.TrimLeft(s.text[start:end], `"'`), `"'.,;`)
	if !passwordLike(word) {
		return false
	}
	start += strings.Index(s.text[start:end], word)
	if !s.callsPassword(s.labelled(start, start+len(word)), word, start) {
		return false
	}
	s.add(Token, start, start+len(word))
	return true
}

// callsPassword reports whether what is said of a word makes it a password.
// The looser the words, the more it must look like one.
func (s *showing) callsPassword(said naming, word string, start int) bool {
	const shortHash = 12
	sameLine := start > 0 && s.text[start-1] != '\n'
	switch {
	case said.calling < nearby:
		return false
	case said.cues&cuePassword == 0: // a secret with more punctuation than tokens have, or "Credentials: name / password"
		return said.cues&cueSecret != 0 && (said.calling == named && len(word) >= leastToken && hasSymbol(word) && randomLooking(word) ||
			strings.HasSuffix(s.text[:start], " / ") && generated(word))
	case said.calling == named: // under a label, a login page puts its next label or a hint; after a colon, a value
		return said.explicit || len(word) >= leastNamed && some(word, isDigit) && textureOf(word).switches > 0
	case sameLine && said.last&cuePassword != 0 && !s.asksForChange(start):
		commit := every(word, isHex) && (len(word) <= shortHash || len(word) == 40)
		return meetsRules(word) || randomLooking(word) && !commit
	}
	return (sameLine || said.calling == announced) && generated(word)
}

// asksForChange reports whether the sentence before a position starts like a commit's message.
func (s *showing) asksForChange(at int) bool {
	label, _ := labelBefore(s.text, at)
	verb, _, _ := strings.Cut(strings.TrimSpace(label), " ")
	return cueWords().Match(verb)&cueChange != 0
}

func passwordLike(word string) bool {
	if len(word) < leastPassword || isFileName(word) || isDate(word) || oneOf(word[0], "([{<") && !generated(word) {
		return false
	}
	t := textureOf(word)
	if t.letters+t.digits < len(word)/2 { // a sentence in a script without spaces
		return false
	}
	phrase := len(word) >= 20 && strings.Count(word, "-") >= 2 && t.letters+strings.Count(word, "-") == len(word)
	return phrase || t.digits > 0 && t.letters > 0 || t.switches >= 3 && !t.wordy() || hasSymbol(word)
}

// assigned masks a password of plain words or digits after the sign at a position.
// Prose says "Password: required", so words must be quoted or written as a setting is.
func (s *showing) assigned(sign int) bool {
	const reach = 128
	text := s.text[:min(len(s.text), sign+reach)]
	start := skip(text, sign+1, func(c byte) bool { return c == ' ' })
	if start == len(text) {
		return false
	}
	end := skip(text, start, func(c byte) bool { return !isSpace(c) && !oneOf(c, ";&") })
	switch value := text[start:end]; {
	case oneOf(text[start], `"'`):
		start++
		if end = skip(text, start, func(c byte) bool { return c != text[start-1] && c != '\n' }); end == len(text) || text[end] == '\n' {
			return false
		}
	case !every(value, isAlnum):
		return false
	case every(value, isDigit), text[sign] == '=' && start == sign+1:
	case text[sign] != ':' || end < len(text) && text[end] != '\n' || !endsInSettingName(text[max(0, sign-reach):sign]):
		return false
	}
	if end-start < leastPassword || oneOf(text[start], "$%{<*") || text[start] >= utf8.RuneSelf && !some(text[start:end], isAlnum) {
		return false
	}
	said := readLabel(labelBefore(text, start))
	if said.calling != named || said.last&cuePassword == 0 || cueWords().MatchName(text[start:end])&(cueCredential|cueYours|cueStandIn) != 0 {
		return false
	}
	s.add(Token, start, end)
	return true
}

func endsInSettingName(before string) bool {
	name := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	return name != "" && !strings.Contains(name, " ") && (isLower(name[0]) || strings.Contains(name, "_"))
}
