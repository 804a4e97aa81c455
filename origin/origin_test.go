package origin

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOf(t *testing.T) {
	for address, want := range map[string]string{
		"https://Example.COM:443/a?b#c":       "https://example.com",
		" http://example.com:8080 ":           "http://example.com:8080",
		"http://example.com:080/%zz":          "http://example.com",
		"https://bücher.example/":             "https://xn--bcher-kva.example",
		"http://[0:0::1]:81/":                 "http://[::1]:81",
		"https://example.com@other.example/":  "https://other.example",
		`https://other.example\@example.com/`: "https://other.example",
		"https://other.example/?example.com":  "https://other.example",
		"blob:https://example.com/1":          "null",
		"data:text/html,https://example.com":  "null",
		"file:///etc/passwd":                  "null",
		"https://example.com:99999":           "null",
		"example.com":                         "null",
		"null":                                "null",
	} {
		if got := Of(address).String(); got != want {
			t.Errorf("%q: got %s, want %s", address, got, want)
		}
	}
}

func TestSets(t *testing.T) {
	set := Set{Of("https://app.shop.co.uk"), Of("https://127.0.0.1"), Of("https://ada.github.io"), {}}
	for address, want := range map[string][2]bool{
		"https://app.shop.co.uk/x":        {true, true},
		"https://id.shop.co.uk":           {false, true},
		"https://app.shop.co.uk:8443":     {false, true},
		"http://app.shop.co.uk":           {false, false},
		"https://other.co.uk":             {false, false},
		"https://app.shop.co.uk.evil.com": {false, false},
		"https://eve.github.io":           {false, false},
		"https://127.0.0.1:8443":          {false, false},
		"about:blank":                     {false, false},
	} {
		if got := [2]bool{set.Has(Of(address)), set.HasSite(Of(address))}; got != want {
			t.Errorf("%s: got exact and same-site %v, want %v", address, got, want)
		}
	}
}

func TestParseDoesNotQuoteTheAddress(t *testing.T) {
	if _, err := Parse("ftp://me:hunter2@example.com"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestNothingAfterTheHostChangesTheOrigin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.StringMatching(`https?://[a-z]{1,8}\.[a-z]{2,5}(:[1-9][0-9]{0,3})?`).Draw(t, "base")
		rest := rapid.SampledFrom([]string{"/", "?", "#", `\`}).Draw(t, "separator") + rapid.String().Draw(t, "rest")
		if o := Of(base + rest); o.Opaque() || o != Of(base) || o != Of(o.String()) {
			t.Fatalf("got %s", o)
		}
	})
}
