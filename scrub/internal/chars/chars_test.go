package chars

import "testing"

func TestFoldKeepsTheSkeleton(t *testing.T) {
	for a, b := range map[string]string{"Café-42": "CAFE 42", "ｐａｓｓ": "p\u200bass", "straße": "STRASSE", "\xe9t\xe9": "été"} {
		if Fold(a).Symbols != Fold(b).Symbols {
			t.Errorf("%q and %q differ", a, b)
		}
	}
	if Fold("cafe42").Symbols == Fold("cafe43").Symbols || Fold("a-b").Text == Fold("a.b").Text {
		t.Error("different texts are folded into one")
	}
}

func TestRandomLooking(t *testing.T) {
	for text, want := range map[string]bool{
		"Zk3vQ9xT1bLm7RwY": true, "5d41402abc4b2a76": true, "xkqzvmwpdrtn": true,
		"quarterlyReport2031": false, "2031-04-09T10:00Z": false, "4820194417": false, "internationalisation": false,
	} {
		if RandomLooking(text) != want {
			t.Errorf("RandomLooking(%q) = %v", text, !want)
		}
	}
}

func TestWordEdge(t *testing.T) {
	if WordEdge("asnora", 2, nil) || !WordEdge("asnora", 2, []int{2}) || !WordEdge("a nora", 2, nil) || !WordEdge("欢nora", 3, nil) {
		t.Error("a word starts at a space, at a seam and after a script without spaces, and nowhere else")
	}
}
