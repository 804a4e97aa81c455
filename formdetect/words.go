package formdetect

import (
	_ "embed"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"keyusher/dom"
)

//go:embed words.txt
var vocabulary string

// meaning is the set of things that a text speaks of.
type meaning uint64

// In the order of meaningNames.
const (
	mLogin meaning = 1 << iota
	mSignUp
	mRecover
	mChange
	mSave
	mNext
	mSend
	mSignOut
	mSearch
	mSubscribe
	mPassword
	mUsername
	mIdent // a word that may name a username: "ID", "name", "number"
	mEmail
	mPhone
	mOTP
	mCode // a word that may name a one-time code: "code", "token"
	mCaptcha
	mRemember
	mTerms
	mConfirm
	mFresh
	mCurrent
	mPersonal
	mRules
	mMember   // "already have an account?"
	mStranger // "no account yet?"
	mVia      // "with", as in "sign in with"
	mFederated
	mPasswordless
	mAnother
	mReveal
	mCancel
	mAccount
	mTenant
	mService
	mSettings
	mMessage
	mNeutral
	mText // any text at all
)

const meaningNames = "login signup recover change save next send signout search subscribe password username ident " +
	"email phone otp code captcha remember terms confirm fresh current personal rules member stranger via " +
	"federated passwordless another reveal cancel account tenant service settings message neutral"

// mPurpose holds the meanings that say what a form is for.
const mPurpose = mLogin | mSignUp | mRecover | mChange

func (m meaning) has(some meaning) bool { return m&some != 0 }

// only reports whether m has one of some and none of rivals.
func (m meaning) only(some, rivals meaning) bool { return m.has(some) && !m.has(rivals) }

// lexicon finds meanings, and the longer phrases that cancel them.
type lexicon struct{ says, cancels *dom.Vocabulary }

var words = sync.OnceValue(func() lexicon {
	phrases := parseVocabulary[meaning](vocabulary, meaningNames)
	says := compile(phrases)
	cancelling := map[string]meaning{}
	for phrase, m := range phrases {
		if inside := meaning(says.Match(phrase)) &^ m; inside != 0 {
			cancelling[phrase] = inside
		}
	}
	return lexicon{says, compile(cancelling)}
})

func compile[Set ~uint64](phrases map[string]Set) *dom.Vocabulary {
	builders := make([]strings.Builder, 64)
	for phrase, m := range phrases {
		for ; m != 0; m &= m - 1 {
			builders[bits.TrailingZeros64(uint64(m))].WriteString(phrase + "\n")
		}
	}
	lists := make([]string, len(builders))
	for i := range builders {
		lists[i] = builders[i].String()
	}
	return dom.NewVocabulary(lists...)
}

func parseVocabulary[Set ~uint64](file, listNames string) map[string]Set {
	names := strings.Fields(listNames)
	phrases := map[string]Set{}
	var current Set
	for line := range strings.Lines(file) {
		line = strings.TrimSpace(line)
		if name, isHeader := strings.CutPrefix(line, "["); isHeader {
			current = 1 << slices.Index(names, strings.TrimSuffix(name, "]"))
		} else if language, list, found := strings.Cut(line, ": "); found && line[0] != '#' {
			for phrase := range strings.SplitSeq(list, ", ") {
				phrases[phrase] |= current
				if !strings.HasPrefix(phrase, "a ") { // "a link" run together is another word
					phrases[strings.ReplaceAll(phrase, " ", "")] |= current
				}
				for _, word := range elidedBefore(language, phrase) {
					phrases[word+"'"+phrase] |= current
				}
			}
		}
	}
	return phrases
}

// elidedBefore lists the words that lose their vowel in front of a phrase.
// Folding drops the apostrophe, so "d'utilisateur" is read as one word.
func elidedBefore(language, phrase string) []string {
	const minLength = 6 // a shorter phrase and one more letter often make another word
	if len(phrase) < minLength || strings.IndexAny(phrase, "aeéiou") != 0 {
		return nil
	}
	switch language {
	case "fr", "ca":
		return []string{"l", "d", "s", "m"}
	case "it":
		return []string{"l", "d", "dell", "all"}
	}
	return nil
}

// maxText is how many bytes of one text or attribute are read.
const maxText = 240

// read returns what the texts speak of. No phrase spans two of them.
func read(texts ...string) (all meaning) {
	for _, text := range texts {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		text = text[:min(len(text), maxText)]
		m := meaning(words().says.MatchName(text))
		if m != 0 {
			m &^= meaning(words().cancels.MatchName(text))
		}
		all |= m | mText
	}
	return all
}

// readAttrs returns what the named attributes of n speak of.
func readAttrs(n *dom.Node, names ...string) (all meaning) {
	for _, attr := range n.Attrs {
		if slices.Contains(names, attr.Name) {
			all |= read(attr.Value)
		}
	}
	return all
}

// readAddress returns what a URL's path and query speak of. The host is left
// out, and so is any address inside the query, which names the page to return to.
func readAddress(address string) meaning {
	if _, rest, absolute := strings.Cut(address, "//"); absolute && len(address)-len(rest) <= len("https://") {
		_, address, _ = strings.Cut(rest, "/")
	}
	path, query, _ := strings.Cut(address, "?")
	if end := strings.IndexAny(query, "%/"); end >= 0 {
		query = query[:end]
	}
	if m := read(path[strings.LastIndexByte(strings.TrimRight(path, "/"), '/')+1:], query); m.has(mPurpose) {
		return m
	}
	return read(path)
}
