package signs

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"keyusher/dom"
)

// commonWords are frequent in the languages that have word lists and Latin
// letters, and rare in the others.
//
//go:embed words/common.txt
var commonWords string

var common = sync.OnceValue(func() *dom.Vocabulary { return dom.NewVocabulary(commonWords) })

// listedLanguages are those with word lists, as a page's lang attribute names them.
const listedLanguages = `en de nl sv da no nb nn fr es pt it ro ca pl cs sk sl hr bs sr ru uk bg lt lv fi et hu el tr ar fa he hi th vi id ms ja ko zh`

func inListedScript(r rune) bool {
	return unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Arabic, unicode.Hebrew, unicode.Devanagari,
		unicode.Thai, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

func inOtherScript(r rune) bool {
	return unicode.IsLetter(r) && !unicode.In(r, unicode.Latin, unicode.Common) && !inListedScript(r)
}

func (r *reader) declaresOtherLanguage() bool {
	return slices.ContainsFunc(r.page.Root.Children, func(html *dom.Node) bool {
		language, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(html.Attr("lang")), "_", "-"), "-")
		return language != "" && !slices.Contains(strings.Fields(listedLanguages), language)
	})
}

// unreadable reports whether a page says one thing in a language with no word
// list, and has too few ways on to be an application.
func (r *reader) unreadable() bool {
	const leastWords, mostWords, mostControls = 5, 80, 6
	if r.words > mostWords || r.visibleControls() > mostControls && !r.asksForShortText() || slices.ContainsFunc(r.passages, func(p passage) bool { return p.style&inRecord != 0 }) {
		return false
	}
	const leastSentence = 4 // words; less may be a label or a name in any language
	known, unknown, labels, declared := 0, 0, 0, r.declaresOtherLanguage()
	for i := range r.passages {
		text := withoutEchoes(r.textOf(&r.passages[i]))
		words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) })
		switch own := min(r.passages[i].own, len(words)); {
		case strings.ContainsFunc(text, inOtherScript):
			unknown += max(own, leastWords) // it may have no spaces
		case common().Match(text) != 0 || !declared && strings.ContainsFunc(text, inListedScript):
			known += own
		case own >= leastSentence || declared:
			unknown += own
		default:
			labels += own
		}
	}
	// A step needs few words if it has a field. A footer may be in English.
	return unknown >= leastWords && unknown > 2*known || known == 0 && labels+unknown > 1 && r.asksInUnknownWords()
}

// asksForShortText reports whether a page's fields, but for a search, could only take a code or a secret.
// Its menu is then no sign of an application.
func (r *reader) asksForShortText() bool {
	const longestCode = 8
	asked := slices.DeleteFunc(slices.Clone(r.fields), field.searches)
	return len(asked) > 0 && !slices.ContainsFunc(asked, func(f field) bool {
		limit, err := strconv.Atoi(f.node.Attr("maxlength"))
		return (err != nil || limit > longestCode) && (len(asked) > 1 || !f.node.Is(dom.Masked) && f.node.Attr("inputmode") != "numeric")
	})
}

// asksInUnknownWords reports whether a page has a field, and no control or label that means anything to us.
func (r *reader) asksInUnknownWords() bool {
	return slices.ContainsFunc(r.fields, func(f field) bool { return !f.searches() }) && !r.mentions(^idea(0)) &&
		!slices.ContainsFunc(r.controls, func(c control) bool { return c.says != 0 || common().Match(c.caption) != 0 })
}
