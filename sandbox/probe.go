package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/origin"
)

// Check is one finding of Probe.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

const (
	probeTimeout = time.Minute
	reportFix    = "do not use this worker with real secrets; report this as a bug, with the output of `keyusher doctor --json`"
)

// finding makes a Check that says detail, or what went wrong instead.
func finding(name, detail string, err error) Check {
	if err == nil {
		return Check{Name: name, OK: true, Detail: detail}
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return Check{Name: name, Detail: known.Message, Fix: known.Fix}
	}
	return Check{Name: name, Detail: err.Error(), Fix: reportFix}
}

// Probe starts a browser and tests each layer around it. It connects only to
// servers of its own on loopback.
func (l *Launcher) Probe(ctx context.Context) []Check {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	direct := *l
	direct.network = &network{resolver: l.network.resolver, own: ownAddresses}
	b, err := direct.Start(ctx)
	if err != nil {
		return []Check{finding("sandbox", "", err)}
	}
	defer b.Destroy()
	defer context.AfterFunc(ctx, func() {
		b.end(fault.New("browser_lost", "the browser did not answer in time", "check the machine's load, or "+installFix))
	})()

	var version reply
	t, err := openTab(b)
	if err == nil {
		version, err = t.call("Browser.getVersion", fields{})
	}
	checks := []Check{finding("browser", version.Product+" at "+l.program, err)}
	if err != nil {
		return checks
	}
	checks = append(checks, l.probeIsolation(t)...)
	return append(checks,
		finding("egress", "a named loopback server is reached through the proxy, and another is refused", probeEgress(t, rand.Text())),
		finding("fonts", "text is drawn", probeFonts(t)))
}

// probeEgress knows its own server's page by mark.
func probeEgress(t *tab, mark string) error {
	server := &http.Server{ReadHeaderTimeout: probeTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// A type that is left to be guessed from the first letters may be a picture's.
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, mark)
	})}
	defer closeAll(server)
	var sites [2]origin.Origin
	for i := range sites {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		go func() { _ = server.Serve(listener) }()
		sites[i] = origin.Of("http://" + listener.Addr().String())
	}
	named, other := sites[0], sites[1]
	if _, err := t.visit(named.String()); err == nil {
		return errors.New("an unused browser reached a server")
	}
	t.browser.Allow(origin.Set{named}, nil)
	if _, err := t.visit(other.String()); err == nil || !errors.Is(t.browser.Failure(other), privateFault()) {
		return errors.New("the proxy did not refuse a private address")
	}
	text, err := t.visit(named.String())
	if err != nil {
		return fmt.Errorf("a named server was not reached: %w", errors.Join(err, t.browser.Failure(named)))
	}
	if !strings.Contains(text, mark) {
		return fmt.Errorf("a named server sent %q, and the browser shows %q", mark, text)
	}
	return nil
}

func probeFonts(t *tab) error {
	width, err := t.evaluate(`String(new OffscreenCanvas(1, 1).getContext("2d").measureText("Log in").width)`)
	if err != nil || width == "" || width == "0" {
		return fault.New("no_browser", "the browser has no font, so text takes no room and looks hidden",
			"install a font under /usr/share/fonts, such as the package fonts-liberation")
	}
	return nil
}
