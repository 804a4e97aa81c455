package match

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"keyusher/scrub/internal/chars"
)

// addSecret adds one of the job's values. The scan undoes encodings, so only
// the spellings that it cannot undo are added here.
func (x *Index) addSecret(label Label, value string) {
	value = strings.TrimSpace(value)
	if label == Seed {
		value = seedOf(value)
	}
	word := label.Private() || utf8.RuneCountInString(value) < ShortSecret
	spellings := mangled(value)
	name, _, isAddress := strings.Cut(value, "@")
	if label.Private() && isAddress && distinctive(name) {
		spellings = append(spellings, name)
	}
	if label.Private() {
		x.addUnusualName(label, name)
	}
	if !word || len(value) >= fragmentSymbols {
		spellings = append(spellings, reversed(value), strings.Map(rot13, value))
	}
	for i, spelling := range spellings {
		if slices.Contains(spellings[:i], spelling) {
			continue
		}
		n := newPattern(label, spelling, word)
		n.noSpaces = n.noSpaces && label.Private()
		if label == Username && chars.Everyday(spelling) {
			n.everyday = spelling
		}
		x.addWhole(n)
		if !word {
			x.addFragments(n, 1)
		}
		if !word && i == 0 {
			x.elidable = append(x.elidable, n)
		}
	}
	if word {
		return
	}
	// Ten encoded characters are only five to seven bytes, which would be
	// ordinary text if the value were made of words.
	random := chars.RandomLooking(value)
	for i, spelling := range encoded(label, value) {
		if n := newPattern(label, spelling, false); len(n.symbols) >= fragmentSymbols {
			n.marks = base64Marks
			if x.addWhole(n); random && i < commonEncodings {
				x.addFragments(n, 1)
			}
		}
	}
	for _, spelling := range inOtherBases([]byte(value)) {
		if n := newPattern(label, spelling, false); len(n.symbols) >= ShortSecret {
			n.marks, n.anyPunctuation = base85Marks, true
			x.addWhole(n)
		}
	}
}

// addUnusualName finds a name that no ordinary text holds inside other words
// too, as in a file's name, and when it is cut short.
func (x *Index) addUnusualName(label Label, name string) {
	n := newPattern(label, name, false)
	if t := chars.TextureOf(name); len(n.symbols) >= fragmentSymbols && t.Letters > 0 && (t.Digits > 0 || !t.Wordy()) {
		x.addWhole(n)
		x.elidable = append(x.elidable, n)
	}
}

// distinctive reports whether the part of an address before the @ names a
// person, as "ana.kovac" does, and not a role, as "support" does.
func distinctive(name string) bool {
	return len(name) >= 5 && !chars.Wordlike(name) || len(name) >= fragmentSymbols
}

func seedOf(value string) string {
	if address, err := url.Parse(value); err == nil && address.Query().Has("secret") {
		return address.Query().Get("secret")
	}
	return value
}

// mangled returns the value, then what careless handling makes of it.
func mangled(value string) []string {
	spellings := []string{value, strings.ReplaceAll(value, " ", "+"), strings.NewReplacer(`'`, `''`, `"`, `""`).Replace(value)}
	// The scan undoes several kinds of escape at once, also those that were
	// part of the value.
	for layer, depth := value, 0; depth < maxDepth; depth++ {
		next := Unescape(layer)
		if next == layer || len(next) < min(len(value), ShortSecret) {
			break
		}
		spellings, layer = append(spellings, next), next
	}
	ascii := strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, value)
	if ascii == value {
		return spellings
	}
	if len(chars.Fold(ascii).Symbols) >= ShortSecret {
		spellings = append(spellings, ascii)
	}
	for _, charset := range []*charmap.Charmap{charmap.ISO8859_1, charmap.Windows1252} {
		if mojibake, err := charset.NewDecoder().String(value); err == nil {
			spellings = append(spellings, mojibake)
		}
	}
	return spellings
}

func reversed(value string) string {
	runes := []rune(value)
	slices.Reverse(runes)
	return string(runes)
}

func rot13(r rune) rune {
	if r >= utf8.RuneSelf || !chars.IsLetter(byte(r)) {
		return r
	}
	if r|0x20 < 'n' {
		return r + 13
	}
	return r - 13
}

// commonEncodings counts the first spellings of encoded: hex, and base64 at three offsets.
const commonEncodings = 4

// encoded returns the value in base64, base32 and hex. As patterns these are
// found however they are spaced, and when their bytes do not read as text.
func encoded(label Label, value string) (spellings []string) {
	var little, big []byte
	for _, unit := range utf16.Encode([]rune(value)) {
		little, big = binary.LittleEndian.AppendUint16(little, unit), binary.BigEndian.AppendUint16(big, unit)
	}
	plain := []byte(value)
	forms := [][]byte{plain, little, big}
	if latin, err := charmap.ISO8859_1.NewEncoder().Bytes(plain); err == nil {
		forms = append(forms, latin)
	}
	unpadded := base32.StdEncoding.WithPadding(base32.NoPadding)
	if key, err := unpadded.DecodeString(strings.ToUpper(strings.TrimRight(chars.Fold(value).Text, "="))); label == Seed && err == nil {
		forms = append(forms, key)
	}
	for _, form := range forms {
		spellings = append(spellings, hex.EncodeToString(form))
		spellings = append(spellings, atEachOffset(form, base64.RawStdEncoding.EncodeToString, 3, 6)...)
	}
	spellings = append(spellings, atEachOffset(plain, unpadded.EncodeToString, 5, 5)...)
	spellings = append(spellings, atEachOffset(plain, base32.HexEncoding.WithPadding(base32.NoPadding).EncodeToString, 5, 5)...)
	if label == Password {
		// An unsalted hash lets a password be guessed offline.
		a, b, c, d := md5.Sum(plain), sha1.Sum(plain), sha256.Sum256(plain), sha512.Sum512(plain)
		for _, sum := range [][]byte{a[:], b[:], c[:], d[:]} {
			spellings = append(spellings, hex.EncodeToString(sum), base64.RawStdEncoding.EncodeToString(sum))
		}
	}
	return spellings
}

// atEachOffset encodes data at each place in a block, and keeps the characters
// that depend on nothing around it.
func atEachOffset(data []byte, encode func([]byte) string, block, bits int) (spellings []string) {
	for offset := range block {
		text := encode(append(make([]byte, offset), data...))
		spellings = append(spellings, text[(offset*8+bits-1)/bits:(offset+len(data))*8/bits])
	}
	return spellings
}
