package console

import (
	"context"
	"net/http"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/origin"
)

// Desk is a worker as its owner has it.
type Desk interface {
	api.Service
	// TakeOver keeps the agent from a session until the Seat is released.
	TakeOver(ctx context.Context, session string) (Seat, error)
}

// Seat is a person's place at one session's browser.
type Seat interface {
	Picture(context.Context) (executor.Picture, error)
	Input(context.Context, executor.Gesture) error
	// EnrolPasskey waits for the site to make a passkey, and stores it in the vault.
	// It calls ready once the site may ask for one.
	EnrolPasskey(ctx context.Context, ready func()) error
	// Over gives the login's outcome or "session_ended", once the person is no longer needed.
	Over() <-chan string
	Release()
}

// Options are what a worker gives Start.
type Options struct {
	Config   Config
	Desk     Desk
	AuditLog string
	Listen   func(address, certFile, keyFile string, handler http.Handler) (url string, err error)
}

// Console is a running console. One that is turned off is nil.
type Console struct {
	desk     Desk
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
	served, err := o.Listen(o.Config.address(), o.Config.CertFile, o.Config.KeyFile, c.handler())
	if c.url = served; o.Config.URL != "" {
		c.url = c.public.String()
	}
	return c, err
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
