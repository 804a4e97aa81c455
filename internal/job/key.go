package job

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/backend"
)

// PublicKey is a dispatcher's Ed25519 key.
type PublicKey [ed25519.PublicKeySize]byte

// Public returns the public half of a key.
func Public(key ed25519.PrivateKey) PublicKey { return PublicKey(key.Public().(ed25519.PublicKey)) }

// String returns the key in unpadded base64url: the "x" of its JWK.
func (k PublicKey) String() string { return base64.RawURLEncoding.EncodeToString(k[:]) }

// UnmarshalText reads the key in either base64 alphabet, or as a PEM block.
func (k *PublicKey) UnmarshalText(text []byte) error {
	var raw []byte
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		raw, _ = parsed.(ed25519.PublicKey)
	} else {
		plain := strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(strings.TrimSpace(string(text)))
		raw, _ = base64.RawURLEncoding.DecodeString(plain)
	}
	if len(raw) != len(k) {
		return errors.New("this is not an Ed25519 public key as `keyusher keygen` prints it")
	}
	*k = PublicKey(raw)
	return nil
}

// CreateKey writes a new private key to path, as PKCS #8 in PEM. It never
// replaces a file.
func CreateKey(path string) (PublicKey, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return PublicKey{}, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return PublicKey{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return PublicKey{}, fault.New("bad_key", path+" already exists", "choose another file: a key is never overwritten")
	}
	if err == nil {
		if err = errors.Join(pem.Encode(file, &pem.Block{Type: "PRIVATE KEY", Bytes: der}), file.Sync(), file.Close()); err != nil {
			_ = os.Remove(path)
		}
	}
	if err != nil {
		return PublicKey{}, fault.New("bad_key", fmt.Sprintf("the key cannot be saved: %v", err), "choose a file in a folder that you can write to")
	}
	return Public(key), nil
}

// ReadKey reads a key that CreateKey or `openssl genpkey -algorithm ed25519` wrote.
func ReadKey(path string) (ed25519.PrivateKey, error) {
	const fix = "give the file that `keyusher keygen` wrote"
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.New("bad_key", fmt.Sprintf("the key cannot be read: %v", err), fix)
	}
	if block, _ := pem.Decode(backend.DecodeText(content)); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fault.New("bad_key", path+" is not an unencrypted Ed25519 private key in PEM", fix)
}
