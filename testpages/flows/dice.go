package flows

import (
	"cmp"
	cryptorand "crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"math/rand/v2"
	"strings"
)

// dice make up the values of an account.
type dice struct{ source *rand.ChaCha8 }

func newDice(seed string) dice {
	return dice{rand.NewChaCha8(sha256.Sum256([]byte(cmp.Or(seed, cryptorand.Text()))))}
}

// text returns capitals and digits that are valid base32.
func (d dice) text(length int) string {
	raw := make([]byte, length)
	_, _ = d.source.Read(raw)
	return base32.StdEncoding.EncodeToString(raw)[:length]
}

// word returns letters of both cases, with a digit so that it is no plain word.
func (d dice) word(length int) string {
	text := d.text(length)
	return text[:length/2] + "8" + strings.ToLower(text[length/2+1:])
}
