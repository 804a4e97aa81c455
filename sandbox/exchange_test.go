package sandbox

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOnlySilenceAfterARequestBecomesAnError(t *testing.T) {
	closeNotify := "\x17\x03\x03\x00\x13" + strings.Repeat("x", 19)
	for name, c := range map[string]struct {
		once, fails bool
		answer      string
	}{
		"silence":                 {true, true, ""},
		"a TLS 1.3 close_notify":  {true, true, closeNotify},
		"a TLS 1.2 alert":         {true, true, "\x15\x03\x03\x00\x02\x01\x00"},
		"an answer":               {true, false, "HTTP/1.1 204 No Content\r\n\r\n"},
		"silence outside a login": {false, false, ""},
	} {
		ours, site := net.Pipe()
		go func() {
			_, _ = io.CopyN(io.Discard, site, 4)
			_, _ = io.WriteString(site, c.answer)
			_ = site.Close()
		}()
		var once atomic.Bool
		once.Store(c.once)
		talk, browser := &exchange{site: ours, once: &once}, &bytes.Buffer{}
		_, _ = io.WriteString(talk, "POST")
		_ = pump(io.Discard, talk)
		if talk.failUnanswered(browser); (browser.Len() > 0) != c.fails {
			t.Errorf("%s: the browser was sent %q", name, browser)
		}
	}
}
