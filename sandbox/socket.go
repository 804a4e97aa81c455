package sandbox

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/gobwas/ws"
)

// No request shows what a page sends over a WebSocket. So the proxy reads those
// that a restriction would refuse unread, and asks about each message.

const (
	// largestMessage is what a socket that is read may send at once.
	largestMessage = 16 << 20
	// messageOverlap is how much of the last messages is judged with the next.
	messageOverlap = 1 << 10
)

// relayRead is relay for a WebSocket that is read.
func (t *tunnel) relayRead(browser, site net.Conn) error {
	t.running.Go(func() {
		defer t.cut()
		from := bufio.NewReader(browser)
		if t.passHandshake(from, site) {
			t.passMessages(from, site)
		}
	})
	return pump(browser, site)
}

func (t *tunnel) mayPass(sent string) bool {
	t.mu.Lock()
	keep := t.keep
	t.mu.Unlock()
	c := t.connection()
	c.Sent = sent
	return keep == nil || keep(c)
}

func (t *tunnel) passHandshake(from *bufio.Reader, site io.Writer) bool {
	request, err := http.ReadRequest(from)
	if err != nil {
		return false
	}
	request.Header.Del("Sec-WebSocket-Extensions") // a compressed message could not be read
	// The browser's own headers are words that a weak password could equal.
	chosen := []string{request.RequestURI, request.Header.Get("Sec-WebSocket-Protocol"), request.Header.Get("Cookie"), request.Header.Get("Authorization")}
	return t.mayPass(strings.Join(chosen, "\n")) && request.Write(site) == nil
}

// passMessages holds each message's frames back until all of it has been judged.
func (t *tunnel) passMessages(from io.Reader, site io.Writer) {
	var held bytes.Buffer
	var text []byte
	for {
		header, err := ws.ReadHeader(from)
		if err != nil || header.Length > int64(largestMessage-held.Len()) {
			return
		}
		_ = ws.WriteHeader(&held, header) // a buffer takes everything
		if _, err := io.CopyN(&held, from, header.Length); err != nil {
			return
		}
		start := len(text)
		text = append(text, held.Bytes()[held.Len()-int(header.Length):]...)
		if ws.Cipher(text[start:], header.Mask, 0); !header.Fin {
			continue
		}
		if !t.mayPass(string(text)) {
			return
		}
		if _, err := held.WriteTo(site); err != nil {
			return
		}
		held, text = bytes.Buffer{}, bytes.Clone(text[max(0, len(text)-messageOverlap):])
	}
}
