package scrub

import (
	"fmt"
	"strings"
	"testing"
)

const searchPage = `<form id="find" class="wide dark"><input name="q" id="box:1" placeholder="Any word" data-testid="query"><input type="hidden" name="csrf">
<label><input type="radio" name="by" value="date"> Newest</label><button class="btn primary">Go</button><button type="button" title="Clear it">×</button></form>
<div id="results"><p>Two found</p><table><tr><td>Ada<td><a href="/people/ada">Edit</a><tr><td>Bo<td><a href="/people/bo">Edit</a></table></div>
<button id="unseen" hidden>Later</button><textarea></textarea>`

func refsOf(v *View, target string) string {
	var refs []string
	for _, match := range v.Locate(target) {
		refs = append(refs, fmt.Sprint(match.Node.Ref))
	}
	return strings.Join(refs, " ")
}

func TestSelectors(t *testing.T) {
	v := viewOf(t, loggedIn(), searchPage)
	for target, want := range map[string]string{
		`#box\:1`: "1", "input[name=q]": "1", `[placeholder="Any word"]`: "1", `input[placeholder*='word']`: "1", `input[type="text"]`: "1",
		"[data-testid=query]": "1", "css=input[name='by'][value='date']": "2", "button[type=submit]": "3", "button.primary": "3", ".btn.primary:visible": "3",
		"form#find > button": "3 4", `[title="Clear it"]`: "4", `a:has-text("Edit")`: "5 6", `tr:has-text("Bo") a`: "6", `a[href$="/ada"]`: "5",
		`role=button[name="Go"]`: "3", "#none, .primary": "3", "textarea": "7", `.dark >> .btn:has-text("go")`: "3",
		"#unseen": "", "[name=csrf]": "", "#results button": "", "[onclick]": "", "div form": "", "#": "", "a[": "", "a,": "",
	} {
		if got := refsOf(v, target); got != want {
			t.Errorf("Locate(%q) = %q, want %q", target, got, want)
		}
	}
	if got := body(t, v, Options{Within: "#results"}); !strings.Contains(got, "Two found") || !strings.Contains(got, "Bo") || strings.Contains(got, "Go") {
		t.Errorf("within a wrapper:\n%s", got)
	}
}

func TestSelectorsCannotProbeASecret(t *testing.T) {
	for _, secret := range []string{testCookie, "noor.4be1c7"} {
		markup := strings.ReplaceAll(`<input id=@ name=@ class=@ value=@ title=@ placeholder=@ aria-label=@ data-testid=@ data-x=@ type=@>
<a href=@ role=@>@</a><input type=radio value=@>`, "@", secret)
		v := viewOf(t, loggedIn(), markup)
		for name := range strings.FieldsSeq("id name class value title placeholder aria-label data-testid data-x type href role") {
			for _, test := range []string{`="` + secret, `~="` + secret, `^="` + secret[:4], `*="` + secret[2:6], `$="` + secret[len(secret)-4:]} {
				if target := "[" + name + test + `"]`; refsOf(v, target) != "" {
					t.Errorf("%s confirms a guess", target)
				}
			}
		}
		if target := `a[href]:has-text("` + secret[:4] + `")`; refsOf(v, target) != "" {
			t.Errorf("%s confirms a guess", target)
		}
	}
}

func TestFindMatchesRolesAndLines(t *testing.T) {
	v := viewOf(t, loggedIn(), searchPage)
	for find, want := range map[string]string{"textbox": "[ref=e7]", "Link": "[ref=e6]", `button "Go"`: "[ref=e3]", "ref=e4": "[ref=e4]"} {
		if got := body(t, v, Options{Find: find}); !strings.Contains(got, want) || strings.Contains(got, "radio") {
			t.Errorf("--find %s:\n%s", find, got)
		}
	}
}
