package console

import (
	"net"
	"net/http"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/config"
	"keyusher/internal/worker"
	"keyusher/origin"
)

// Options are what a worker gives Start.
type Options struct {
	Config   config.Console
	Desk     worker.Desk
	AuditLog string
	// PortFile keeps the port that was free, so that the address outlasts a restart.
	PortFile string
	Listen   func(address, certFile, keyFile string, handler http.Handler) (url string, err error)
}

// Console is a running console. One that is turned off is nil.
type Console struct {
	desk     worker.Desk
	auditLog string
	public   origin.Origin // of Config.URL
	url      string
	passes   passes
}

// Start serves the console, unless the settings turn it off.
func Start(o Options) (*Console, error) {
	if err := o.Config.Validate(); err != nil || o.Config.Off {
		return nil, err
	}
	c := &Console{desk: o.Desk, auditLog: o.AuditLog, public: origin.Of(o.Config.URL)}
	served, err := o.serve(c.handler())
	if c.url = served; o.Config.URL != "" {
		c.url = c.public.String()
	}
	return c, err
}

// serve takes the last start's port, unless the settings name one or it has been taken since.
func (o Options) serve(handler http.Handler) (served string, err error) {
	listen := func(address string) (string, error) {
		return o.Listen(address, o.Config.CertFile, o.Config.KeyFile, handler)
	}
	host, port, _ := net.SplitHostPort(o.Config.ListenOn()) // it is valid
	if port != "0" {
		return listen(o.Config.ListenOn())
	}
	if last, err := os.ReadFile(o.PortFile); err == nil && len(last) > 0 {
		if served, err = listen(net.JoinHostPort(host, string(last))); err == nil {
			return served, nil
		}
	}
	if served, err = listen(o.Config.ListenOn()); err == nil {
		_ = os.WriteFile(o.PortFile, []byte(served[strings.LastIndexByte(served, ':')+1:]), 0o600) // a full disk must not stop the worker
	}
	return served, err
}

// URL is the console's address, which signs nobody in.
func (c *Console) URL() string {
	if c == nil {
		return ""
	}
	return c.url
}

// Link returns an address that signs the owner in, once. The ticket is in the
// fragment, which no request carries and no proxy logs.
func (c *Console) Link() (string, error) {
	if c == nil {
		return "", fault.New("bad_config", "this worker's console is turned off", "remove console.off from its settings, and restart it")
	}
	return c.url + "/#" + c.passes.issue(ticket), nil
}
