package sandbox

import (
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
	"net"
	"time"

	"keyusher/fault"
)

// The headless shell can neither be given an authority nor present a client
// certificate. Where one is needed, the proxy makes the verified connection to
// the site, and stands in for it with a key that this one browser accepts.
// Pinning the authority's key in Chrome instead would accept any chain that
// merely includes its certificate, for any name.

// makeIdentity returns the pin of a new key, or "" if none is needed.
func (p *proxy) makeIdentity() (pin string, err error) {
	if p.network.trust.private == nil && len(p.network.trust.clients) == 0 {
		return "", nil
	}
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
	if t.lane == plainLane || t.identity == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clientCert() != nil || t.network.trust.private != nil && !t.leftToChrome[t.origin.HostPort()]
}

// standIn offers no protocol by ALPN, so both sides speak HTTP/1.1.
func (t *tunnel) standIn(browser, site net.Conn) error {
	config := &tls.Config{ServerName: t.origin.Host(), RootCAs: t.network.trust.private}
	cert := t.clientCert()
	if cert != nil {
		config.RootCAs = t.network.trust.all()
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return cert, nil }
		config.Renegotiation = tls.RenegotiateFreelyAsClient // how IIS and Apache ask on one path only
	}
	verified := tls.Client(site, config)
	ctx, cancel := context.WithTimeout(t.ctx, connectTimeout)
	defer cancel()
	if err := verified.HandshakeContext(ctx); err != nil {
		if cert != nil || certificateFlaw(err) != "" {
			return tlsFault(err)
		}
		closeAll(site)
		return t.leaveToChrome(browser)
	}
	// In TLS 1.3 a site turns a client certificate down after the handshake.
	if err := t.relay(tls.Server(browser, t.identity), verified); isAlert(err) {
		return tlsFault(err)
	}
	return nil
}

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

// certificateFlaw names a fault that no authority would make good.
func certificateFlaw(err error) string {
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "is for another name"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "has expired or is not yet valid"
	}
	return ""
}

func isAlert(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}

func tlsFault(err error) error {
	if flaw := certificateFlaw(err); flaw != "" {
		return fault.New("bad_certificate", "the site's certificate "+flaw, "check the address and the worker's clock, or have the site's certificate replaced")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New("bad_certificate", "no trusted authority vouches for the site's certificate", "add the authority's certificate to the worker's CA files")
	}
	if isAlert(err) {
		return fault.Newf("bad_certificate", "check that the worker has a client certificate which this origin accepts, and that the origin is approved",
			"the site ended the TLS connection (%v)", errors.Unwrap(err))
	}
	return err
}
