package backend_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/internal/backend"
)

func TestScopes(t *testing.T) {
	for _, c := range []struct {
		ref, scopes string
		want        bool
	}{
		{"team:apps/crm", "team:", true},
		{"team:apps/crm#totp=crm", "team:", true},
		{"team:apps/crm", "team:apps", true},
		{"team:apps/crm", "team:apps/", true},
		{"team:apps/crm", "other: team:apps/crm", true},
		{"team:apps/crm#totp=crm", "team:apps#totp=crm", true},
		{"team:apps/crm#totp=crm-eu", "team:apps team:#totp=crm-*", true},
		{"team:apps/crm", "", false},
		{"team:apps/crm", "team", false},
		{"team:apps/crm", "team:#totp=", false},
		{"team:apps/crm", "team:/", false},
		{"team2:apps/crm", "team:", false},
		{"team:apps/crm-admin", "team:apps/crm", false},
		{"team:apps/crm#totp=root", "team:apps", false},
		{"team:apps/crm#totp=crm2", "team:apps team:#totp=crm", false},
		{"team:root#totp=crm", "team:#totp=*", false},
	} {
		if got := must(backend.ParseRef(c.ref)).Within(strings.Fields(c.scopes)); got != c.want {
			t.Errorf("%s within %q: got %v", c.ref, c.scopes, got)
		}
	}
}

func TestMalformedRefs(t *testing.T) {
	for _, text := range []string{
		"", "team", "team:", ":a", "team:/a", "team:a/", "team:a//b", "team:a/../b", "team:a/%2e%2e/b", `team:a\b`, "team:a?version=1",
		"team:--help", "team:a\nb", "team:a/ ../b", "team:a#totp=", "team:a#totp=../keys", "team:a#b", "team:" + strings.Repeat("a", 1024),
	} {
		_, err := backend.ParseRef(text)
		expectFault(t, err, "bad_secret_ref")
	}
}

// Whatever a URL or a file system makes of a path in scope is still in scope.
func TestAScopeCannotBeLeft(t *testing.T) {
	piece := rapid.SampledFrom([]string{"apps", "a", "/", "/", ".", "..", "%2e", "%2F", `\`, "?", "#", "#totp=", " ", "\x00", ":", "é", "-"})
	rapid.Check(t, func(t *rapid.T) {
		ref := backend.Ref{Backend: "team", Path: "apps" + strings.Join(rapid.SliceOfN(piece, 0, 5).Draw(t, "path"), "")}
		if !ref.Within([]string{"team:apps"}) {
			return
		}
		if u, err := url.Parse("https://vault.example/" + ref.Path); err != nil || !strings.HasPrefix(path.Clean(u.Path)+"/", "/apps/") {
			t.Fatalf("%q leaves its scope: %v", ref.Path, err)
		}
		if again, err := backend.ParseRef(ref.String()); err != nil || again != ref {
			t.Fatalf("%q reads back as %v, %v", ref, again, err)
		}
	})
}

func TestAWrappingTokenTravelsButDoesNotPrint(t *testing.T) {
	ref := backend.Ref{Backend: "team", Path: "a", Wrapped: &backend.Wrapped{Token: "hvs." + password}}
	var again backend.Ref
	if err := json.Unmarshal(must(json.Marshal(ref)), &again); err != nil || *again.Wrapped != *ref.Wrapped {
		t.Errorf("the token was lost: %v", err)
	}
	if strings.Contains(fmt.Sprintf("%v %+v %#v", ref, ref.Wrapped, *ref.Wrapped), password) {
		t.Error("the token prints")
	}
}
