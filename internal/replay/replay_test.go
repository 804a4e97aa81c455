package replay

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"keyusher/dom"
	"keyusher/fault"
)

const (
	loginForm = `<h1>Sign in</h1><form method=post><input type=hidden name=token><label>Email <input name=email type=email></label>` +
		`<label>Password <input name=password type=password></label><button>Sign in</button><a href=/reset>Forgot password?</a></form>`
	article = `<h1>News</h1><p>Nothing happened.</p>`
	found   = ": login, username 1, password 2"
)

// inFolder makes the files in a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// replay returns what a run prints, having checked the code of its error.
func replay(t *testing.T, options Options, code string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	err := Run(t.Context(), options, &stdout, &stderr)
	if (err == nil) != (code == "") || err != nil && fault.From(err).Code != code {
		t.Fatalf("got %v, want %q; printed\n%s", err, code, &stdout)
	}
	return stdout.String()
}

func paths(names ...string) Options { return Options{Paths: names} }

func zipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return packed.String()
}

func archive(parts ...string) string {
	return "From: <Saved by a browser>\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\ttype=\"text/html\";\r\n\tboundary=\"cut\"\r\n\r\n\r\n--cut\r\n" +
		strings.Join(parts, "\r\n--cut\r\n") + "\r\n--cut--\r\n"
}

func TestFoldersAsBrowsersSaveThem(t *testing.T) {
	inFolder(t, map[string]string{
		"pages/a.HTM":                loginForm,
		"pages/b.html.gz":            zipped(t, loginForm),
		"pages/c d.html":             `<iframe src="./c%20d_files/outer.html"></iframe>`,
		"pages/c d_files/outer.html": `<iframe src=inner.html></iframe><iframe src=outer.html></iframe>`,
		"pages/c d_files/inner.html": loginForm,
		"pages/more/f.html":          `<iframe src=../a.HTM></iframe>`,
		"pages/notes.txt":            loginForm,
		"pages/._a.html":             "\x00\x05",
		"pages/e.mhtml": archive(
			"Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\nContent-Location: https://example.com/\r\n\r\n<iframe src=3D\"cid:fra=\r\nme@1\"></iframe>",
			"Content-Type: text/html\r\nContent-ID: <frame@1>\r\nContent-Transfer-Encoding: base64\r\n\r\n"+base64.StdEncoding.EncodeToString([]byte(loginForm))),
	})
	want := "pages/a.HTM" + found + "\npages/b.html.gz" + found + "\npages/c d.html" + found + "\npages/e.mhtml" + found + "\npages/more/f.html: no login\n"
	if got := replay(t, paths("pages/"), ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCharacterSets(t *testing.T) {
	for _, c := range []struct {
		declared, label string
		encoding        encoding.Encoding
	}{
		{"windows-1251", "Пароль", charmap.Windows1251},
		{"shift_jis", "パスワード", japanese.ShiftJIS},
		{"iso-2022-jp", "パスワード", japanese.ISO2022JP},
		{"utf-8", "Hasło", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"utf-8", "Hasło", unicode.UTF8BOM},
		{"iso-8859-2", "Hasło", unicode.UTF8},
	} {
		page, err := c.encoding.NewEncoder().String("<meta charset=" + c.declared + ">" + strings.Replace(loginForm, "Password", c.label, 1))
		if err != nil {
			t.Fatal(err)
		}
		inFolder(t, map[string]string{"a.html": page})
		if got := replay(t, Options{Paths: []string{"a.html"}, Explain: true}, ""); !strings.Contains(got, `"`+c.label+`"`) {
			t.Errorf("%v gave\n%s", c.encoding, got)
		}
	}
}

func TestEachBadFileGetsItsOwnError(t *testing.T) {
	whole := archive("Content-Type: text/html\r\n\r\n" + loginForm)
	inFolder(t, map[string]string{
		"empty.html": " \n", "picture.html": "\x89PNG\r\n\x1a\n<a>", "data.html": `{"a": "<p>"}`, "words.html": "1 < 2",
		"cut.gz": zipped(t, loginForm)[:40], "cut.mhtml": whole[:len(whole)-30],
		"deep.html": strings.Repeat("<div>", 600), "bare/notes.txt": "",
		"bomb.gz": strings.Repeat(zipped(t, strings.Repeat(" ", 1<<20)), dom.MaxBytes>>20+1),
		"x.html":  loginForm, "x.expected.json": "{\n,", "y.html": loginForm, "y.expected.json": `{"version": 2, "login": true}`,
		"z.html": loginForm, "z.expected.json": `{"loggin": true}`, "good.html": loginForm,
	})
	files := strings.Fields("empty.html picture.html data.html words.html cut.gz cut.mhtml deep.html bomb.gz bare gone.html x.html y.html z.html ./good.html")
	codes := strings.Fields("not_a_page not_a_page not_a_page not_a_page not_a_page not_a_page page_too_deep page_too_large no_pages " +
		"unreadable_file bad_expected bad_expected bad_expected")
	lines := slices.Collect(strings.Lines(replay(t, Options{Paths: files, JSON: true}, "replay_failed")))
	for i, code := range codes {
		var r result
		if err := json.Unmarshal([]byte(lines[i]), &r); err != nil || r.File != files[i] || r.Error == nil || r.Error.Code != code {
			t.Errorf("want %s for %s, got %s", code, files[i], lines[i])
		}
	}
	if want := `{"file":"./good.html","login":true,"username":1,"password":2,"kind":"login",`; !strings.HasPrefix(lines[len(codes)], want) {
		t.Errorf("the good file gave %s", lines[len(codes)])
	}
	replay(t, paths("deep.html"), "page_too_deep")
}

func TestExpectedResults(t *testing.T) {
	formatOne, err := os.ReadFile("testdata/format-1.expected.json")
	if err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{
		"a.html": loginForm, "a.expected.json": string(formatOne),
		"b.html.gz": zipped(t, loginForm), "b.expected.json": "\ufeff" + `{"Login": true, "username": null, "note": "kept"}`,
		"c.html": article,
	})
	want := "./a.html" + found + " [ok]\n./b.html.gz" + found + " [DIFFERS]\n  username: expected none, found 1\n./c.html: no login\n"
	if got := replay(t, paths("."), "replay_differs"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := replay(t, Options{Paths: []string{"."}, Update: true}, ""); strings.Count(got, "[updated]") != 2 {
		t.Errorf("updating gave\n%s", got)
	}
	if got := replay(t, paths("a.html", "a.expected.json", "b.html.gz", "c.html"), ""); strings.Count(got, "[ok]") != 3 {
		t.Errorf("after updating:\n%s", got)
	}
	if kept, err := os.ReadFile("b.expected.json"); err != nil || !bytes.Contains(kept, []byte(`"note": "kept"`)) {
		t.Errorf("updating left %s, %v", kept, err)
	}
}

func TestACapturesExpectedResult(t *testing.T) {
	const signUp = `<h1>Create an account</h1><form><input name=email type=email><input name=password type=password>` +
		`<input name=confirm_password type=password><button>Sign up</button></form>`
	inFolder(t, map[string]string{"a.html": loginForm, "b.html": signUp, "c.html": article, "d.html": article})
	if err := errors.Join(Expect("a.html", "login"), Expect("b.html", "sign_up"), Expect("c.html", ""), Expect("d.html", "login")); err != nil {
		t.Fatal(err)
	}
	replay(t, paths("a.html", "b.html", "c.html"), "")
	replay(t, paths("d.html"), "replay_differs")
	if err := os.WriteFile("a.html", []byte("<input type=hidden>"+loginForm), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := replay(t, paths("a.html"), "replay_differs"); !strings.Contains(got, "password: expected 2, found 3") {
		t.Errorf("a moved field gave\n%s", got)
	}
}

func TestReportDrawsMissesAndStaysInert(t *testing.T) {
	inFolder(t, map[string]string{
		"<img>.html": `<input type=search><div hidden>` + strings.Replace(loginForm, "<button>",
			`"><script>alert(1)</script><img src=https://example.com/ onerror=alert(1)>&lt;/iframe><button>`, 1),
		"<img>.expected.json": `{"login": true, "username": 0, "password": 3}`,
		"b.html":              article, "b.expected.json": `{"login": false}`,
	})
	replay(t, Options{Paths: []string{"."}, Report: "report.out"}, "replay_differs")
	report, err := os.ReadFile("report.out")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Contains(report, []byte("1 of 2 pages as expected (50.0%)")) {
		t.Errorf("the totals are missing from\n%s", report)
	}
	tree, _ := html.Parse(bytes.NewReader(report))
	var drawing string
	for n := range tree.Descendants() {
		if n.Type == html.ElementNode && (n.Data == "script" || n.Data == "img") {
			t.Errorf("the report has a %s element", n.Data)
		}
		drawing += dom.TreeAttr(n, "srcdoc")
	}
	page, err := dom.Parse(strings.NewReader(drawing))
	if err != nil {
		t.Fatal(err)
	}
	var outlines []string
	for _, input := range page.Inputs() {
		outlines = append(outlines, fmt.Sprintf("%s %v", input.Attr("data-replay-outline"), input.Visible()))
	}
	if want := []string{"expected true", " false", "found true", "agreed true"}; !slices.Equal(outlines, want) {
		t.Errorf("outlines are %v, want %v", outlines, want)
	}
}

func TestLiveInputsKeepTheirNumbersInTheFile(t *testing.T) {
	inFolder(t, map[string]string{
		"a.html":           `<meta charset=koi8-r><link rel=stylesheet href=a_files/site.css><input type=search>` + loginForm,
		"a_files/site.css": "h1 { color: teal }",
	})
	// It stands for a script that puts two new inputs first.
	live := func(_ context.Context, source []byte) (*dom.Page, error) {
		if !bytes.Contains(source, []byte("color: teal")) || bytes.Contains(source, []byte("koi8-r")) {
			t.Errorf("the browser was given\n%s", source)
		}
		return dom.Parse(bytes.NewReader(bytes.Replace(source, []byte("<body>"), []byte("<body><input type=hidden><input type=hidden>"), 1)))
	}
	if got := replay(t, Options{Paths: []string{"a.html"}, Live: live}, ""); got != "a.html: login, username 2, password 3\n" {
		t.Errorf("got %s", got)
	}
}

// writerFunc lets a test act on what is printed.
type writerFunc func(text string)

func (f writerFunc) Write(p []byte) (int, error) { f(string(p)); return len(p), nil }

func TestLongRunsShowProgressAndStopWhenCancelled(t *testing.T) {
	inFolder(t, map[string]string{"a.html": loginForm})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	release := make(chan struct{})
	options := Options{Paths: []string{"a.html", "a.html"}, Live: func(context.Context, []byte) (*dom.Page, error) {
		<-release
		return nil, context.Canceled
	}}
	tick := make(chan time.Time, 1)
	tick <- time.Time{}
	var notes []string
	stderr := writerFunc(func(text string) {
		if notes = append(notes, text); len(notes) == 1 {
			cancel()
			close(release)
		}
	})
	err := run(ctx, options, printer{options, writerFunc(func(string) {}), stderr}, tick)
	if !errors.Is(err, context.Canceled) || !slices.Equal(notes, []string{"replay: 0 of 2 pages\n"}) {
		t.Errorf("got %v after %q", err, notes)
	}
}
