package sandbox

import (
	"io"
	"net"
	"sync/atomic"
)

// SendOnce keeps Chrome from sending a request again when the site closes a
// kept-alive connection without an answer. Chrome does that for a POST too, below
// anything that DevTools can intercept, and so would try a password twice.
func (b *Browser) SendOnce(on bool) { b.proxy.once.Store(on) }

// exchange is the site's end of a tunnel. It knows who spoke last.
type exchange struct {
	site  net.Conn
	once  *atomic.Bool
	asked atomic.Bool
}

func (e *exchange) Write(p []byte) (int, error) {
	e.asked.Store(true)
	return e.site.Write(p)
}

func (e *exchange) Read(p []byte) (int, error) {
	n, err := e.site.Read(p)
	if e.once.Load() && e.asked.Load() && isTLSAlert(p[:n]) {
		return 0, io.EOF
	}
	if n > 0 {
		e.asked.Store(false)
	}
	return n, err
}

// isTLSAlert recognises a lone alert, such as close_notify. TLS 1.3 hides a
// record's type, but no answer is as short as an alert's two bytes.
func isTLSAlert(record []byte) bool {
	const header, alert, data, sealedAlert = 5, 21, 23, 19
	if len(record) <= header || record[1] != 3 || record[3] != 0 || int(record[4]) != len(record)-header {
		return false
	}
	return record[0] == alert || record[0] == data && record[4] == sealedAlert
}

// noAnswer turns silence into a protocol error, which Chrome does not retry.
// The bytes are invalid as HTTP and as TLS, so they never make a page.
const noAnswer = "HTTP/1.1 502 \r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n"

func (e *exchange) failUnanswered(browser io.Writer) {
	if e.once.Load() && e.asked.Load() {
		_, _ = io.WriteString(browser, noAnswer)
	}
}
