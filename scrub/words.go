package scrub

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// followers lists the consonants that follow each consonant in ordinary words
// of languages in Latin script. Random letters soon break it.
var followers = [26]string{
	'b' - 'a': "bjlmrsty", 'c' - 'a': "chklqrst", 'd' - 'a': "bdglmnprstvw", 'f' - 'a': "flrst",
	'g' - 'a': "ghlmnrst", 'h' - 'a': "blmnrstw", 'k' - 'a': "bfglnrstw", 'l' - 'a': "bcdfgklmprstvw",
	'm' - 'a': "blmnps", 'n' - 'a': "bcdfghjklmnpqrstvwz", 'p' - 'a': "dfhlprst", 'r' - 'a': "bcdfgklmnprstvwz",
	's' - 'a': "bcfhklmnpqstw", 't' - 'a': "bcfhlmnprstwz", 'w' - 'a': "hlnrs", 'x' - 'a': "cpt", 'z' - 'a': "z",
}

const longestWord = 20

// stumbles counts the places where letters are hard to say. Letters of other
// scripts are taken on trust.
func stumbles(word string) (count int) {
	consonants := 0
	var previous byte
	for i := range len(word) {
		c := word[i] | 0x20
		if !isLetter(word[i]) || vowels>>(c-'a')&1 != 0 {
			if previous == 'q' && c != 'u' {
				count++
			}
			consonants, previous = 0, 0
			continue
		}
		if consonants++; consonants > 4 || previous != 0 && !oneOf(c, followers[previous-'a']) {
			count++
		}
		previous = c
	}
	if consonants == len(word) {
		count++
	}
	return count
}

const vowels = 1 | 1<<('e'-'a') | 1<<('i'-'a') | 1<<('o'-'a') | 1<<('u'-'a') | uint32(1)<<('y'-'a')

// sayable allows a long word a stumble or two, where a compound's parts meet.
func sayable(word string) bool {
	return len(word) <= 2*longestWord && stumbles(word)*9 <= min(len(word), longestWord)
}

// wordlike reports whether letters could be a word of a human language: in one
// case or capitalised, and possible to say.
func wordlike(word string) bool {
	letters, capitals := 0, 0
	for i, r := range word {
		if letters++; !unicode.IsLetter(r) || letters > longestWord {
			return false
		}
		if i > 0 && unicode.IsUpper(r) {
			capitals++
		}
	}
	return letters > 0 && (capitals == 0 || capitals == letters-1 && !isLower(word[0])) && stumbles(word) == 0
}

// parts yields the numbers and words of an identifier, split at camel case,
// and whether each is glued to the one before.
func parts(s string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for i := 0; i < len(s); {
			end := skip(s, i, isDigit)
			if end == i {
				if end = skip(s, i, isUpper); end-i > 1 && end < len(s) && isLower(s[end]) {
					end--
				} else {
					end = skip(s, end, isLower)
				}
			}
			if end == i {
				i++
				continue
			}
			if !yield(s[i:end], i > 0 && isAlnum(s[i-1])) {
				return
			}
			i = end
		}
	}
}

// texture counts how much of a string reads as words and numbers.
type texture struct {
	letters, digits int
	spelled         int // letters in words
	switches        int // changes of case or between letters and digits
	gibberish       int // the longest run of letters that is no word
}

func textureOf(s string) (t texture) {
	for part, glued := range parts(s) {
		if glued {
			t.switches++
		}
		if isDigit(part[0]) {
			t.digits += len(part)
			continue
		}
		t.letters += len(part)
		if len(part) >= 3 && sayable(part) {
			t.spelled += len(part)
		} else {
			t.gibberish = max(t.gibberish, len(part))
		}
	}
	return t
}

// wordy reports whether the string is mostly words, as names and slugs are.
func (t texture) wordy() bool {
	return t.spelled*10 >= t.letters*7 && t.spelled >= t.switches*7/2
}

// randomLooking reports whether a string reads as drawn by a machine, and not
// as a name, a date or a serial number.
func randomLooking(s string) bool {
	const enough = 256
	t := textureOf(s[:min(len(s), enough)])
	if t.letters == 0 || isDate(s) {
		return false
	}
	return hashShaped(s) || !t.wordy() && (t.switches >= 3 || t.gibberish >= 8)
}

// unbroken reports whether a string is too long a run of letters and digits to
// be anything but a token, where a token is expected.
func unbroken(s string) bool {
	return len(s) > longestWord && every(s, isAlnum) && (!some(s, isUpper) || !some(s, isLower))
}

// hashShaped reports whether s looks like a commit hash, a checksum or a UUID.
func hashShaped(s string) bool { return len(s) >= 16 && every(s, isHex) || isUUID(s) }

func isUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' &&
		every(s, func(c byte) bool { return c == '-' || isHex(c) })
}

func isDate(s string) bool {
	return len(s) >= 10 && len(s) <= 32 && (s[0] == '1' || s[0] == '2') && skip(s, 0, isDigit) == 4 &&
		oneOf(s[4], "-/.") && skip(s, 5, isDigit) == 7 && s[7] == s[4]
}

// plainWord reports whether a stretch of page text is one ordinary word, give
// or take a few characters of the words beside it.
func plainWord(stretch string) bool {
	const strays = 3
	var longest string
	total := 0
	for word := range strings.FieldsFuncSeq(stretch, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if total += utf8.RuneCountInString(word); len(word) > len(longest) {
			longest = word
		}
	}
	return total-utf8.RuneCountInString(longest) <= strays && wordlike(longest)
}
