package sandbox

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"keyusher/origin"
	"keyusher/secret"
)

const proxyLogin = "robot:p%40ss"

// dialLoopback connects to a port of loopback, whatever the host's name.
func dialLoopback(hostPort string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(hostPort)
	return net.Dial("tcp", "127.0.0.1:"+port)
}

func join(a, b net.Conn) {
	go func() { _, _ = io.Copy(a, b); closeAll(a) }()
	_, _ = io.Copy(b, a)
	closeAll(b)
}

// officeProxy is an authenticating HTTP proxy that knows names which DNS does not.
func officeProxy() http.HandlerFunc {
	forward := &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{DialContext: func(_ context.Context, _, to string) (net.Conn, error) { return dialLoopback(to) }, DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "proxy's page", http.StatusBadGateway)
		},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("robot:p@ss")) {
			http.Error(w, "proxy's page", http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect {
			forward.ServeHTTP(w, r)
			return
		}
		site, err := dialLoopback(r.Host)
		if err != nil {
			forward.ErrorHandler(w, r, err)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		join(client, site)
	}
}

func TestUpstreamProxy(t *testing.T) {
	ca := issue(nil, time.Hour, "ca")
	cert := issue(ca, time.Hour, "*.corp.test")
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pageAndSocket("site"+string(body)+r.Header.Get("Proxy-Authorization"))(w, r)
	})
	plainServer, goneServer := serve(t, handler), serve(t, nil)
	plain, secure := named(plainServer, "app.corp.test"), named(serveTLS(t, cert, nil, handler), "app.corp.test")
	open := func(upstream origin.Origin, login string) *tab {
		b, page := start(t, newLauncher(t, Config{
			Hosts: onLoopback("proxy.corp.test"), CAFiles: []string{saved(t, certPEM(ca))},
			UpstreamProxy: secret.New(strings.Replace(upstream.String(), "://", "://"+login+"@", 1)),
		}))
		b.Allow(origin.Set{plain, secure, named(goneServer, "app.corp.test")}, nil)
		return page
	}
	proxies := []origin.Origin{origin.Of(serve(t, officeProxy()).URL), named(serveTLS(t, cert, nil, officeProxy()), "proxy.corp.test")}

	for _, upstream := range proxies {
		page := open(upstream, proxyLogin)
		for _, site := range []origin.Origin{secure, plain} {
			wantPage(t, page, site, "site")
			wantScript(t, page, "site posted", `fetch("/", {method: "POST", body: " posted"}).then(r => r.text())`)
			wantScript(t, page, "echo", openSocket, "s", site)
		}
		wantPage(t, page, named(plainServer, "only-the-proxy-knows.example.com"), "site")
		wantFailure(t, page, origin.Of(plainServer.URL), "private_address", "")
		wantFailure(t, page, named(plainServer, "wiki.corp.test"), "private_address", "")
	}

	page := open(proxies[0], "robot:wrong")
	wantFailure(t, page, plain, "unreachable", "credentials")
	wantFailure(t, page, secure, "unreachable", "credentials")

	page, cutOff := open(proxies[0], proxyLogin), open(origin.Of(goneServer.URL), proxyLogin)
	goneServer.Close()
	wantFailure(t, page, named(goneServer, "app.corp.test"), "unreachable", "502")
	wantFailure(t, cutOff, plain, "unreachable", "upstream proxy cannot be reached")
	wantFailure(t, cutOff, secure, "unreachable", "upstream proxy cannot be reached")
}

func TestUpstreamSOCKSProxy(t *testing.T) {
	site := named(serve(t, say("site")), "app.corp.test")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer closeAll(listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer closeAll(conn)
				if target, err := readSOCKS(conn); err == nil && target == site.HostPort() && answerSOCKS(conn, socksGranted) == nil {
					join(conn, must(dialLoopback(target)))
				}
			}()
		}
	}()
	b, page := start(t, newLauncher(t, Config{UpstreamProxy: secret.New(fmt.Sprint("socks5://", listener.Addr()))}))
	b.Allow(origin.Set{site}, nil)
	wantPage(t, page, site, "site")
}

// Chrome sends a request again when a kept connection closes with no answer.
func TestUpstreamFailureRepeatsNoPassword(t *testing.T) {
	var attempts atomic.Int32
	// The server is the site and the proxy before it.
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/silence":
			attempts.Add(1)
			panic(http.ErrAbortHandler)
		case "/gateway":
			attempts.Add(1)
			w.WriteHeader(http.StatusBadGateway)
		default:
			say("site")(w, r)
		}
	})
	site := named(server, "app.corp.test")
	b, page := start(t, newLauncher(t, Config{UpstreamProxy: secret.New(server.URL)}))
	b.Allow(origin.Set{site}, nil)
	for _, request := range []string{`"/gateway", {method: "POST"}`, `"/silence", {method: "POST"}`, `"/silence"`} {
		b.SendOnce(false)
		wantPage(t, page, site, "site")
		b.SendOnce(true)
		wantScript(t, page, "failed", `fetch(%s).then(() => "answered", () => "failed")`, request)
		if sent := attempts.Swap(0); sent != 1 {
			t.Errorf("%s was sent %d times", request, sent)
		}
	}
}
