package shown

import (
	"math/bits"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
)

// firmness is how firmly a page calls something a credential.
type firmness int8

const (
	denied    firmness = iota - 1 // it calls it something else
	uncalled                      // it says nothing
	nearby                        // it speaks of credentials close by
	announced                     // it introduces it as one
	named                         // its label ends in a word for one
)

// reading is what a label says of its value.
type reading struct {
	firmness firmness
	cues     uint64
	last     uint64 // the cues that its last word adds
	explicit bool   // the words surely are a label, and not just the text before the value
}

// labelWords is the most that a label has, unless punctuation marks it.
const labelWords = 4

// readLabel judges the words that introduce a value: a field's name, a column's
// header, a key in JSON.
func readLabel(label string, explicit bool) reading {
	const longestLabel = 120
	vocabulary := cueWords()
	if len(label) > longestLabel {
		label = label[len(label)-longestLabel:]
	}
	cues := vocabulary.MatchName(label)
	if explicit && cues&cueSetting != 0 && cues&cueCredential == 0 && vocabulary.Match(lastWord(dom.FoldName(label)))&cueSetting != 0 {
		return reading{named, cueKey, cueKey, true}
	}
	if cues&(cueCredential|cueOrdinary|cueHarmless) == 0 {
		return reading{}
	}
	if aside := strings.IndexByte(label, '('); aside > 0 {
		label = label[:aside]
	}
	label = dom.FoldName(label)
	words := strings.Fields(label)
	if cues&cueOf != 0 && cues&cueCredential != 0 {
		words = withoutOwner(words, explicit)
	}
	if explicit && len(words) > 1 && chars.Every(words[len(words)-1], chars.IsDigit) { // "Key 2", "SHA256"
		words = words[:len(words)-1]
	}
	for len(words) > 1 && vocabulary.Match(words[len(words)-1])&cueFiller != 0 {
		words, explicit = words[:len(words)-1], true
	}
	// What the label's last word adds to it is what the value is.
	last := lastCues(vocabulary, words)
	switch {
	case cues&cueHarmless != 0, last&cueOrdinary != 0 && last&cueSecret == 0:
		return reading{denied, cues, last, explicit}
	case cues&cueCredential == 0:
		return reading{}
	case !explicit && (len(words) > labelWords || cues&cueChange != 0):
		return reading{nearby, cues, last, explicit}
	case last&cueCredential != 0:
		return reading{named, cues, last, explicit}
	}
	return reading{announced, cues, last, explicit}
}

// lastCues returns the lists that have a phrase which ends with the last word.
func lastCues(vocabulary *dom.Vocabulary, words []string) uint64 {
	count := len(words)
	in := func(from, to int) uint64 { return vocabulary.Match(strings.Join(words[max(0, from):max(0, to)], " ")) }
	return in(count-1, count) | in(count-3, count)&^in(count-3, count-1)
}

// withoutOwner cuts "password for the database" down to "password".
func withoutOwner(words []string, explicit bool) []string {
	vocabulary := cueWords()
	names := func(words []string) bool { return vocabulary.Match(strings.Join(words, " "))&cueCredential != 0 }
	for i := 1; i < len(words)-1; i++ {
		if vocabulary.Match(words[i])&cueOf != 0 && names(words[:i]) && (explicit || words[i] == "for" || !names(words[:i-1])) {
			return words[:i]
		}
	}
	return words
}

func lastWord(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, ' ')+1:]
}

// labelAbove looks past a line or two of help, or a button, for the label of a
// value that starts a line. A plural is a menu's entry, and labels nothing.
func labelAbove(before string) reading {
	const mostBetween, leastHelp = 3, 20
	rest, startsLine := strings.CutSuffix(before, "\n")
	for between := 0; startsLine && between <= mostBetween; between++ {
		at := strings.LastIndexByte(rest, '\n')
		line := rest[at+1:]
		if between > 0 {
			said := readLabel(line, false)
			if said.firmness == named && said.cues&(cueSecret|cuePassword) != 0 && !strings.HasSuffix(line, "s") {
				return said
			}
		}
		isHelp := len(line) >= leastHelp && strings.Count(line, " ") >= labelWords-1 || strings.HasSuffix(line, "。")
		if !isHelp && !isButton(line) {
			break
		}
		rest, startsLine = rest[:max(at, 0)], at >= 0
	}
	return reading{}
}

func isButton(line string) bool {
	return slices.ContainsFunc([]string{"show", "hide", "reveal", "copy"}, func(verb string) bool { return strings.EqualFold(line, verb) })
}

// labelBefore returns the words that lead up to a position, and whether
// punctuation makes them a label.
func labelBefore(text string, at int) (label string, explicit bool) {
	const reach = 100
	before := strings.TrimRight(text[max(0, at-reach):at], " \n\"'`“‘([<\\")
	if call, ok := strings.CutSuffix(before, ","); ok && at > 0 && chars.OneOf(text[at-1], `"'`) {
		if label, ok = argumentLabel(call); ok {
			return label, true
		}
	}
	label = strings.TrimRight(before, ":=：>→ \"'\\")
	explicit = len(label) < len(before) || strings.HasPrefix(label[strings.LastIndexAny(label, " \n")+1:], "--") // a command's flag
	if name := nameOfValue(label); explicit && name != "" {
		return name, true
	}
	label = label[strings.LastIndexAny(label, "\n,;&?!{|")+1:]
	if stop := strings.LastIndex(label, ". "); stop >= 0 {
		label = label[stop+2:]
	}
	return label, explicit
}

// readSurroundings judges the sentences around a value.
func readSurroundings(before, after string) firmness {
	cues, later := cueWords().Match(before), cueWords().Match(after)
	if cues&cueCredential != 0 {
		cues |= later & (cueCopy | cueOnce)
	} else if later&cueCredential != 0 && later&cueAnnounces != 0 {
		cues = later
	}
	switch {
	case cues&cueCredential == 0:
		return uncalled
	case bits.OnesCount64(cues&cueAnnounces) >= 2:
		return announced
	}
	return nearby
}

// speakingOf leaves out the other lines that only mention a credential. If the
// value has words of its own before it, as in "Customer cus_…", that is every
// line that does not introduce one; otherwise, the likes of "Change password".
func speakingOf(before, after string) (string, string) {
	vocabulary := cueWords()
	above := strings.Split(before, "\n")
	own := above[len(above)-1]
	hasLabel := slices.ContainsFunc(strings.Fields(dom.Fold(own)), func(word string) bool {
		return chars.Wordlike(word) && vocabulary.Match(word)&(cueFiller|cueAnnounces) == 0
	})
	aside := func(line string) bool {
		cues := vocabulary.Match(line)
		if cues&cueCredential == 0 {
			return hasLabel && cues&cueOnce == 0
		}
		firstWord, _, _ := strings.Cut(line, " ")
		if vocabulary.Match(firstWord)&cueChange != 0 && cues&(cuePoints|cueMade|cueCopy|cueOnce) == 0 {
			return hasLabel || cues&cueCredential == cuePassword && strings.Count(line, " ") < labelWords
		}
		return hasLabel && cues&(cueAnnounces|cuePoints) == 0 && readLabel(labelBefore(line, len(line))).firmness != named
	}
	below := strings.Split(after, "\n")
	below = append(below[:1], slices.DeleteFunc(below[1:], func(line string) bool {
		return aside(line) || hasLabel && vocabulary.Match(line)&(cueCopy|cueOnce) == 0
	})...)
	return strings.Join(append(slices.DeleteFunc(above[:len(above)-1], aside), own), "\n"), strings.Join(below, "\n")
}

// inSentence reports whether a value stands in a sentence that calls it a
// credential: "use the token … to call", "… is your key".
func inSentence(before, after string) bool {
	after, _, _ = strings.Cut(after, "\n")
	next, rest, _ := strings.Cut(strings.TrimLeft(after, " \"'`”’"), " ")
	if rest, _, _ = strings.Cut(rest, "."); next == "is" || next == "ist" || next == "est" || next == "es" {
		return readLabel(rest, true).firmness == named
	}
	label, _ := labelBefore(before, len(before))
	said := readLabel(label, true)
	return said.firmness == named && said.cues&cueSecret != 0 && strings.HasSuffix(before, " ") &&
		strings.Contains(" to in as for when with and ", " "+next+" ") && (said.cues&cueChange == 0 || strings.HasPrefix(dom.Fold(label), "use "))
}

// NamesPassword reports whether a field's label calls it a password.
func NamesPassword(label string) bool {
	said := readLabel(label, false)
	return said.firmness == named && said.cues&cuePassword != 0
}

// Decides reports whether a label says that its value is a credential, or that it is none.
func Decides(label string) bool { return readLabel(label, true).firmness != uncalled }

// Announces reports whether a label or an attribute introduces a credential.
func Announces(label string) bool { return readLabel(label, true).firmness >= announced }

// MentionsKey reports whether a name speaks of a key, a token or a secret.
func MentionsKey(name string) bool { return cueWords().MatchName(name)&(cueSecret|cueKey) != 0 }

// AsksForSecret reports whether the words of a field speak of a credential, a code or a security question.
func AsksForSecret(words string) bool {
	return cueWords().MatchName(words)&(cueCredential|cueAnswer) != 0
}

// Heralds reports whether a line says that a credential is at hand, which a picture beside it may hold.
func Heralds(line string) bool {
	cues := cueWords().Match(line)
	if cues&cueCredential == 0 || cues&cueHarmless != 0 {
		return false
	}
	return cues&cueAnnounces != 0 || readLabel(strings.TrimRight(line, ": "), false).firmness == named ||
		strings.Contains(strings.ToLower(line), "authenticator")
}
