package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"keyusher/fault"
)

// The headless shell can neither be given an authority nor present a client
// certificate. Where one is needed, or a WebSocket must be read, the proxy makes the verified connection to
// the site, and stands in for it with a key that this one browser accepts.
// Pinning the authority's key in Chrome instead would accept any chain that
// merely includes its certificate, for any name.

// makeIdentity returns the pin of a new key.
func (p *proxy) makeIdentity() (pin string, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	now := time.Now()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "keyusher"}, NotBefore: now.Add(-time.Hour), NotAfter: now.AddDate(0, 1, 0)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return "", err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	p.identity = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: key}}}
	sum := sha256.Sum256(public)
	return base64.StdEncoding.EncodeToString(sum[:]), err
}

func (t *tunnel) clientCert() *tls.Certificate {
	if !t.grant.approved.Has(t.origin) {
		return nil
	}
	return t.network.trust.clients[t.origin]
}

func (t *tunnel) mayStandIn() bool {
	if t.lane == plainLane {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.read.Load() || t.clientCert() != nil || t.network.trust.private != nil && !t.leftToChrome[t.origin.HostPort()]
}

// standIn offers the site the protocols that Chrome offers, and answers Chrome
// with the one that the site chose.
func (t *tunnel) standIn(browser, site net.Conn) error {
	browser, offered := peekProtocols(browser)
	config := &tls.Config{ServerName: t.origin.Host(), RootCAs: t.network.trust.private, NextProtos: offered, CipherSuites: chromeSuites()}
	cert := t.clientCert()
	onlyWay := cert != nil || t.read.Load() // Chrome's own connection would not do
	if onlyWay {
		config.RootCAs = t.network.trust.all()
	}
	if cert != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return cert, nil }
		config.Renegotiation = tls.RenegotiateFreelyAsClient // how IIS and Apache ask on one path only
	}
	verified := tls.Client(site, config)
	ctx, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	if err := verified.HandshakeContext(ctx); err != nil {
		if onlyWay || t.network.trust.flaw(err) != "" {
			return t.tlsFault(err)
		}
		closeAll(site)
		return t.leaveToChrome(browser)
	}
	identity := t.identity.Clone()
	if chosen := verified.ConnectionState().NegotiatedProtocol; chosen != "" {
		identity.NextProtos = []string{chosen}
	}
	// In TLS 1.3 a site turns a client certificate down after the handshake.
	if err := t.relay(tls.Server(browser, identity), verified); isAlert(err) {
		return t.tlsFault(err)
	}
	return nil
}

// chromeSuites adds to Go's defaults the RSA key exchange, which Chrome still
// offers and old appliances need. Go prefers the others whatever the order.
func chromeSuites() []uint16 {
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}

// peekProtocols returns what a client's hello offers by ALPN, and a connection
// from which the hello is still to be read.
func peekProtocols(client net.Conn) (_ net.Conn, offered []string) {
	var hello bytes.Buffer
	_ = tls.Server(mutedConn{client, io.TeeReader(client, &hello)}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			offered = info.SupportedProtos
			return nil, errors.ErrUnsupported
		},
	}).Handshake()
	return bufferedConn{client, bufio.NewReader(io.MultiReader(&hello, client))}, offered
}

// mutedConn reads from a reader, and sends nothing.
type mutedConn struct {
	net.Conn
	reader io.Reader
}

func (c mutedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (mutedConn) Write([]byte) (int, error)    { return 0, errors.ErrUnsupported }

// leaveToChrome connects again and lets Chrome verify the site for itself.
func (t *tunnel) leaveToChrome(browser net.Conn) error {
	site, err := t.connect()
	if err != nil {
		return err
	}
	t.mu.Lock()
	remember(t.leftToChrome, t.origin.HostPort(), true)
	t.mu.Unlock()
	_ = t.relay(browser, site)
	return nil
}

// flaw names a fault of a certificate that no further authority would make good.
func (t trust) flaw(err error) string {
	if misnamed, ok := errors.AsType[x509.HostnameError](err); ok {
		if len(misnamed.Certificate.DNSNames)+len(misnamed.Certificate.IPAddresses) == 0 {
			return "has no subject alternative name, which browsers require"
		}
		return "is for another name"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "has expired or is not yet valid"
	}
	if failed, ok := errors.AsType[*tls.CertificateVerificationError](err); ok && t.isNamedBy(failed.UnverifiedCertificates) {
		return "names one of the worker's authorities, but is signed with another key or with SHA-1, or is not for a server"
	}
	return ""
}

// isNamedBy reports whether a site's chain leads to a private authority, going
// by names alone.
func (t trust) isNamedBy(chain []*x509.Certificate) bool {
	cert := chain[0]
	for range chain {
		isIssuer := func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, cert.RawIssuer) }
		if slices.ContainsFunc(t.authorities, isIssuer) {
			return true
		}
		if next := slices.IndexFunc(chain, isIssuer); next >= 0 {
			cert = chain[next]
		}
	}
	return false
}

func isAlert(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}

func (t *tunnel) tlsFault(err error) error {
	if flaw := t.network.trust.flaw(err); flaw != "" {
		return fault.New("bad_certificate", "the site's certificate "+flaw, "check the address and the worker's clock, or have the site's certificate replaced")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New("bad_certificate", "no trusted authority vouches for the site's certificate", "add the authority's certificate to the worker's CA files")
	}
	if isAlert(err) {
		return fault.New("bad_certificate", fmt.Sprintf("the site ended the TLS connection (%v)", errors.Unwrap(err)),
			"check that the worker has a client certificate which this origin accepts, and that the origin is approved")
	}
	return err
}
