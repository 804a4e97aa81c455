package match

import (
	"encoding/ascii85"
	"encoding/base64"
	"math/big"
	"strings"
)

const (
	base85Marks = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

	digitSet   = "0123456789"
	upperSet   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerSet   = "abcdefghijklmnopqrstuvwxyz"
	bigDigits  = digitSet + lowerSet + upperSet // as math/big writes them
	base58     = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	gitBase85  = digitSet + upperSet + lowerSet + "!#$%&()*+-;<=>?@^_`{|}~"
	zeroBase85 = digitSet + lowerSet + upperSet + ".-:+=^!/*?&<>()[]{}@%$#"
)

// inOtherBases returns data in the encodings that the scan does not undo: as
// one number in base 10, 36, 58 or 62, uuencoded, and in the three kinds of base85.
func inOtherBases(data []byte) (spellings []string) {
	if len(data) > longestWhole {
		return nil
	}
	number := new(big.Int).SetBytes(data)
	for _, alphabet := range []string{digitSet, digitSet + lowerSet, base58, digitSet + upperSet + lowerSet} {
		spellings = append(spellings, strings.Map(func(r rune) rune {
			return rune(alphabet[strings.IndexRune(bigDigits, r)])
		}, number.Text(len(alphabet))))
	}
	for _, text := range atEachOffset(data, base64.RawStdEncoding.EncodeToString, 3, 6) {
		spellings = append(spellings, strings.Map(func(r rune) rune { return ' ' + rune(base64Value(byte(r))) }, text))
	}
	const block = 4
	for offset := range min(block, len(data)) { // whole blocks depend on nothing around them
		blocks := data[offset:][:(len(data)-offset)/block*block]
		text := make([]byte, ascii85.MaxEncodedLen(len(blocks)))
		adobe := string(text[:ascii85.Encode(text, blocks)])
		spellings = append(spellings, adobe)
		for _, alphabet := range []string{gitBase85, zeroBase85} {
			spellings = append(spellings, strings.Map(func(r rune) rune { return rune(alphabet[int(r-'!')%len(alphabet)]) }, adobe))
		}
	}
	return spellings
}
