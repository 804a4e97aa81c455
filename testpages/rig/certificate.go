package rig

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
)

// LoopbackCertificate returns the standard library's test certificate for 127.0.0.1, and its key, in PEM.
func LoopbackCertificate(t T) (certificate, key string, parsed *x509.Certificate) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	private, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	Check(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})), server.Certificate()
}
