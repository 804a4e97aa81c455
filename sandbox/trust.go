package sandbox

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keyusher/fault"
	"keyusher/origin"
)

const maxCertFile = 4 << 20

// trust is the owner's certificates. Their keys never enter a sandbox.
type trust struct {
	authorities []*x509.Certificate
	private     *x509.CertPool        // nil when there is no private authority
	all         func() *x509.CertPool // those and the system's
	clients     map[origin.Origin]*tls.Certificate
}

func loadTrust(cfg Config) (trust, error) {
	var authorities []*x509.Certificate
	for _, path := range cfg.CAFiles {
		certs, err := readAuthorities(path)
		if err != nil {
			return trust{}, err
		}
		authorities = append(authorities, certs...)
	}
	with := func(pool *x509.CertPool) *x509.CertPool {
		for _, cert := range authorities {
			pool.AddCert(cert)
		}
		return pool
	}
	t := trust{authorities: authorities, clients: map[origin.Origin]*tls.Certificate{}, all: sync.OnceValue(func() *x509.CertPool {
		system, _ := x509.SystemCertPool()
		return with(cmp.Or(system, x509.NewCertPool()))
	})}
	if len(authorities) > 0 {
		t.private = with(x509.NewCertPool())
	}
	for _, client := range cfg.ClientCerts {
		if !client.Origin.Secure() || t.clients[client.Origin] != nil {
			return trust{}, fault.New("bad_config", fmt.Sprintf("the origin of the client certificate %s is not https, or has one already", client.CertFile),
				"give each client certificate an https origin of its own")
		}
		pair, err := readPair(client)
		if err != nil {
			return trust{}, err
		}
		t.clients[client.Origin] = pair
	}
	return t, nil
}

func readAuthorities(path string) ([]*x509.Certificate, error) {
	raw, text, err := readCertFile(path)
	if err != nil {
		return nil, err
	}
	var blocks [][]byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			blocks = append(blocks, block.Bytes)
		}
	}
	der := raw
	if blocks != nil {
		der = bytes.Join(blocks, nil)
	}
	certs, err := x509.ParseCertificates(der)
	// pem.Decode passes over a damaged block in silence.
	if err != nil || len(certs) == 0 || len(blocks) != bytes.Count(text, []byte("BEGIN CERTIFICATE")) {
		return nil, fault.New("bad_config", fmt.Sprintf("%s holds no certificate, or a damaged one", path),
			"give the authority's certificate as PEM or DER")
	}
	return certs, nil
}

func readPair(client ClientCert) (*tls.Certificate, error) {
	keyFile := cmp.Or(client.KeyFile, client.CertFile)
	_, cert, certErr := readCertFile(client.CertFile)
	_, key, keyErr := readCertFile(keyFile)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fault.New("bad_config", fmt.Sprintf("%s and %s are not a certificate and its key", client.CertFile, keyFile),
			"give both as PEM with the key unencrypted; `openssl pkcs12 -noenc` converts a .p12 or .pfx file")
	}
	return &pair, nil
}

// readCertFile returns a file as it is, and as text without the byte order
// marks, UTF-16, indentation and line ends that editors and pasting add.
func readCertFile(path string) (raw, text []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer closeAll(file)
		raw, err = io.ReadAll(io.LimitReader(file, maxCertFile+1))
	}
	if err != nil {
		return nil, nil, fault.New("bad_config", fmt.Sprintf("cannot read %s: %v", path, errors.Unwrap(err)),
			"check the path, and that the worker's user may read it")
	}
	if len(raw) > maxCertFile {
		return nil, nil, fault.New("bad_config", fmt.Sprintf("%s is larger than %d MiB", path, maxCertFile>>20), "name a certificate or key file")
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	decoded = bytes.ReplaceAll(decoded, []byte("-----BEGIN"), []byte("\n-----BEGIN")) // files joined with no line end
	for line := range bytes.FieldsFuncSeq(decoded, func(r rune) bool { return r == '\n' || r == '\r' || r == '\ufeff' }) {
		text = append(append(text, bytes.TrimSpace(line)...), '\n')
	}
	return raw, text, nil
}
