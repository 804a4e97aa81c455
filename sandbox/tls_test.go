package sandbox

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"keyusher/origin"
)

// issue signs a certificate, or makes an authority if there is no issuer.
func issue(issuer *tls.Certificate, life time.Duration, names ...string) *tls.Certificate {
	return issueFor(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), issuer, life, names...)
}

func issueFor(key crypto.Signer, issuer *tls.Certificate, life time.Duration, names ...string) *tls.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, DNSNames: names, IsCA: issuer == nil, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(life),
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, Leaf: must(x509.ParseCertificate(der)), PrivateKey: key}
}

func certPEM(c *tls.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]}))
}

func keyPEM(c *tls.Certificate) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(c.PrivateKey))}))
}

func saved(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func serveTLS(t testing.TB, cert *tls.Certificate, clientCA *tls.Certificate, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*cert}}
	if clientCA != nil {
		server.TLS.ClientAuth, server.TLS.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		server.TLS.ClientCAs.AddCert(clientCA.Leaf)
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func TestPrivateAuthorityKeepsVerificationOn(t *testing.T) {
	const host = "app.corp.test"
	ca := issue(nil, time.Hour, "ca")
	site := func(cert *tls.Certificate) origin.Origin {
		return named(serveTLS(t, cert, nil, pageAndSocket("site")), host)
	}
	stranger := issue(issue(nil, time.Hour, "stranger"), time.Hour, host)
	stranger.Certificate = append(stranger.Certificate, ca.Certificate[0]) // carrying the authority is not being signed by it
	good, expired, misnamed, untrusted := site(issue(ca, time.Hour, host)), site(issue(ca, -time.Hour, host)), site(issue(ca, time.Hour, "other.test")), site(stranger)
	plain := named(serve(t, pageAndSocket("plain")), host)

	b, page := start(t, newLauncher(t, Config{Hosts: onLoopback(host), CAFiles: []string{saved(t, certPEM(ca))}}))
	b.Allow(origin.Set{good, expired, misnamed, untrusted, plain}, nil)
	wantPage(t, page, good, "site")
	wantScript(t, page, "true", "String(isSecureContext)")
	wantScript(t, page, "echo", openSocket, "secure", good)
	wantPage(t, page, plain, "plain")
	wantScript(t, page, "echo", openSocket, "plain", plain)
	wantFailure(t, page, expired, "bad_certificate", "expired")
	wantFailure(t, page, misnamed, "bad_certificate", "another name")
	wantChromeToDistrust(t, page, untrusted)

	b, page = start(t, newLauncher(t, Config{Hosts: onLoopback(host)}))
	b.Allow(origin.Set{good}, nil)
	wantChromeToDistrust(t, page, good)
}

func TestPrivateAuthorityWorksWhereChromeWould(t *testing.T) {
	const host = "app.corp.test"
	ca := issue(nil, time.Hour, "ca")
	site := func(config *tls.Config, cert *tls.Certificate) origin.Origin {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { pageAndSocket(r.Proto)(w, r) }))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.TLS, config.Certificates = config, []tls.Certificate{*cert}
		server.StartTLS()
		t.Cleanup(server.Close)
		return named(server, host)
	}
	rsaOnly := &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_256_CBC_SHA}}
	old := site(rsaOnly, issueFor(must(rsa.GenerateKey(rand.Reader, 2048)), ca, time.Hour, host))
	modern := site(&tls.Config{NextProtos: []string{"h2", "http/1.1"}}, issue(ca, time.Hour, host))
	negative := site(&tls.Config{}, withNegativeSerial(issue(ca, time.Hour, host), ca))
	rekeyed := site(&tls.Config{}, issue(issue(nil, time.Hour, "ca"), time.Hour, host))

	b, page := start(t, newLauncher(t, Config{Hosts: onLoopback(host), CAFiles: []string{saved(t, certPEM(ca))}}))
	b.Allow(origin.Set{old, modern, negative, rekeyed}, nil)
	wantPage(t, page, old, "HTTP/1.1")
	wantPage(t, page, negative, "HTTP/1.1")
	wantPage(t, page, modern, "HTTP/2.0")
	wantScript(t, page, "echo", openSocket, "s", modern)
	wantFailure(t, page, rekeyed, "bad_certificate", "another key")
}

// withNegativeSerial makes what old authorities issue, and Go will not.
func withNegativeSerial(cert, issuer *tls.Certificate) *tls.Certificate {
	var parts struct {
		Signed, Algorithm asn1.RawValue
		Signature         asn1.BitString
	}
	must(asn1.Unmarshal(cert.Certificate[0], &parts))
	signed, serial := parts.Signed.FullBytes, must(asn1.Marshal(cert.Leaf.SerialNumber))
	signed[bytes.Index(signed, serial)+2] = 0x80
	digest := sha256.Sum256(signed)
	parts.Signature.Bytes = must(ecdsa.SignASN1(rand.Reader, issuer.PrivateKey.(*ecdsa.PrivateKey), digest[:]))
	parts.Signature.BitLength = 8 * len(parts.Signature.Bytes)
	cert.Certificate[0] = must(asn1.Marshal(parts))
	return cert
}

func wantChromeToDistrust(t *testing.T, page *tab, o origin.Origin) {
	t.Helper()
	if _, err := page.visit(o.String()); err == nil || err.Error() != "net::ERR_CERT_AUTHORITY_INVALID" {
		t.Errorf("%s: got %v, want an unknown authority", o, err)
	}
}

func TestSiblingHostsShareAnApprovedAddressOverHTTPSOnly(t *testing.T) {
	ca := issue(nil, time.Hour, "ca")
	secure := serveTLS(t, issue(ca, time.Hour, "*.corp.test", "*.else.test"), nil, pageAndSocket("secure"))
	plain := serve(t, pageAndSocket("plain"))
	hosts := onLoopback("app.corp.test", "sso.corp.test", "sso.else.test")
	hosts["db.corp.test"] = "127.0.0.2"
	b, page := start(t, newLauncher(t, Config{Hosts: hosts, CAFiles: []string{saved(t, certPEM(ca))}}))
	b.Allow(origin.Set{named(plain, "app.corp.test")}, origin.Set{named(plain, "sso.else.test")})

	wantPage(t, page, named(secure, "sso.corp.test"), "secure")
	wantFailure(t, page, named(plain, "sso.corp.test"), "private_address", "")
	wantFailure(t, page, named(secure, "db.corp.test"), "private_address", "")
	wantFailure(t, page, named(secure, "sso.else.test"), "private_address", "")
	wantPage(t, page, named(plain, "app.corp.test"), "plain")
	wantScript(t, page, "echo", openSocket, "s", named(secure, "sso.corp.test"))
	wantScript(t, page, "closed", openSocket, "s", named(plain, "sso.corp.test"))
}

func TestClientCertificateGoesToApprovedOriginsOnly(t *testing.T) {
	const host = "app.corp.test"
	ca := issue(nil, time.Hour, "ca")
	client := issue(ca, time.Hour, "robot")
	site := func(clientCA *tls.Certificate) origin.Origin {
		return named(serveTLS(t, issue(ca, time.Hour, host), clientCA, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			say(r.TLS.PeerCertificates[0].Subject.CommonName)(w, r)
		})), host)
	}
	approved, reached, picky := site(ca), site(ca), site(issue(nil, time.Hour, "another"))
	both := saved(t, keyPEM(client)+certPEM(client))
	b, page := start(t, newLauncher(t, Config{
		Hosts: onLoopback(host), CAFiles: []string{saved(t, certPEM(ca))},
		ClientCerts: []ClientCert{{approved, saved(t, certPEM(client)), saved(t, keyPEM(client))}, {reached, both, ""}, {picky, both, ""}},
	}))
	b.Allow(origin.Set{approved, picky}, origin.Set{reached})
	wantPage(t, page, approved, "robot")
	wantFailure(t, page, reached, "bad_certificate", "certificate required")
	wantFailure(t, page, picky, "bad_certificate", "ended the TLS connection")
}

func TestCertificateFilesAsPeopleSaveThem(t *testing.T) {
	first, second := issue(nil, time.Hour, "first"), issue(nil, time.Hour, "second")
	bundle := certPEM(first) + certPEM(second)
	for name, content := range map[string]string{
		"clean":      bundle,
		"CRLF, BOM":  "\ufeff" + strings.ReplaceAll(bundle, "\n", "\r\n"),
		"two BOMs":   "\ufeff" + certPEM(first) + "\ufeff" + certPEM(second),
		"UTF-16":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(bundle)),
		"indented":   "Our authorities\n\n  " + strings.ReplaceAll(bundle, "\n", " \n  "),
		"run in":     strings.TrimSpace(certPEM(first)) + strings.TrimSpace(certPEM(second)),
		"with a key": keyPEM(first) + bundle,
		"DER":        string(first.Certificate[0]) + string(second.Certificate[0]),
	} {
		if certs, err := readAuthorities(saved(t, content)); err != nil || len(certs) != 2 {
			t.Errorf("%s: %d certificates, %v", name, len(certs), err)
		}
	}
	for _, content := range []string{"", keyPEM(first), bundle[:len(bundle)-60]} {
		_, err := readAuthorities(saved(t, content))
		wantFault(t, err, "bad_config", "no certificate, or a damaged one")
	}
	_, err := readPair(ClientCert{CertFile: saved(t, certPEM(first)), KeyFile: saved(t, keyPEM(second))})
	wantFault(t, err, "bad_config", "not a certificate and its key")
}
