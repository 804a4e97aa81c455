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
)

// A vault file is five lines and then an age file with one JSON record a line:
//
//	keyusher vault 1
//	the master key as an age file under the passphrase, in base64
//	the CRC-32 of that age file, which tells damage from a wrong passphrase
//	an HMAC of all the rest, since age does not say who encrypted a file
//	(empty)
const (
	magic   = "keyusher vault "
	version = 1
	// headSize covers the five lines, and so the HMAC that each write changes.
	headSize = 1024
)

var (
	errDamaged = errors.New("damaged")
	errNewer   = errors.New("newer")
)

// envelope is a vault file, split but not yet opened.
type envelope struct{ wrappedKey, mac, body []byte }

func parseEnvelope(content []byte) (envelope, error) {
	lines := bytes.SplitN(content, []byte("\n"), 6)
	number, isVault := bytes.CutPrefix(lines[0], []byte(magic))
	if n, err := strconv.Atoi(string(number)); isVault && err == nil && n > version {
		return envelope{}, errNewer
	}
	if len(lines) < 6 {
		return envelope{}, errDamaged
	}
	wrappedKey, keyErr := base64.StdEncoding.AppendDecode(nil, lines[1])
	mac, macErr := base64.StdEncoding.AppendDecode(nil, lines[3])
	e := envelope{wrappedKey, mac, lines[5]}
	if keyErr != nil || macErr != nil || !bytes.Equal(e.header(), content[:len(content)-len(e.body)]) {
		return envelope{}, errDamaged
	}
	return e, nil
}

func (e envelope) keyLines() []byte {
	return fmt.Appendf(nil, "%s%d\n%s\n%08x\n", magic, version,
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

func (e envelope) open(key masterKey) (entries, error) {
	if !hmac.Equal(e.mac, e.sum(key)) {
		return nil, errDamaged
	}
	plain, err := key.decrypt(e.body)
	if err != nil {
		return nil, errDamaged
	}
	all := entries{}
	for decoder := json.NewDecoder(plain); decoder.More(); {
		var r record
		if err := decoder.Decode(&r); err != nil {
			return nil, errDamaged
		}
		if all[r.Name], err = r.entry(); err != nil {
			return nil, errDamaged
		}
	}
	return all, nil
}

// seal returns the content of a vault file.
func seal(key masterKey, wrappedKey []byte, all entries) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	for _, entry := range all.List() {
		if err := encoder.Encode(newRecord(entry)); err != nil {
			return nil, err
		}
	}
	body, err := key.encrypt(plain.Bytes())
	if err != nil {
		return nil, err
	}
	e := envelope{wrappedKey: wrappedKey, body: body}
	e.mac = e.sum(key)
	return append(e.header(), body...), nil
}
