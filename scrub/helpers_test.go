package scrub

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"mime/quotedprintable"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/secret"
)

const (
	site         = "https://app.example"
	testPassword = `Vb7c1e90d4&é<"+ą'/ Rw55fa03b8`
	testUsername = "noor.4be1c7@example.test"
	testSeed     = "K5QXI3DPN5VGS3THMV2HG4TPOVXGI2LU"
	testCookie   = "u3Jx-9TqLw0_bZk7Yp2mVd8RfA1sHc6E"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newScrubber() *Scrubber { return New(origin.Set{origin.Of(site)}.Has) }

func withPassword(password string) *Scrubber {
	s := newScrubber()
	s.Add(Password, secret.New(password))
	return s
}

func loggedIn() *Scrubber {
	s := withPassword(testPassword)
	s.Add(Username, secret.New(testUsername))
	s.Add(Seed, secret.New(testSeed))
	s.AddStored("", secret.New(testCookie))
	return s
}

// pageAt parses markup, and gives refs to its controls as a live capture would.
func pageAt(t failer, address, markup string) *dom.Page {
	t.Helper()
	page, err := dom.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatalf("parse: %v", err)
	}
	var ref int32
	for n := range page.Root.All() {
		if n.Document != nil {
			n.Document.URL, n.Document.Origin = address, origin.Of(address)
		}
		if n.Visible() && (n.IsControl() || n.Tag == "a" || n.Tag == "summary" || n.Is(dom.Clickable|dom.Editable)) {
			ref++
			n.Ref = ref
		}
	}
	return page
}

func viewOf(t failer, s *Scrubber, markup string) *View {
	t.Helper()
	v, err := s.View(pageAt(t, site+"/home", markup))
	if err != nil {
		t.Fatalf("view: %v", err)
	}
	return v
}

// body returns a rendering without its first line.
func body(t failer, v *View, o Options) string {
	t.Helper()
	text, err := v.Render(o, nil)
	if err != nil {
		t.Fatalf("render: %v", err)
	}
	if o.Format == FormatJSON {
		return text.String()
	}
	_, rest, _ := strings.Cut(text.String(), "\n")
	return rest
}

func allFormats(t failer, v *View) string {
	t.Helper()
	var out string
	for _, format := range []Format{FormatText, FormatHTML, FormatJSON} {
		out += body(t, v, Options{Format: format, All: true}) + "\n"
	}
	return out
}

// leak returns ten letters and digits of shown that are in output, or all of a
// shorter one. It shares no code with the scrubber.
func leak(shown, output string) string {
	letters := func(s string) []rune {
		return []rune(strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, norm.NFKC.String(s)))
	}
	needle, haystack := letters(shown), string(letters(output))
	size := min(10, len(needle))
	for i := 0; i+size <= len(needle); i++ {
		if part := string(needle[i : i+size]); strings.Contains(haystack, part) {
			return part
		}
	}
	return ""
}

func wantSame(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimSpace(want); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func eachByte(format string) func(string) string {
	return func(s string) string {
		var out strings.Builder
		for _, c := range []byte(s) {
			fmt.Fprintf(&out, format, c)
		}
		return out.String()
	}
}

func eachRune(format string) func(string) string {
	return func(s string) string {
		var out strings.Builder
		for _, r := range s {
			fmt.Fprintf(&out, format, r)
		}
		return out.String()
	}
}

func inGroups(s string, size int, separator string) string {
	var groups []string
	for runes := []rune(s); len(runes) > 0; runes = runes[min(size, len(runes)):] {
		groups = append(groups, string(runes[:min(size, len(runes))]))
	}
	return strings.Join(groups, separator)
}

func reversed(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func toBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func toUTF16(s string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

type encoding struct {
	name   string
	encode func(string) string
}

// stackable holds the encodings that sites put on top of each other.
var stackable = []encoding{
	{"form", url.QueryEscape},
	{"percent", url.PathEscape},
	{"percent, every byte", eachByte("%%%02x")},
	{"entities", html.EscapeString},
	{"decimal entities", eachRune("&#%d;")},
	{"hex entities", eachRune("&#x%X;")},
	{"JSON", func(s string) string { out, _ := json.Marshal(s); return string(out) }},
	{"Go or Python string", func(s string) string { return fmt.Sprintf("%+q", s) }},
	{"JavaScript escapes", eachRune(`\u%04x`)},
	{"byte escapes", eachByte(`\x%02x`)},
	{"octal escapes", eachByte(`\%03o`)},
	{"CSS escapes", eachRune(`\%x `)},
	{"base64", toBase64},
	{"base64url", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }},
	{"wrapped base64", func(s string) string { return inGroups(toBase64(s), 20, "\n") }},
	{"base32", func(s string) string { return base32.StdEncoding.EncodeToString([]byte(s)) }},
	{"hex", func(s string) string { return hex.EncodeToString([]byte(s)) }},
	{"hex with colons", eachByte("%02X:")},
	{"hex literals", eachByte("0x%02x, ")},
	{"decimal bytes", eachByte("%d ")},
	{"code points", eachRune("%d,")},
	{"quoted-printable", func(s string) string {
		var out strings.Builder
		w := quotedprintable.NewWriter(&out)
		_, _ = w.Write([]byte(s))
		_ = w.Close()
		return out.String()
	}},
}

// restylings holds what sites do to the text itself, before any encoding.
var restylings = []encoding{
	{"as it is", func(s string) string { return s }},
	{"upper case", strings.ToUpper},
	{"lower case", strings.ToLower},
	{"decomposed", norm.NFD.String},
	{"full width", width.Widen.String},
	{"zero-width spaces", eachRune("%c\u200b")},
	{"soft hyphens", eachRune("%c\u00ad")},
	{"spaced", eachRune("%c ")},
	{"groups of four", func(s string) string { return inGroups(s, 4, "-") }},
	{"reversed", reversed},
	{"mojibake", func(s string) string { out, _ := charmap.Windows1252.NewDecoder().String(s); return out }},
}

// placements holds the places in a page where text can stand.
var placements = []encoding{
	{"paragraph", into("<p>Value %s here</p>")},
	{"title", into("<title>Saved %s</title>")},
	{"input", into(`<input value="%s">`)},
	{"placeholder", into(`<label>Note <input placeholder="%s"></label>`)},
	{"textarea", into("<textarea>one\n%s\nthree</textarea>")},
	{"editor", into("<div contenteditable><p>%s</p></div>")},
	{"option", into("<select><option>one<option selected>%s</select>")},
	{"label", into("<label>%s <input type=checkbox></label>")},
	{"name", into(`<button aria-label="Copy %s">c</button>`)},
	{"hidden name", into(`<p hidden id=n>%s</p><button aria-labelledby=n></button>`)},
	{"button value", into(`<input type=button value="%s">`)},
	{"tooltip", into(`<button title="%s"></button>`)},
	{"alt", into(`<img alt="%s">`)},
	{"drawing", into(`<svg><text>%s</text></svg>`)},
	{"link target", into(`<a href="//other.example/x?q=%s">Export</a>`)},
	{"code", into("<pre>a\n  %s\nb</pre>")},
	{"spans", split(1, "<p>", "<span>%s</span>", "</p>")},
}

// splittings holds ways to spread text over elements that do not share a line.
var splittings = []encoding{
	{"blocks", split(3, "", "<div>%s</div>", "")},
	{"cells", split(4, "<table><tr>", "<td>%s", "</table>")},
	{"list items", split(1, "<ul>", "<li>%s", "</ul>")},
	{"line breaks", split(7, "<p>", "%s<br>", "</p>")},
	{"links", split(5, "", "<a href=x>%s</a>", "")},
	{"inputs", split(6, "", `<input value="%s">`, "")},
	{"labelled inputs", split(6, "", `<label>Part <input value="%s"></label>`, "")},
	{"images", split(5, "", `<img alt="%s">`, "")},
	{"hidden text between", split(2, "<p>", "%s<span hidden>zz</span>", "</p>")},
}

func into(format string) func(string) string {
	return func(s string) string { return fmt.Sprintf(format, html.EscapeString(s)) }
}

func split(size int, before, format, after string) func(string) string {
	return func(s string) string {
		out := before
		for part := range strings.SplitSeq(inGroups(s, size, "\x00"), "\x00") {
			out += into(format)(part)
		}
		return out + after
	}
}
