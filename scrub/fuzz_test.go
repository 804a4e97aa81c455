package scrub

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"keyusher/dom"
	"keyusher/secret"
)

func FuzzText(f *testing.F) {
	for _, e := range stackable {
		f.Add(e.encode(testPassword), "Recovery codes: 4821 9041 7731 2885 https://a:b@c/reset/"+someKey+"?token=%3D", "hunter2")
	}
	f.Add("-----BEGIN PRIVATE KEY-----", "4242 4242 4242 4242 ab**…", "!?")
	f.Fuzz(func(t *testing.T, before, after, other string) {
		s := loggedIn()
		s.Add(Field, secret.New(other))
		s.Add(Typed, secret.New(other))
		s.AddStored("", secret.New(before+" "+after))
		raw := before + " " + testPassword + " " + after
		for _, text := range []Text{s.Text(raw), s.URL(raw)} {
			if got := text.String(); strings.Contains(got, testPassword[:10]) || strings.Contains(got, "\n") || !utf8.ValidString(got) {
				t.Fatalf("got %q", got)
			}
		}
		if !s.Carries(raw) || !holds(t, s, before+after+raw) {
			t.Fatal("the password is not found")
		}
	})
}

func FuzzView(f *testing.F) {
	f.Add(shop, "Open")
	for _, place := range append(placements, splittings...) {
		f.Add(place.encode(testPassword), `link "x"`)
	}
	f.Fuzz(func(t *testing.T, markup, target string) {
		if _, err := dom.Parse(strings.NewReader(markup)); err != nil {
			return
		}
		s, page := loggedIn(), pageAt(t, site, markup)
		v, err := s.View(page)
		if err != nil {
			t.Fatal(err)
		}
		refs := 0
		for n := range page.Root.All() {
			refs = max(refs, int(n.Ref))
		}
		checkUnforged(t, v, refs)
		fixture, _ := s.Fixture(page) // too deep a page has none
		if out := allFormats(t, v) + fixture.String(); strings.Contains(out, testPassword[:10]) {
			t.Fatalf("the password shows in:\n%s", out)
		}
		if !json.Valid([]byte(body(t, v, Options{Format: FormatJSON, Find: target, Controls: true}))) {
			t.Fatal("the JSON is not valid")
		}
		_, _ = v.Render(Options{Within: target, Changes: true}, v) // the target may name nothing
		v.Locate(target)
		v.Suggest(target)
	})
}
