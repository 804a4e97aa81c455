package dom

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// Vocabulary is the keyword matcher that formdetect and signs share. It finds
// which of up to 64 lists of phrases occur in a text, in one pass, and short
// texts cost no allocation. It is safe for concurrent use.
//
// It is an Aho-Corasick automaton with sparse edges: with a table for each
// state, thousands of phrases in many scripts would take tens of megabytes.
type Vocabulary struct {
	labels []byte // the byte that leads to each state; siblings are adjacent
	states []state
}

type state struct {
	lists      uint64 // that have a phrase which ends here
	first, end int32  // its children
	fallback   int32
}

type phrase struct {
	text string
	list uint64
}

// NewVocabulary compiles lists of phrases, separated by "|" or line breaks.
// Phrases are folded, so write them naturally. Each matches whole words, except
// at an end that has a "*" or is in a script without spaces: "sign in" does not
// match "design index", and "*passwort*" matches "Benutzerpasswortfeld".
// Call it from a sync.OnceValue.
func NewVocabulary(lists ...string) *Vocabulary {
	if len(lists) > 64 {
		panic("dom: a Vocabulary holds at most 64 lists")
	}
	var phrases []phrase
	for i, list := range lists {
		for written := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '|' || r == '\n' }) {
			if text := pattern(strings.TrimSpace(written)); text != "" {
				phrases = append(phrases, phrase{text, 1 << i})
			}
		}
	}
	slices.SortFunc(phrases, func(a, b phrase) int { return strings.Compare(a.text, b.text) })
	v := &Vocabulary{labels: []byte{0}, states: []state{{}}}
	v.grow(phrases)
	return v
}

// pattern folds a phrase, with a space at each end that must be a word's end.
func pattern(written string) string {
	text := Fold(written)
	if text == "" {
		return ""
	}
	if first, _ := utf8.DecodeRuneInString(text); written[0] != '*' && !unspaced(first) {
		text = " " + text
	}
	if last, _ := utf8.DecodeLastRuneInString(text); written[len(written)-1] != '*' && !unspaced(last) {
		text += " "
	}
	return text
}

// grow adds states breadth first, so that each one's fallback is complete
// before it is needed. A state stands for a run of the sorted phrases.
func (v *Vocabulary) grow(sorted []phrase) {
	type run struct{ from, to, depth int32 }
	runs := []run{{0, int32(len(sorted)), 0}}
	for at := 0; at < len(runs); at++ {
		from, to, depth := runs[at].from, runs[at].to, runs[at].depth
		v.states[at].first = int32(len(v.states))
		for from < to {
			label := sorted[from].text[depth]
			var child state
			if at > 0 {
				child.fallback = v.step(v.states[at].fallback, label)
				child.lists = v.states[child.fallback].lists
			}
			longer := from
			for ; from < to && sorted[from].text[depth] == label; from++ {
				if len(sorted[from].text) == int(depth)+1 {
					child.lists |= sorted[from].list
					longer++
				}
			}
			v.labels, v.states = append(v.labels, label), append(v.states, child)
			runs = append(runs, run{longer, from, depth + 1})
		}
		v.states[at].end = int32(len(v.states))
	}
}

func (v *Vocabulary) step(at int32, c byte) int32 {
	for {
		s := &v.states[at]
		if s.end-s.first == 1 {
			if v.labels[s.first] == c {
				return s.first
			}
		} else if i := bytes.IndexByte(v.labels[s.first:s.end], c); i >= 0 {
			return s.first + int32(i)
		}
		if at == 0 {
			return 0
		}
		at = s.fallback
	}
}

// Match folds text as Fold does, and sets bit i if a phrase of list i is in it.
func (v *Vocabulary) Match(text string) uint64 { return v.match(text, false) }

// MatchName is Match for ids, classes and addresses, folded as FoldName does.
func (v *Vocabulary) MatchName(name string) uint64 { return v.match(name, true) }

func (v *Vocabulary) match(text string, split bool) (lists uint64) {
	if text == "" {
		return 0
	}
	var room [256]byte
	var at int32
	for _, c := range appendFold(room[:0], text, split) {
		at = v.step(at, c)
		lists |= v.states[at].lists
	}
	return lists
}
