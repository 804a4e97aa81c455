package scrub

import (
	"errors"
	"testing"

	"keyusher/dom"
	"keyusher/fault"
)

func TestAReplacementLeavesTheWordsThatMarkASecret(t *testing.T) {
	for _, c := range []struct {
		text, old, new string
		refused        bool
	}{
		{"API key: " + someKey, "API key", "Order", true},
		{"Use this token:\n" + someHash, "Use this token", "Commit", true},
		{"DB_PASSWORD=sunflower", "DB_PASSWORD", "A", true},
		{"DB_PASSWORD=sunflower", "DB_PASSWORD", "pwd=sunflower\nA", true},
		{"password: sunflower", "\nEnd", " seeds", true},
		{"Open https://bob:open@a.example/", "https://", "", true},
		{"API key: " + someKey, "API key", "Deploy token", false},
		{"é  a\u200b\r\nDB_PASSWORD=sunflower", "Notes", "A longer title", false},
		{"DB_PASSWORD=sunflower\npwd=marmalade", "DB_PASSWORD=" + Token.Tag() + "\n", "", false},
		{"API key: " + someKey + "\nCommit " + someKey, "Commit", "Order", false},
		{"By " + testUsername, "By", "From", false},
	} {
		text := "Notes\n" + c.text + "\nEnd"
		page := pageAt(t, site, into("<textarea>%s</textarea>")(text))
		var field *dom.Node
		for n := range page.Root.All() {
			if n.Tag == "textarea" {
				field = n
			}
		}
		_, err := loggedIn().Splices(page, field, text, Replacement{Old: c.old, New: c.new})
		if refusal, _ := errors.AsType[*fault.Error](err); (err != nil) != c.refused || c.refused && refusal.Code != "secret_protected" {
			t.Errorf("%q for %q in %q: %v", c.new, c.old, c.text, err)
		}
	}
}
