package match

import (
	"encoding/base64"
	"slices"
	"testing"
)

const password, token = "Vb7c1e90&Rw55fa03", "u3Jx9TqLw0bZk7Yp2mVd8RfA1sHc6EnG5"

// covered returns the stretches of a text that get a label.
func covered(x *Index, text string) (stretches []string) {
	for _, h := range Settle(text, nil, x.Find(text, nil)) {
		stretches = append(stretches, text[h.Start:h.End])
	}
	return stretches
}

func TestHitCoversTheTokenAroundASecret(t *testing.T) {
	x := NewIndex()
	x.Add(Password, password, 0)
	for _, shown := range []string{
		password, "VB7C 1E90 RW55 FA03", "Vb7c1e90%26Rw55fa03", "Vb7c1e90&Rw5", "Vb7c****fa03",
		base64.StdEncoding.EncodeToString([]byte("anna:" + password)),
	} {
		if got := covered(x, "before "+shown+" after"); !slices.Equal(got, []string{shown}) {
			t.Errorf("%s: %q", shown, got)
		}
	}
	if got := covered(x, "Vb7c1e90 is too little"); got != nil {
		t.Errorf("covered %q", got)
	}
}

func TestInnerPiecesAreRationedForGood(t *testing.T) {
	x, labelled := NewIndex(), 0
	for at := 1; at < fragmentSymbols; at++ {
		x.Clear()
		x.Add(Session, token, 1)
		piece := token[at:][:fragmentSymbols]
		if x.Has(piece, func(Hit) bool { return true }) {
			t.Errorf("Has confirms %s", piece)
		}
		labelled += len(covered(x, piece))
	}
	if labelled != mostInnerLabels {
		t.Errorf("%d pieces got a label", labelled)
	}
}

func TestZ85(t *testing.T) {
	// The vector of ZeroMQ's RFC 32.
	if !slices.Contains(inOtherBases([]byte("\x86\x4f\xd2\x6f\xb5\x59\xf7\x5b")), "HelloWorld") {
		t.Error("Z85 is misspelled")
	}
}
