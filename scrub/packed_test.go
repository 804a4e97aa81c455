package scrub

import (
	"archive/zip"
	"compress/gzip"
	"compress/zlib"
	"encoding/ascii85"
	"encoding/base32"
	"io"
	"math/big"
	"strings"
	"testing"

	"keyusher/secret"
)

func packWith(t testing.TB, format, text string) string {
	t.Helper()
	var out strings.Builder
	var into io.Writer
	var closer io.Closer
	var err error
	switch format {
	case "gzip":
		w := gzip.NewWriter(&out)
		into, closer = w, w
	case "zlib":
		w := zlib.NewWriter(&out)
		into, closer = w, w
	default:
		w := zip.NewWriter(&out)
		closer = w
		into, err = w.Create("settings.txt")
	}
	if err == nil {
		_, err = io.WriteString(into, strings.Repeat("one more setting\n", 20)+text)
	}
	if err != nil || closer.Close() != nil {
		t.Fatal("cannot pack", err)
	}
	return out.String()
}

func TestCompressedSecrets(t *testing.T) {
	for _, format := range []string{"gzip", "zlib", "zip"} {
		s, password := loggedIn(), packWith(t, format, testPassword)
		wantHidden(t, s, format, toBase64(password), "<p>"+toBase64(password))
		if !s.Carries(password) || !s.Guessed(password) {
			t.Errorf("the password passes as %s", format)
		}
		for _, secret := range []string{testPassword, testCookie, testSeed, "API key: " + someKey} {
			if !holds(t, s, packWith(t, format, secret)) {
				t.Errorf("a %s file may hold %s", format, secret)
			}
		}
		if holds(t, s, packWith(t, format, "May,12")) {
			t.Errorf("an ordinary %s file is withheld", format)
		}
	}
}

func TestBareDeflateUUEncodingAndReversal(t *testing.T) {
	// Made with Python's zlib and binascii.
	for _, shown := range []string{"C0syTzZMtTRIMVE7vNJGSftIq7q+QlC5qWlaooFxkgUA", "?5F(W8S%E.3!D-\";#J3PB*\\2%)R\\@4G<U-69A,#-B.", reversed(testCookie), reversed(testUsername)} {
		wantHidden(t, loggedIn(), shown, shown, into("<p>%s")(shown))
	}
}

func TestRarerBases(t *testing.T) {
	base85 := func(text string) string {
		out := make([]byte, ascii85.MaxEncodedLen(len(text)))
		return string(out[:ascii85.Encode(out, []byte(text))])
	}
	number := new(big.Int).SetBytes([]byte(testPassword))
	for _, shown := range []string{
		base85(testPassword), base85("a" + testPassword), base85("abc" + testPassword + "defgh"),
		base32.HexEncoding.EncodeToString([]byte("ab" + testPassword)), number.String(), number.Text(36),
	} {
		wantHidden(t, loggedIn(), shown, shown, into("<p>%s")(shown))
	}
	// The vector of the base58 draft.
	wantSame(t, withPassword("Hello World!").Text("2NEpo7TZRRrLZSi2U").String(), Password.Tag())
}

func TestUnusualUsernameInsideOtherWords(t *testing.T) {
	for _, text := range []string{"backupnoor.4be1c72031.zip", "xnoor_4be1c7x", "noor.4be1…"} {
		if got := loggedIn().Text(text).String(); !strings.Contains(got, Username.Tag()) || strings.Contains(got, "4be1") {
			t.Errorf("%s: %s", text, got)
		}
	}
	s := newScrubber()
	s.Add(Username, secret.New("ana.marinelli@example.test"))
	wantSame(t, s.Text("Diana Marinelli").String(), "Diana Marinelli")
}

func TestLabelGluedToAWordIsNotExpanded(t *testing.T) {
	tag := Username.Tag()
	for _, text := range []string{"x" + tag, tag + "7", "é" + tag} {
		wantSame(t, ExpandLabel(text, Username, "noor"), text)
	}
	if !HasLabel(ExpandLabel(tag+tag, Username, "noor")) {
		t.Error("two labels make one word")
	}
	wantSame(t, ExpandLabel("from:"+tag+" to%20"+tag+".", Username, "noor"), "from:noor to%20noor.")
}
