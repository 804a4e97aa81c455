package shown

import (
	"strings"
	"unicode/utf8"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// password masks a word that its label calls a password, punctuation and all.
func (s *finder) password(start, end int) bool {
	const longestPassword = 128
	if end-start > longestPassword {
		return false
	}
	if name := chars.Skip(s.Text[:end], start, func(c byte) bool { return chars.IsLetter(c) || c == '_' }); name > start+2 && name < end && chars.OneOf(s.Text[name], ":=") {
		start = name + 1
	}
	word := strings.TrimLeft(s.Text[start:end], `"'`)
	if bare := strings.TrimRight(word, ")]}/>,;"); len(word) < end-start && strings.HasSuffix(bare, s.Text[start:start+1]) {
		word = bare // what follows the closing quote is markup
	}
	word = strings.TrimRight(word, `"'.,;`)
	if !passwordLike(word) {
		return false
	}
	start += strings.Index(s.Text[start:end], word)
	if !s.callsPassword(s.labelled(start, start+len(word)), word, start) {
		return false
	}
	s.add(match.Token, start, start+len(word))
	return true
}

// callsPassword reports whether what is said of a word makes it a password.
// The looser the words, the more it must look like one.
func (s *finder) callsPassword(said reading, word string, start int) bool {
	const shortHash = 12
	sameLine := start > 0 && s.Text[start-1] != '\n'
	switch {
	case said.firmness < nearby:
		return false
	case said.cues&cuePassword == 0: // a secret with more punctuation than tokens have, or "Credentials: name / password"
		return said.cues&cueSecret != 0 && (said.firmness == named && len(word) >= LeastToken && hasSymbol(word) && chars.RandomLooking(word) ||
			strings.HasSuffix(s.Text[:start], " / ") && generated(word))
	case said.firmness == named: // under a label, a login page puts its next label or a hint; after a colon, a value
		return said.explicit || len(word) >= LeastNamed && chars.Some(word, chars.IsDigit) && chars.TextureOf(word).Switches > 0
	case sameLine && said.last&cuePassword != 0 && !s.asksForChange(start):
		commit := chars.Every(word, chars.IsHex) && (len(word) <= shortHash || len(word) == 40)
		return meetsRules(word) || chars.RandomLooking(word) && !commit
	}
	return (sameLine || said.firmness == announced) && generated(word)
}

// asksForChange reports whether the sentence before a position starts like a commit's message.
func (s *finder) asksForChange(at int) bool {
	label, _ := labelBefore(s.Text, at)
	verb, _, _ := strings.Cut(strings.TrimSpace(label), " ")
	return cueWords().Match(verb)&cueChange != 0
}

func passwordLike(word string) bool {
	if len(word) < LeastPassword || chars.IsFileName(word) || chars.IsDate(word) || chars.OneOf(word[0], "([{<") && !generated(word) {
		return false
	}
	t := chars.TextureOf(word)
	if t.Letters+t.Digits < len(word)/2 { // a sentence in a script without spaces
		return false
	}
	phrase := len(word) >= 20 && strings.Count(word, "-") >= 2 && t.Letters+strings.Count(word, "-") == len(word)
	return phrase || t.Digits > 0 && t.Letters > 0 || t.Switches >= 3 && !t.Wordy() || hasSymbol(word)
}

// assigned masks a password of plain words or digits after the sign at a position.
// Prose says "Password: required", so words must be quoted or written as a setting is.
func (s *finder) assigned(sign int) bool {
	const reach = 128
	text := s.Text[:min(len(s.Text), sign+reach)]
	start := chars.Skip(text, sign+1, func(c byte) bool { return c == ' ' })
	if start == len(text) {
		return false
	}
	end := chars.Skip(text, start, func(c byte) bool { return !chars.IsSpace(c) && !chars.OneOf(c, ";&") })
	switch value := text[start:end]; {
	case chars.OneOf(text[start], `"'`):
		start++
		if end = chars.Skip(text, start, func(c byte) bool { return c != text[start-1] && c != '\n' }); end == len(text) || text[end] == '\n' {
			return false
		}
	case !chars.Every(value, chars.IsAlnum):
		if start > sign+1 || text[sign] != '=' || chars.TextureOf(value).Wordy() || strings.ContainsAny(value, `"',()[]/`) {
			return false
		}
	case text[sign] == '=' && start == sign+1:
		end = spacedValueEnd(text, start, end)
	case chars.Every(value, chars.IsDigit):
	case text[sign] != ':' || !endsInSettingName(text[max(0, sign-reach):sign]):
		return false
	default:
		if end = max(end, groupsEnd(text, start)); end < len(text) && text[end] != '\n' {
			return false
		}
	}
	if end-start < LeastPassword || text[start] >= utf8.RuneSelf && !chars.Some(text[start:end], chars.IsAlnum) {
		return false
	}
	if !namesPasswordAt(text, start) || standsIn(text[start:end]) {
		return false
	}
	s.add(match.Token, start, end)
	return true
}

func namesPasswordAt(text string, at int) bool {
	said := readLabel(labelBefore(text, at))
	return said.firmness == named && said.last&cuePassword != 0
}

// spacedValueEnd returns the end of an unquoted value whose first word ends at
// end. It goes on in groups of four, or in bare words up to the end of its line.
func spacedValueEnd(text string, start, end int) int {
	const leastWords = 3
	line, _, _ := strings.Cut(text[start:], "\n")
	line, _, _ = strings.Cut(line, " #")
	line = strings.TrimRight(line, " ")
	if chars.Every(line, func(c byte) bool { return chars.IsLetter(c) || c == ' ' }) && len(strings.Fields(line)) >= leastWords {
		return start + len(line)
	}
	return max(end, groupsEnd(text, start))
}

func endsInSettingName(before string) bool {
	name := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	return name != "" && !strings.Contains(name, " ") && (chars.IsLower(name[0]) || strings.Contains(name, "_"))
}
