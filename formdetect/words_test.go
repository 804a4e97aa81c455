package formdetect

import (
	"math/bits"
	"slices"
	"strings"
	"testing"
)

func TestVocabularyIsWellFormed(t *testing.T) {
	names := strings.Fields(meaningNames)
	if len(names) != bits.Len64(uint64(mNeutral)) {
		t.Fatalf("%d names for %d meanings", len(names), bits.Len64(uint64(mNeutral)))
	}
	for line := range strings.Lines(vocabulary) {
		line = strings.TrimSpace(line)
		if name, isHeader := strings.CutPrefix(line, "["); isHeader && !slices.Contains(names, strings.TrimSuffix(name, "]")) {
			t.Errorf("unknown meaning %s", line)
		} else if !isHeader && line != "" && line[0] != '#' && strings.Index(line, ": ") != 2 {
			t.Errorf("no language tag: %s", line)
		}
	}
}

func TestEveryPhraseHasItsMeaning(t *testing.T) {
	for phrase, want := range parseVocabulary[meaning](vocabulary, meaningNames) {
		if got := read(phrase); got&want != want {
			t.Errorf("%q means %b, want %b", phrase, got, want)
		}
	}
}

func TestLongerPhraseCancels(t *testing.T) {
	for text, cancelled := range map[string]meaning{
		"One-time password": mPassword, "Kirjaudu ulos": mLogin, "تسجيل الدخول": mSignUp, "退出登录": mLogin, "Zip code": mCode, "tên đăng nhập": mLogin,
	} {
		if read(text).has(cancelled) {
			t.Errorf("%q keeps the meaning of a phrase inside it", text)
		}
	}
}

func TestElidedWordHidesNothing(t *testing.T) {
	for text, want := range map[string]meaning{
		"Nom d’utilisateur": mUsername, "S'inscrire": mSignUp, "Formulaire d'inscription": mSignUp, "Nom d'usuari": mUsername, "Nome dell'utente": mUsername,
	} {
		if !read(text).has(want) {
			t.Errorf("%q lost its meaning", text)
		}
	}
}

func TestAddressIsReadByItsPath(t *testing.T) {
	for address, want := range map[string]meaning{
		"https://login.example.test/":       0,
		"/login/register":                   mSignUp,
		"/login?next=%2Fsignup":             mLogin,
		"/index.php?action=register":        mSignUp,
		"https://example.test/signin/step2": mLogin,
	} {
		if got := readAddress(address) & mPurpose; got != want {
			t.Errorf("%s: got %b, want %b", address, got, want)
		}
	}
}

func TestShippedWeightsCoverTheSignals(t *testing.T) {
	if shipped().String() != fitted {
		t.Error("weights.txt does not list today's signals: run tools/fit, as docs/detection.md says")
	}
}
