package scrub

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/secret"
)

func wantHidden(t *testing.T, s *Scrubber, name, shown, markup string) {
	t.Helper()
	out := allFormats(t, viewOf(t, s, "<h1>Before</h1>"+markup+"<h1>After</h1>"))
	if part := leak(shown, out); part != "" || !strings.Contains(out, match.LabelOpen) {
		t.Errorf("%s: %q shows in:\n%s", name, part, out[:min(len(out), 400)])
	}
	if strings.Count(out, "Before") != 3 || strings.Count(out, "After") != 3 {
		t.Errorf("%s: the rest of the page is damaged:\n%s", name, out)
	}
}

func TestEverySecretInEveryEncoding(t *testing.T) {
	for _, value := range []string{testPassword, testSeed, testCookie, "пароль-Надёжный-77", "zq8#Lk2!"} {
		for _, e := range slices.Concat(stackable, restylings) {
			if value == testCookie && e.name == "reversed" || value == "zq8#Lk2!" && e.name == "groups of four" {
				continue
			}
			s := loggedIn()
			if value != testCookie && value != testSeed {
				s.Add(Password, secret.New(value))
			}
			shown := e.encode(value)
			wantHidden(t, s, value+", "+e.name, shown, into("<p>It is %s today</p>")(shown))
		}
	}
}

func TestEveryPlaceInAPage(t *testing.T) {
	for _, place := range slices.Concat(placements, splittings) {
		for _, shown := range []string{testPassword, toBase64(testPassword), url.QueryEscape(testPassword), testCookie, testSeed} {
			wantHidden(t, loggedIn(), place.name+", "+shown, shown, place.encode(shown))
		}
	}
}

func TestOtherWaysToShowASecret(t *testing.T) {
	key, _ := base32.StdEncoding.DecodeString(testSeed)
	for name, shown := range map[string]string{
		"cut short":           testPassword[:17] + "…",
		"its end":             "…" + testPassword[len(testPassword)-11:],
		"starred":             testPassword[:5] + "******" + testPassword[len(testPassword)-5:],
		"base64 cut short":    toBase64(testPassword)[:12] + "…",
		"hex cut short":       fmt.Sprintf("%x…", testPassword[:6]),
		"accents lost":        strings.NewReplacer("é", "?", "ą", "?").Replace(testPassword),
		"in a Basic header":   toBase64(testUsername + ":" + testPassword),
		"UTF-16 in base64":    toBase64(toUTF16(testPassword)),
		"UTF-16 in hex":       eachByte("%02x ")(toUTF16(testPassword)),
		"binary":              eachByte("%08b ")(testPassword),
		"signed bytes":        fmt.Sprint([]int8{86, 98, 55, 99, 49, 101, 57, 48, 100, 52, 38, -61, -87, 60}),
		"U+ notation":         eachRune("%U ")(testPassword),
		"old escape()":        eachRune("%%u%04X")(testPassword),
		"rot13":               `Io7p1r90q4&é<"+ą'/ Ej55sn03o8`,
		"unsalted hash":       fmt.Sprintf("%x", sha256.Sum256([]byte(testPassword))),
		"base64 in fours":     inGroups(toBase64(testPassword), 4, " "),
		"seed in fours":       strings.ToLower(inGroups(testSeed, 4, " ")),
		"seed's bytes":        fmt.Sprintf("%x", key),
		"cookie cut short":    testCookie[:16] + "…",
		"cookie in a header":  toBase64("sid=" + testCookie),
		"name before the @":   "noor.4be1c7",
		"username in base64":  toBase64("user=" + testUsername),
		"username in a query": url.QueryEscape(testUsername),
	} {
		wantHidden(t, loggedIn(), name, shown, into("<p>%s</p>")(shown))
	}
}

func TestReplacementKeepsItsSurroundings(t *testing.T) {
	p, u := Password.Tag(), Username.Tag()
	for raw, want := range map[string]string{
		"Saved " + testPassword + " today.":                       "Saved " + p + " today.",
		"/export?x=" + url.QueryEscape(testPassword) + "&page=2":  "/export?x=" + p + "&page=2",
		"Basic " + toBase64(testUsername+":"+testPassword) + " .": "Basic " + p + " .",
		"Cookie: sid=" + testCookie + "; theme=dark":              "Cookie: sid=" + Session.Tag() + "; theme=dark",
		"Signed in as " + testUsername + ".":                      "Signed in as " + u + ".",
		"/u/" + url.QueryEscape(testUsername) + "/edit":           "/u/" + u + "/edit",
		"欢迎" + testUsername + "登录":                                "欢迎" + u + "登录",
		"Write to support@example.test":                           "Write to support@example.test",
		"two\nlines \x1b[31m":                                     "two lines [31m",
	} {
		wantSame(t, loggedIn().Text(raw).String(), want)
	}
}

func TestShortEmptyAndOverlappingSecrets(t *testing.T) {
	p, u := Password.Tag(), Username.Tag()
	for _, c := range []struct{ password, username, raw, want string }{
		{"", " ", "nothing to hide", "nothing to hide"},
		{"e7", "a", "a: a table7 e7 and", u + ": a table7 " + p + " and"},
		{"cat", "", "Cat, concatenate, cats", p + ", concatenate, cats"},
		{"a!", "", "a word, a! b", "a word, " + p + " b"},
		{"!?", "", "what!? !? x", "what!? " + p + " x"},
		{"!@#$%^&*()", "", "x!@#$%^&*() y", p + " y"},
		{"secret", "password", "secret, password", p + ", " + u},
		{"nora-4471-xq", "nora", "nora-4471-xq, nora, nor a", p + ", " + u + ", nor a"},
		{"Administrator2031!", "admin", "Administrator 20 of administration", "Administrator 20 of administration"},
		{"correct horse battery staple", "", "a correct answer; correct horse bat…", "a correct answer; " + p + "…"},
		{"hunter2", "", toBase64("admin:hunter2") + " " + toBase64("hunter22"), p + " " + toBase64("hunter22")},
		{"50%41off&amp;x", "", `50%41off\u0026amp;x`, p},
	} {
		s := withPassword(c.password)
		s.Add(Username, secret.New(c.username))
		wantSame(t, s.Text(c.raw).String(), c.want)
	}
}

func TestNameBetweenElementsIsAWholeWord(t *testing.T) {
	s := newScrubber()
	s.Add(Username, secret.New("nora"))
	s.Add(Code, secret.New("204816"))
	got := body(t, viewOf(t, s, "<p><span>Signed in as</span><span>nora</span><p>204 816, not 1204816 or 2,048.16"), Options{})
	wantSame(t, got, "- text: Signed in as"+Username.Tag()+"\n- text: "+Code.Tag()+", not 1204816 or 2,048.16")
}

func TestCarries(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(`{"typed":"` + testPassword + `"}`))
	_ = w.Close()
	for _, c := range []struct {
		password, data string
		want           bool
	}{
		{testPassword, "a=1&p=" + url.QueryEscape(testPassword), true},
		{testPassword, "d=" + url.QueryEscape(toBase64(`{"v":"`+testPassword[:12]+`"}`)), true},
		{testPassword, packed.String(), true},
		{testPassword, "xylophone " + testPassword[:8], false},
		{"admin", "u=1&p=admin", true},
		{"admin", `{"p": "admin"}`, true},
		{"admin", "Basic " + toBase64("root:admin"), true},
		{"admin", "https://cdn.example/admin/app.js", false},
		{"admin", "title=The admin page", false},
	} {
		if got := withPassword(c.password).Carries(c.data); got != c.want {
			t.Errorf("Carries(%q) = %v", c.data, got)
		}
	}
}

func holds(t failer, s *Scrubber, file string) bool {
	t.Helper()
	found, err := s.HoldsFile(strings.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatalf("holds: %v", err)
	}
	return found
}

func TestHolds(t *testing.T) {
	for data, want := range map[string]bool{
		"id,user\n1," + testUsername:                      false,
		"id,commit\n1,5d41402abc4b2a76b9719d911017c592":   false,
		"id,pw\n1," + testPassword:                        true,
		"sid " + testCookie:                               true,
		"API_TOKEN=Zk3vQ9xT1bLm7RwYp2Hd\n":                true,
		"Recovery codes\n\n48213-90417\n77310-28856\n":    true,
		"Your backup finished.\n48213-90417\n77310-28856": false,
	} {
		if got := holds(t, loggedIn(), data); got != want {
			t.Errorf("Holds(%q) = %v", data, got)
		}
	}
}

func TestHoldsInALongFile(t *testing.T) {
	filler, key := strings.Repeat("one more line\n", 30_000), "API key: "+someKey+"\n"
	s := loggedIn()
	if !holds(t, s, filler+key+filler) || holds(t, s, key+filler+"\x00") || !holds(t, s, "\x00"+filler+testCookie) {
		t.Error("a shown secret counts in a file of text alone, and a known one in any")
	}
}

func TestGuesses(t *testing.T) {
	s := loggedIn()
	for text, want := range map[string]bool{
		testPassword: true, "try " + testPassword[:10]: true, toBase64(testPassword): true,
		testPassword[:9]: false, testUsername: false, Password.Tag(): false,
	} {
		if s.Guessed(text) != want {
			t.Errorf("Guessed(%q) = %v", text, !want)
		}
	}
	for _, place := range placements {
		if _, err := s.View(pageAt(t, "https://other.example/", place.encode(testPassword))); !errors.Is(err, ErrGuess) {
			t.Errorf("%s on another origin: %v", place.name, err)
		}
	}
	framed := pageAt(t, site, "<iframe></iframe>")
	for n := range framed.Root.All() {
		if n.Tag == "iframe" {
			n.Append(pageAt(t, "https://other.example/", into("<p>%s")(testPassword)).Root)
			break
		}
	}
	if _, err := s.View(framed); !errors.Is(err, ErrGuess) {
		t.Errorf("in a foreign frame: %v", err)
	}
}

func TestShortPasswordIsLabelledOnApprovedOriginsOnly(t *testing.T) {
	s := withPassword("tulip")
	v, err := s.View(pageAt(t, "https://other.example/", "<p>rose tulip"))
	if err != nil || s.Guessed("tulip") {
		t.Fatalf("a short password counted as a guess: %v", err)
	}
	wantSame(t, body(t, v, Options{}), "- text: rose tulip")
	if said, err := s.TextFrom(origin.Of("https://other.example"), "tulip"); err != nil || said.String() != "tulip" {
		t.Errorf("a dialog of another origin: %v, %v", said, err)
	}
	wantSame(t, body(t, viewOf(t, s, "<p>rose tulip"), Options{}), "- text: rose "+Password.Tag())
}

func TestWithheldFields(t *testing.T) {
	page := pageAt(t, site, `<input type=password aria-label=Empty><input type=password aria-label=Full value=x>
		<input aria-label=Ours><input aria-label=Card autocomplete=cc-number value=1><input aria-label=Code autocomplete=one-time-code value=1>
		<input type=hidden name=csrf value=abc><span style="-webkit-text-security:disc">plain words</span>`)
	page.Inputs()[2].Flags |= dom.Ours | dom.Withheld | dom.Filled
	v, err := newScrubber().View(page)
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, body(t, v, Options{}), `
- textbox "Empty" [type=password] [ref=e1]
- textbox "Full" [type=password] [ref=e2]: <secret>password</secret>
- textbox "Ours" [ref=e3]: <secret>username</secret>
- textbox "Card" [ref=e4]: <secret>card</secret>
- textbox "Code" [ref=e5]: <secret>code</secret>
- text: ••••••••`)
}

func TestLabelledFieldStaysLabelled(t *testing.T) {
	s := loggedIn()
	for _, step := range []struct{ value, want string }{
		{"by " + testUsername, ": by " + Username.Tag()},
		{"written by " + testUsername, ": written by " + Username.Tag()},
		{"noor.4bXe1c7", ": " + Username.Tag()},
		{"", ""},
		{"noor", ": " + Username.Tag()},
	} {
		v := viewOf(t, s, into(`<input aria-label=Note value="%s">`)(step.value))
		wantSame(t, body(t, v, Options{}), `- textbox "Note" [ref=e1]`+step.want)
		if got := v.Locate("e1")[0].Labelled; got != (step.value != "") {
			t.Errorf("%q: Labelled = %v", step.value, got)
		}
	}
}

func TestNothingPrintsASecret(t *testing.T) {
	s := loggedIn()
	holder := struct {
		secret secret.Value
		*Scrubber
	}{secret.New(testPassword), s}
	if out := fmt.Sprintf("%v %+v %#v %s", holder, s, s, holder.secret); leak(testPassword, out) != "" {
		t.Errorf("printed %s", out)
	}
	wantSame(t, Sayf("said %q", s.Text(testPassword)).String(), `said "`+Password.Tag()+`"`)
}

func TestTextBuiltToStallIsHiddenWhole(t *testing.T) {
	s := newScrubber()
	s.Add(Username, secret.New("b"+strings.Repeat("a", 250)))
	wantSame(t, s.Text(strings.Repeat("a", 100_000)).String(), Hidden.Tag())
}

func drawPassword(t *rapid.T) string {
	// Four digits keep it from being a plain word, which a page may show.
	return rapid.StringMatching(`[A-Za-z]{3}[0-9]{4}[A-Za-z0-9 !-/:-@éąßЖ]{0,12}[A-Za-z]{2}[0-9]{2}[!-/]?`).Draw(t, "password")
}

func TestPropertyStackedEncodingsNeverLeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := drawPassword(t)
		shown := rapid.SampledFrom(restylings).Draw(t, "restyling").encode(password)
		for _, e := range rapid.SliceOfN(rapid.SampledFrom(stackable), 0, 3).Draw(t, "encodings") {
			shown = e.encode(rapid.StringMatching(`([a-z]{1,5}:)?`).Draw(t, "offset") + shown)
		}
		s := withPassword(password)
		if !s.Carries(shown) || !s.Guessed(shown) || !holds(t, s, shown) {
			t.Fatalf("not found in %q", shown)
		}
		out := allFormats(t, viewOf(t, s, rapid.SampledFrom(placements).Draw(t, "place").encode(shown)))
		// A long name is cut, maybe before its label.
		if !strings.Contains(out, Password.Tag()) && len(shown) < longestName-20 || leak(password, out) != "" || s.Carries(out) {
			t.Fatalf("%q shows in:\n%s", shown, out)
		}
	})
}

func TestPropertySplitSecretsNeverLeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := drawPassword(t)
		markup := rapid.SampledFrom(splittings).Draw(t, "splitting").encode(password)
		for _, it := range slices.Collect(viewOf(t, withPassword(password), markup).root.all()) {
			left := strings.ReplaceAll(strings.ReplaceAll(it.name+it.value, Password.Tag(), ""), "Part", "")
			if chars.Fold(left).Symbols != "" {
				t.Fatalf("%q is left of %q", left, password)
			}
		}
	})
}

func TestPropertyOrdinaryTextSurvives(t *testing.T) {
	words := strings.Fields("Change password token key Order 10442 total 1,204.50 on 2031-04-09 naïve 東京 a&b <b> 50% help@example.test")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 30).Draw(t, "words"), " ")
		if got := loggedIn().Text(text).String(); got != text {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
