package shown

import (
	"maps"
	"slices"
	"testing"
)

func secretsIn(source Source) (secrets []string) {
	for _, h := range Find(source) {
		secrets = append(secrets, source.Text[h.Start:h.End])
	}
	return secrets
}

func TestSettingDecidesForABareValue(t *testing.T) {
	const value = "5d41402abc4b2a76b9719d911017c592"
	for around, want := range map[Setting]bool{
		{}: false, {Label: "API key"}: true, {Label: "Commit", Heading: "Your new token"}: false,
		{Heading: "Your new token", Alone: true}: true, {Markup: "access-token", Alone: true}: true,
	} {
		got := secretsIn(Source{Text: value, Setting: func(int, int) Setting { return around }})
		if slices.Contains(got, value) != want {
			t.Errorf("%+v: %q", around, got)
		}
	}
}

func TestStoredTokens(t *testing.T) {
	got := map[string]bool{}
	StoredTokens("state", `{"id":"Qm7Xw2Lp9Rt4Vb6N","auth_token":"Zk3vQ9xT1bLm7RwY","seen":"Hd5sJ8cF0gKe3TyU"}`,
		func(part string, credential bool) { got[part] = credential })
	if !maps.Equal(got, map[string]bool{"Zk3vQ9xT1bLm7RwY": true, "Hd5sJ8cF0gKe3TyU": false}) {
		t.Errorf("got %v", got)
	}
}
