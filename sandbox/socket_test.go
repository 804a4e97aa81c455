package sandbox

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"keyusher/origin"
)

func TestSocketThatIsReadPassesAllButWhatIsRefused(t *testing.T) {
	const host = "chat.corp.test"
	var mu sync.Mutex
	var got strings.Builder
	echo := http.HandlerFunc(websocket.Handler(func(c *websocket.Conn) {
		for message := c.Request().RequestURI; ; {
			mu.Lock()
			_, _ = io.WriteString(&got, message)
			mu.Unlock()
			if websocket.Message.Receive(c, &message) != nil || websocket.Message.Send(c, message) != nil {
				return
			}
		}
	}).ServeHTTP)
	ca := issue(nil, time.Hour, "ca")
	own, plain := origin.Of(serve(t, say("own")).URL), named(serve(t, echo), host)
	secure := named(serveTLS(t, issue(ca, time.Hour, host), nil, echo), host)
	forged := named(serveTLS(t, issue(issue(nil, time.Hour, "stranger"), time.Hour, host), nil, echo), host)

	b, page := start(t, newLauncher(t, Config{Hosts: onLoopback(host), CAFiles: []string{saved(t, certPEM(ca))}}))
	b.Allow(origin.Set{own}, origin.Set{plain, secure, forged})
	b.Restrict(func(c Connection) bool { return !c.Unread && !strings.Contains(c.Sent, "hunter2") })
	wantPage(t, page, own, "own")
	wantScript(t, page, "closed", openSocket, "line", forged)
	for _, third := range []origin.Origin{plain, secure} {
		for _, send := range []string{
			`line.send("it is hunter2")`, `line.send(new Blob(["hunter2"]))`, `line.send("hun"); line.send("ter2")`, `line.send("x".repeat(500000) + "hunter2")`,
		} {
			wantScript(t, page, "echo", openSocket, "line", third)
			wantScript(t, page, "closed", "%s; line.ended", send)
		}
		wantScript(t, page, "closed", openSocket, "line", third.String()+"/hunter2")
	}
	mu.Lock()
	defer mu.Unlock()
	if strings.Contains(got.String(), "hunter2") {
		t.Error("the third party has it")
	}
}
