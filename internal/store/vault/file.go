package vault

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"

	"keyusher/secret"
)

// A vault file is five lines and then an age file with JSON lines: a preamble,
// which version 1 lacks and which has the kept secrets, and a record for each entry.
//
//	keyusher vault 2
//	the master key as an age file under the passphrase, in base64
//	the CRC-32 of that age file, which tells damage from a wrong passphrase
//	an HMAC of all the rest, since age does not say who encrypted a file
//	(empty)
const (
	magic   = "keyusher vault "
	version = 2
	// headSize covers the five lines, and so the HMAC that each write changes.
	headSize = 1024
)

var (
	errDamaged = errors.New("damaged")
	errNewer   = errors.New("newer")
	errLocked  = errors.New("locked")
)

// envelope is a vault file, split but not yet opened.
type envelope struct {
	version               int
	wrappedKey, mac, body []byte
}

// contents is what a vault file encrypts.
type contents struct {
	// formerKeys, oldest first, still give the sub-keys of what was stored under them.
	formerKeys []masterKey
	entries    entries
	kept       keptRecords
}

type preamble struct {
	FormerKeys []string    `json:"former_keys"`
	Kept       keptRecords `json:"kept,omitempty"`
}

func parseEnvelope(content []byte) (envelope, error) {
	lines := bytes.SplitN(content, []byte("\n"), 6)
	number, isVault := bytes.CutPrefix(lines[0], []byte(magic))
	n, err := strconv.Atoi(string(number))
	if isVault && err == nil && n > version {
		return envelope{}, errNewer
	}
	if len(lines) < 6 {
		return envelope{}, errDamaged
	}
	wrappedKey, keyErr := base64.StdEncoding.AppendDecode(nil, lines[1])
	mac, macErr := base64.StdEncoding.AppendDecode(nil, lines[3])
	e := envelope{n, wrappedKey, mac, lines[5]}
	if keyErr != nil || macErr != nil || !bytes.Equal(e.header(), content[:len(content)-len(e.body)]) {
		return envelope{}, errDamaged
	}
	return e, nil
}

func (e envelope) keyLines() []byte {
	return fmt.Appendf(nil, "%s%d\n%s\n%08x\n", magic, e.version,
		base64.StdEncoding.EncodeToString(e.wrappedKey), crc32.ChecksumIEEE(e.wrappedKey))
}

func (e envelope) header() []byte {
	return append(base64.StdEncoding.AppendEncode(e.keyLines(), e.mac), "\n\n"...)
}

func (e envelope) sum(key masterKey) []byte {
	mac := hmac.New(sha256.New, key.derive("file"))
	mac.Write(e.keyLines())
	mac.Write(e.body)
	return mac.Sum(nil)
}

func unseal(sealed []byte, key masterKey) (e envelope, inside contents, err error) {
	if key.identity.Empty() {
		return e, inside, errLocked
	}
	if e, err = parseEnvelope(sealed); err == nil {
		inside, err = e.open(key)
	}
	return e, inside, err
}

func (e envelope) open(key masterKey) (contents, error) {
	if !hmac.Equal(e.mac, e.sum(key)) {
		return contents{}, errDamaged
	}
	plain, err := key.decrypt(e.body)
	if err != nil {
		return contents{}, errDamaged
	}
	decoder, inside := json.NewDecoder(plain), contents{entries: entries{}}
	// The file has verified, so what cannot be read is a later keyusher's. The next write would drop it.
	decoder.DisallowUnknownFields()
	first := preamble{Kept: keptRecords{}}
	if e.version > 1 && decoder.Decode(&first) != nil {
		return contents{}, errNewer
	}
	inside.kept = first.Kept
	for _, former := range first.FormerKeys {
		inside.formerKeys = append(inside.formerKeys, masterKey{secret.New(former)})
	}
	for decoder.More() {
		var r record
		if err := decoder.Decode(&r); err != nil {
			return contents{}, errNewer
		}
		if inside.entries[r.Name], err = r.entry(); err != nil {
			return contents{}, errDamaged
		}
	}
	return inside, nil
}

// sealAnew is seal under a new key.
func sealAnew(inside contents, passphrase secret.Value, workFactor int) (key masterKey, sealed []byte, err error) {
	if key, err = newMasterKey(); err != nil {
		return key, nil, err
	}
	wrappedKey, err := key.wrap(passphrase, workFactor)
	if err == nil {
		sealed, err = seal(key, wrappedKey, inside)
	}
	return key, sealed, err
}

// seal returns the content of a vault file.
func seal(key masterKey, wrappedKey []byte, inside contents) ([]byte, error) {
	var plain bytes.Buffer
	first := preamble{Kept: inside.kept}
	for _, former := range inside.formerKeys {
		first.FormerKeys = append(first.FormerKeys, former.identity.Reveal())
	}
	encoder := json.NewEncoder(&plain)
	if err := encoder.Encode(first); err != nil {
		return nil, err
	}
	for _, entry := range inside.entries.List() {
		if err := encoder.Encode(newRecord(entry)); err != nil {
			return nil, err
		}
	}
	body, err := key.encrypt(plain.Bytes())
	if err != nil {
		return nil, err
	}
	e := envelope{version: version, wrappedKey: wrappedKey, body: body}
	e.mac = e.sum(key)
	return append(e.header(), body...), nil
}
