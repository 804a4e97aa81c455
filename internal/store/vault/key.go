package vault

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"io"
	"runtime/debug"

	"filippo.io/age"
	"golang.org/x/text/unicode/norm"

	"keyusher/fault"
	"keyusher/secret"
)

// Work factors are the base-2 logarithm of scrypt's cost.
const (
	// DefaultWorkFactor is age's own, and takes 256 MiB.
	DefaultWorkFactor = 18
	// maxWorkFactor keeps a damaged header from asking for more than 1 GiB.
	maxWorkFactor = 20
)

// masterKey is a vault's age identity. The secret type keeps it out of logs.
type masterKey struct{ identity secret.Value }

func newMasterKey() (masterKey, error) {
	//nolint:staticcheck // The public key is never stored, so there is none for a quantum computer to start from.
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return masterKey{}, err
	}
	return masterKey{secret.New(identity.String())}, nil
}

// derive returns an independent 32-byte key for each purpose.
func (k masterKey) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(k.identity.Reveal()))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func (k masterKey) encrypt(plain []byte) ([]byte, error) {
	identity, err := age.ParseX25519Identity(k.identity.Reveal())
	if err != nil {
		return nil, err
	}
	return encrypt(plain, identity.Recipient())
}

func (k masterKey) decrypt(sealed []byte) (io.Reader, error) {
	identity, err := age.ParseX25519Identity(k.identity.Reveal())
	if err != nil {
		return nil, err
	}
	return age.Decrypt(bytes.NewReader(sealed), identity)
}

func (k masterKey) wrap(passphrase secret.Value, workFactor int) ([]byte, error) {
	defer debug.FreeOSMemory() // scrypt's table would stay resident for minutes
	recipient, err := age.NewScryptRecipient(composed(passphrase))
	if err != nil {
		return nil, emptyPassphrase()
	}
	recipient.SetWorkFactor(workFactor)
	return encrypt([]byte(k.identity.Reveal()), recipient)
}

func unwrap(wrapped []byte, passphrase secret.Value) (masterKey, error) {
	identity, err := age.NewScryptIdentity(composed(passphrase))
	if err != nil {
		return masterKey{}, emptyPassphrase()
	}
	identity.SetMaxWorkFactor(maxWorkFactor)
	plain, err := age.Decrypt(bytes.NewReader(wrapped), identity)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return masterKey{}, fault.New("wrong_passphrase", "the passphrase does not open the vault",
			"type it again, or check the file that KEYUSHER_PASSPHRASE_FILE names, in whose first line every space counts")
	}
	if err != nil {
		return masterKey{}, errDamaged
	}
	text, err := io.ReadAll(plain)
	if err != nil {
		return masterKey{}, errDamaged
	}
	return masterKey{secret.New(string(text))}, nil
}

// composed makes "é" one passphrase, whichever way a keyboard encodes it.
func composed(passphrase secret.Value) string { return norm.NFC.String(passphrase.Reveal()) }

func emptyPassphrase() error {
	return fault.New("no_passphrase", "the passphrase is empty", "type one, or put it in the file that KEYUSHER_PASSPHRASE_FILE names")
}

func encrypt(plain []byte, to age.Recipient) ([]byte, error) {
	sealed, err := age.EncryptReader(bytes.NewReader(plain), to)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(sealed)
}
