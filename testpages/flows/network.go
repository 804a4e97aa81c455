package flows

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"time"

	"keyusher/sandbox"
)

// The named hosts. All are under suffixes that are reserved for tests or for
// local use. home.arpa is a public suffix of two labels, as co.uk is.
const (
	shopHost       = "app.shop.test"
	siblingHost    = "login.shop.test"
	lookalikeHost  = "app.shop.test.elsewhere.test"
	providerHost   = "id.provider.test"
	tenantHost     = "north.home.arpa"
	neighbourHost  = "south.home.arpa"
	misnamedHost   = "misnamed.test"
	selfSignedHost = "selfsigned.test"
	lapsedHost     = "lapsed.test"
	// MutualHost asks for the client certificate of Network.ClientCert.
	MutualHost = "mutual.shop.test"
)

// Network is what all runs share: host names on loopback and a private CA.
type Network struct {
	dir          string
	authority    tls.Certificate
	certificates map[string]tls.Certificate
}

// NewNetwork makes a CA and keeps its files in dir.
func NewNetwork(dir string) (*Network, error) {
	n := &Network{dir: dir, certificates: map[string]tls.Certificate{}}
	tomorrow := time.Now().Add(24 * time.Hour)
	var failed error
	must := func(c tls.Certificate, err error) tls.Certificate {
		failed = errors.Join(failed, err)
		return c
	}
	n.authority = must(issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "keyusher test CA"}, NotAfter: tomorrow,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil))
	if failed != nil {
		return nil, failed
	}
	for _, host := range []string{shopHost, siblingHost, lookalikeHost, providerHost, tenantHost, neighbourHost, MutualHost} {
		n.certificates[host] = must(issue(leaf(host, tomorrow), &n.authority))
	}
	n.certificates[misnamedHost] = n.certificates[shopHost]
	n.certificates[selfSignedHost] = must(issue(leaf(selfSignedHost, tomorrow), nil))
	n.certificates[lapsedHost] = must(issue(leaf(lapsedHost, time.Now().Add(-time.Hour)), &n.authority))
	return n, errors.Join(failed, n.write("ca.pem", "CERTIFICATE", n.authority.Certificate[0]))
}

// Config returns a sandbox configuration that resolves the names and trusts the CA.
func (n *Network) Config() sandbox.Config {
	hosts := map[string]string{}
	for host := range n.certificates {
		hosts[host] = "127.0.0.1"
	}
	return sandbox.Config{Hosts: hosts, CAFiles: []string{filepath.Join(n.dir, "ca.pem")}}
}

// ClientCert issues a certificate for the run's app.
func (n *Network) ClientCert(run *Run) (sandbox.ClientCert, error) {
	client, err := issue(leaf("client.test", time.Now().Add(time.Hour)), &n.authority)
	if err != nil {
		return sandbox.ClientCert{}, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(client.PrivateKey)
	files := sandbox.ClientCert{Origin: run.App, CertFile: filepath.Join(n.dir, "client.pem"), KeyFile: filepath.Join(n.dir, "client.key")}
	return files, errors.Join(err, n.write("client.pem", "CERTIFICATE", client.Certificate[0]), n.write("client.key", "PRIVATE KEY", key))
}

func (n *Network) serverTLS(host string) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{n.certificates[host]}}
	if host == MutualHost {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(n.authority.Leaf)
	}
	return config
}

func (n *Network) write(name, kind string, der []byte) error {
	return os.WriteFile(filepath.Join(n.dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}

func leaf(host string, until time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host}, NotAfter: until,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
}

// issue signs the template with the authority's key, or with its own if there is none.
func issue(template *x509.Certificate, authority *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-48 * time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	parsed, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: parsed}, err
}
