package chars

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

// Few is a number of characters that is too small to be a secret.
const Few = 3

// LongestWord is the most letters that count as one word.
const LongestWord = 20

// HardSpots counts the places where letters are hard to say. Letters of other
// scripts are taken on trust.
func HardSpots(word string) (count int) {
	consonants := 0
	var previous byte
	for i := range len(word) {
		c := word[i] | 0x20
		if !IsLetter(word[i]) || vowels>>(c-'a')&1 != 0 {
			if previous == 'q' && c != 'u' {
				count++
			}
			consonants, previous = 0, 0
			continue
		}
		if consonants++; consonants > 4 || previous != 0 && !OneOf(c, followers[previous-'a']) {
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

// sayable allows a long word a hard spot or two, where a compound's parts meet.
func sayable(word string) bool {
	return len(word) <= 2*LongestWord && HardSpots(word)*9 <= min(len(word), LongestWord)
}

// Wordlike reports whether letters could be a word of a human language: in one
// case or capitalised, and possible to say.
func Wordlike(word string) bool {
	letters, capitals := 0, 0
	for i, r := range word {
		if letters++; !unicode.IsLetter(r) || letters > LongestWord {
			return false
		}
		if i > 0 && unicode.IsUpper(r) {
			capitals++
		}
	}
	return letters > 0 && (capitals == 0 || capitals == letters-1 && !IsLower(word[0])) && HardSpots(word) == 0
}

// parts yields the numbers and words of an identifier, split at camel case,
// and whether each is glued to the one before.
func parts(s string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for i := 0; i < len(s); {
			end := Skip(s, i, IsDigit)
			if end == i {
				if end = Skip(s, i, IsUpper); end-i > 1 && end < len(s) && IsLower(s[end]) {
					end--
				} else {
					end = Skip(s, end, IsLower)
				}
			}
			if end == i {
				i++
				continue
			}
			if !yield(s[i:end], i > 0 && IsAlnum(s[i-1])) {
				return
			}
			i = end
		}
	}
}

// Texture counts how much of a string reads as words and numbers.
type Texture struct {
	Letters, Digits int
	Spelled         int // letters in words
	Switches        int // changes of case or between letters and digits
	Gibberish       int // the longest run of letters that is no word
}

// TextureOf measures a string.
func TextureOf(s string) (t Texture) {
	for part, glued := range parts(s) {
		if glued {
			t.Switches++
		}
		if IsDigit(part[0]) {
			t.Digits += len(part)
			continue
		}
		t.Letters += len(part)
		if len(part) >= 3 && sayable(part) {
			t.Spelled += len(part)
		} else {
			t.Gibberish = max(t.Gibberish, len(part))
		}
	}
	return t
}

// Wordy reports whether the string is mostly words, as names and slugs are.
func (t Texture) Wordy() bool {
	return t.Spelled*10 >= t.Letters*7 && t.Spelled >= t.Switches*7/2
}

// RandomLooking reports whether a string reads as drawn by a machine, and not
// as a name, a date or a serial number.
func RandomLooking(s string) bool {
	const enough = 256
	t := TextureOf(s[:min(len(s), enough)])
	if t.Letters == 0 || IsDate(s) {
		return false
	}
	return HashShaped(s) || !t.Wordy() && (t.Switches >= 3 || t.Gibberish >= 8)
}

// Unbroken reports whether a string is too long a run of letters and digits to
// be anything but a token, where a token is expected.
func Unbroken(s string) bool {
	return len(s) > LongestWord && Every(s, IsAlnum) && (!Some(s, IsUpper) || !Some(s, IsLower))
}

// HashShaped reports whether s looks like a commit hash, a checksum or a UUID.
func HashShaped(s string) bool { return len(s) >= 16 && Every(s, IsHex) || IsUUID(s) }

// IsUUID reports whether s is a UUID with its hyphens.
func IsUUID(s string) bool {
	return len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-' &&
		Every(s, func(c byte) bool { return c == '-' || IsHex(c) })
}

// IsDate reports whether s starts like 2031-04-09.
func IsDate(s string) bool {
	return len(s) >= 10 && len(s) <= 32 && (s[0] == '1' || s[0] == '2') && Skip(s, 0, IsDigit) == 4 &&
		OneOf(s[4], "-/.") && Skip(s, 5, IsDigit) == 7 && s[7] == s[4]
}

// PlainWord reports whether a stretch of page text is one ordinary word, give
// or take a few characters of the words beside it.
func PlainWord(stretch string) bool {
	const strays = 3
	var longest string
	total := 0
	for word := range strings.FieldsFuncSeq(stretch, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if total += utf8.RuneCountInString(word); len(word) > len(longest) {
			longest = word
		}
	}
	return total-utf8.RuneCountInString(longest) <= strays && Wordlike(longest)
}

// IsFileName also takes host names.
func IsFileName(s string) bool {
	dot := strings.LastIndexByte(s, '.')
	extension := s[dot+1:]
	return dot > 0 && len(extension) >= 2 && len(extension) <= 5 && Every(extension, IsLower)
}

// Everyday reports whether any text might hold s by chance: it is a word, or a few characters.
func Everyday(s string) bool { return utf8.RuneCountInString(s) <= Few || Wordlike(s) }
