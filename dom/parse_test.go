package dom

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"keyusher/fault"
)

func mustParse(t testing.TB, source string) *Page {
	t.Helper()
	page, err := Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// target returns the element with the attribute "x".
func target(t *testing.T, page *Page) *Node {
	t.Helper()
	for n := range page.Root.All() {
		if n.Has("x") {
			return n
		}
	}
	t.Fatal("no element is marked")
	return nil
}

func TestFlags(t *testing.T) {
	for source, want := range map[string]Flags{
		`<input x>`:                                                        0,
		`<input x value=mira>`:                                             Filled,
		`<input x type=PASSWORD>`:                                          Masked | Withheld,
		`<input x type=hidden value=1>`:                                    Hidden | Filled | Withheld,
		`<input x style="-webkit-text-security: disc">`:                    Masked | Withheld,
		`<input x type=checkbox checked value=on>`:                         Checked,
		`<div hidden><input x></div>`:                                      Hidden,
		`<div style="DISPLAY : none !important"><b x style=display:block>`: Hidden | Block,
		`<div style=visibility:hidden><b x>`:                               Hidden,
		`<div style=visibility:hidden><b x style=visibility:visible>`:      0,
		`<div style=opacity:.01><input x>`:                                 Concealed,
		`<input x style="position:absolute;left:-9999px">`:                 Concealed,
		`<dialog><input x></dialog>`:                                       Hidden,
		`<dialog open><input x></dialog>`:                                  0,
		`<details><summary x></summary></details>`:                         Block,
		`<details><summary></summary><input x></details>`:                  Hidden,
		`<fieldset disabled><p><input x></fieldset>`:                       Disabled,
		`<div x style="position:fixed;display:inline">`:                    Overlay,
		`<iframe hidden srcdoc="<input x>"></iframe>`:                      Hidden,
		`<p x><template shadowrootmode=closed></template></p>`:             Block | ShadowHost,
	} {
		if got := target(t, mustParse(t, source)).Flags; got != want {
			t.Errorf("%s: flags %b, want %b", source, got, want)
		}
	}
}

func TestSecretValuesAreNotKept(t *testing.T) {
	for _, source := range []string{
		`<input type=password value=hunter2>`,
		`<input type=hidden value=hunter2>`,
		`<input autocomplete="section-a one-time-code" value=hunter2>`,
		`<input autocomplete=cc-number value=hunter2>`,
		`<input name=userPassword value=hunter2>`,
		`<input id=card_cvv2 value=hunter2>`,
		`<textarea name=passphrase>hunter2</textarea>`,
		`<iframe srcdoc="<input type=password value=hunter2>"></iframe>`,
		`<script>hunter2</script><style>hunter2</style><!-- hunter2 --><template>hunter2</template><noscript>hunter2</noscript>`,
	} {
		if dumped := dump(mustParse(t, source)); strings.Contains(dumped, "hunter2") {
			t.Errorf("%s keeps its secret:\n%s", source, dumped)
		}
	}
}

func TestOrdinaryValuesAreKept(t *testing.T) {
	for _, source := range []string{
		`<input x name=passenger value=Mira>`,
		`<textarea x>Mira</textarea>`,
		`<select x><option>Ada<option selected> Mira </select>`,
	} {
		if got := target(t, mustParse(t, source)).Value; got != "Mira" {
			t.Errorf("%s: value %q", source, got)
		}
	}
}

func TestInputsKeepTheirNumbers(t *testing.T) {
	page := mustParse(t, `<input name=0><template><input name=never></template><noscript><input name=never></noscript>
		<iframe srcdoc="<input name=5>"></iframe>
		<div><template shadowrootmode=open><input name=6><slot name=b></slot><slot></slot></template>
			<input name=1><input name=2 slot=b><input name=3 slot=unused></div><input name=4>`)
	var got []string
	for _, input := range page.Inputs() {
		got = append(got, input.Attr("name"))
	}
	if want := strings.Fields("0 1 2 3 4 5 6"); !slices.Equal(got, want) {
		t.Errorf("inputs are %v, want %v", got, want)
	}
}

func TestVisibleText(t *testing.T) {
	for source, want := range map[string]string{
		"<title>T</title><p>a\n <b>b</b>c</p><p>d<br>e":                                                                                           "a bc d e",
		"a<span hidden>b</span><select><option>c</select><input value=d>":                                                                         "a",
		`<div><template shadowrootmode=open>[<slot name=s>none</slot>|<slot name=t>fallback</slot>]</template><i slot=s>given</i>lost</div>`:      "[given|fallback]",
		`<div><template shadowrootmode=open><p><template shadowrootmode=open>(<slot></slot>)</template><slot></slot></p></template>through</div>`: "(through)",
	} {
		if got := mustParse(t, source).Root.VisibleText(100); got != want {
			t.Errorf("%s: %q, want %q", source, got, want)
		}
	}
	if got := mustParse(t, "aéé").Root.VisibleText(4); got != "aé" {
		t.Errorf("cut to %q, want whole characters", got)
	}
}

func TestName(t *testing.T) {
	const shadow = "<div><template shadowrootmode=open>"
	for source, want := range map[string]string{
		`<label for=a>Email</label><input x id=a placeholder=no>`:                  "Email",
		`<label>Email <input x value=no></label>`:                                  "Email",
		`<label for=b>no <input x placeholder=Email></label><input id=b>`:          "Email",
		`<b id=a>Your</b><b id=b hidden>name</b><input x aria-labelledby="a b z">`: "Your name",
		`<input x id=a value=no aria-labelledby=a>`:                                "",
		`<textarea x>no</textarea>`:                                                "",
		`<div x contenteditable>no</div>`:                                          "",
		`<input x type=submit value="Sign in">`:                                    "Sign in",
		`<a x><img alt=Home></a>`:                                                  "Home",
		`<button x><svg><title>Close</title></svg></button>`:                       "Close",
		shadow + `<label for=i>no</label><input id=i></template></div>` + shadow + `<label for=i>Second</label><input x id=i></template></div>`: "Second",
		`<label for=i>Outer</label>` + shadow + `<slot></slot></template><input x id=i></div>`:                                                  "Outer",
		`<b id=a>no</b><iframe srcdoc="<input x aria-labelledby=a>"></iframe>`:                                                                  "",
	} {
		page := mustParse(t, source)
		if got := NewIndex(page).Name(target(t, page), MaxName); got != want {
			t.Errorf("%s: name %q, want %q", source, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	half := strings.Repeat("<div>", MaxDepth/2+10)
	for _, c := range []struct{ code, source string }{
		{"page_too_deep", strings.Repeat("<div>", MaxDepth+1)},
		{"page_too_deep", half + `<iframe srcdoc="` + half + `"></iframe>`},
		{"page_too_large", strings.Repeat("<i>", 2*MaxNodes+1)},
		{"page_too_large", strings.Repeat("a", MaxBytes+1)},
		{"bad_capture", `<html data-keyusher-capture=2>`},
		{"bad_capture", `<html data-keyusher-capture=1><p>`},
	} {
		if _, err := Parse(strings.NewReader(c.source)); !errors.Is(err, &fault.Error{Code: c.code}) {
			t.Errorf("%.40s: got %v, want %s", c.source, err, c.code)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	source := "<table>" + strings.Repeat(`<tr class=row><td><a href="/order/1">Order</a><td>shipped<td><input name=note>`, 5000)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		mustParse(b, source)
	}
}
