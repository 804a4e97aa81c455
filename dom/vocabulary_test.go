package dom

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"":                 "",
		" — ":              "",
		"  Sign-In! ":      "sign in",
		"Don’t":            "dont",
		"CONTRASEÑA":       "contrasena",
		"Contrasen\u0303a": "contrasena",
		"GİRİŞ çıkış":      "giris cikis",
		"Hasło schließen":  "haslo schliessen",
		"Ｌｏｇｉｎ":            "login",
		"Ещё":              "еще",
		"Googleでログイン":      "google て\u3099ロク\u3099イン",
		"Pass\u00adwort":   "passwort",
		"Đăng nhập":        "dang nhap",
	} {
		if got := Fold(text); got != want {
			t.Errorf("Fold(%q) = %q, want %q", text, got, want)
		}
	}
	if got := FoldName("ctl00$txtUserID_HTMLField2"); got != "ctl 00 txt user id html field 2" {
		t.Errorf("FoldName gave %q", got)
	}
}

func TestVocabulary(t *testing.T) {
	v := NewVocabulary("sign in | ログイン", "*passwort*\nparol*", "*name")
	for text, want := range map[string]uint64{
		"Sign In":              1,
		"design index":         0,
		"Googleでﾛｸﾞｲﾝする":       1,
		"Benutzerpasswortfeld": 2,
		"Parolă, username":     6,
		"usernames, imparol":   0,
	} {
		if got := v.Match(text); got != want {
			t.Errorf("%q matches %b, want %b", text, got, want)
		}
	}
}

func TestVocabularyAgreesWithASearchForEachPhrase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		phrases := rapid.SliceOfN(rapid.StringMatching(`\*?[ab語]([ab 語]{0,3}[ab])?\*?`), 0, 12).Draw(t, "phrases")
		text := rapid.StringMatching(`[abAB 語,]{1,20}`).Draw(t, "text")
		var want uint64
		for i, phrase := range phrases {
			if strings.Contains(" "+Fold(text)+" ", pattern(phrase)) {
				want |= 1 << i
			}
		}
		if got := NewVocabulary(phrases...).Match(text); got != want {
			t.Fatalf("got %b, want %b", got, want)
		}
	})
}
