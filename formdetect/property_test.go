package formdetect

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/dom"
)

// checkInvariants tests what callers may rely on, for any page at all.
func checkInvariants(t interface{ Fatalf(string, ...any) }, page *dom.Page) {
	result := Detect(page)
	order := map[*dom.Node]int{}
	for n := range page.Root.All() {
		order[n] = len(order)
	}
	used := map[*dom.Node]bool{}
	for i, form := range result.Forms {
		if !(form.Confidence >= 0.5 && form.Confidence <= 1) || len(form.Reasons) == 0 || len(form.Fields) == 0 {
			t.Fatalf("incomplete form: %+v", form)
		}
		if page.Live && i > 0 && form.Visible && !result.Forms[i-1].Visible {
			t.Fatalf("a hidden form outranks a visible one")
		}
		count := map[Role]int{}
		for j, f := range form.Fields {
			count[f.Role]++
			switch {
			case used[f.Node], j > 0 && order[f.Node] < order[form.Fields[j-1].Node]:
				t.Fatalf("field %d is repeated or out of order", j)
			case !form.Root.Contains(f.Node) || f.Node.Owner() != form.Root.Owner():
				t.Fatalf("field %d is outside its form or document", j)
			case page.Live && form.Visible && !f.Node.Visible():
				t.Fatalf("unseen field %d has the role %s", j, f.Role)
			}
			used[f.Node] = true
		}
		want := map[Kind][2]int{Login: {1, 1}, PasswordOnly: {0, 1}, FirstStep: {min(count[RoleUsername], 1), 0}}
		if got := [2]int{count[RoleUsername], count[RolePassword]}; form.Kind.SignsIn() && got != want[form.Kind] || form.Kind == Code && count[RoleCode] == 0 {
			t.Fatalf("a %s has the roles %v", form.Kind, count)
		}
	}
	for _, e := range result.Entrances {
		if !e.Node.Visible() {
			t.Fatalf("an entrance is hidden")
		}
	}
	if !reflect.DeepEqual(result, Detect(page)) {
		t.Fatalf("two runs differ")
	}
}

var scraps = []string{
	"<form>", "<form id=f>", "</form>", "<div>", "</div>", "<div hidden>", "<table><tr><td>", "</table>", "<h1>Sign in</h1>", "<h2>Register</h2>",
	user, pass, signIn, next, signedIn, "<input>", "<input form=f>", "<input type=password form=f>", "<input type=password hidden>", "<input type=password disabled>",
	"<input name=user value=a readonly>", "<input name=otp>", "<input type=password name=otp>", "<input maxlength=1><input maxlength=1>", "<input type=search>",
	"<input style=opacity:0>", "<input placeholder=Password>", "<input placeholder=Company>", "<input type=checkbox name=remember>", "<select></select>",
	"<textarea></textarea>", "<button>Sign up</button>", "<button>Search</button>", "<a href=/login>Log in</a>", "<div onclick=x>", "<img>",
	`<iframe srcdoc="<input type=password>"></iframe>`,
}

func TestInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		markup := strings.Join(rapid.SliceOfN(rapid.SampledFrom(scraps), 0, 30).Draw(t, "scraps"), "")
		checkInvariants(t, parse(t, markup, rapid.Bool().Draw(t, "live")))
	})
}

func TestUnseenFieldsNeverChangeALiveLogin(t *testing.T) {
	decoy := rapid.Custom(func(t *rapid.T) string {
		what := rapid.SampledFrom([]string{"name=username", "type=email autocomplete=username", "type=password", "type=password name=confirm", "name=otp"})
		how := rapid.SampledFrom([]string{"hidden", "style=opacity:0", "style=visibility:hidden", "style=left:-9999px", "tabindex=-1 aria-hidden=true"})
		return "<input " + what.Draw(t, "what") + " " + how.Draw(t, "how") + ">"
	})
	rapid.Check(t, func(t *rapid.T) {
		parts := []string{user, pass, signIn}
		for _, d := range rapid.SliceOfN(decoy, 1, 6).Draw(t, "decoys") {
			parts = slices.Insert(parts, rapid.IntRange(0, len(parts)).Draw(t, "place"), d)
		}
		got := Detect(parse(t, form(parts...), true)).Login()
		if got == nil || len(got.Fields) != 2 || got.Submit == nil {
			t.Fatalf("got %+v", got)
		}
		for _, f := range got.Fields {
			if f.Node.Attr("want") != string(f.Role) {
				t.Fatalf("a decoy has the role %s", f.Role)
			}
		}
	})
}

func TestWrappersAndOtherFormsNeverHideALogin(t *testing.T) {
	others := rapid.SliceOfN(rapid.SampledFrom([]string{
		busy, "<p>Some news.</p>", `<div><input type=search><button>Search</button></div>`, form(anyUser, `<button>Subscribe</button>`),
		form(anyUser, anyPass, anyPass, `<button>Register</button>`), `<div>` + anyUser + anyPass + `<button>Create account</button></div>`,
	}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var login string
		for _, part := range []string{user, pass, signIn} {
			depth := rapid.IntRange(0, 12).Draw(t, "depth")
			login += strings.Repeat("<div>", depth) + part + strings.Repeat("</div>", depth)
		}
		tag := rapid.SampledFrom([]string{"form", "div"}).Draw(t, "tag")
		markup := strings.Join(others.Draw(t, "before"), "") + "<" + tag + ">" + login + "</" + tag + ">" + strings.Join(others.Draw(t, "after"), "")
		got := Detect(parse(t, markup, rapid.Bool().Draw(t, "live"))).Login()
		if got == nil || got.Kind != Login || got.Submit == nil || !got.Submit.Has("want") || !got.Field(RoleUsername).Has("want") || !got.Field(RolePassword).Has("want") {
			t.Fatalf("got %+v", got)
		}
	})
}

func FuzzDetect(f *testing.F) {
	for _, markup := range savedPages(f) {
		f.Add(markup, true)
	}
	f.Add(strings.Join(scraps, ""), false)
	f.Fuzz(func(t *testing.T, markup string, live bool) {
		if page, err := dom.Parse(strings.NewReader(markup)); err == nil {
			page.Live = live
			checkInvariants(t, page)
		}
	})
}
