// Package fleet joins workers through NATS. It shares out signed jobs, routes a
// call to the worker that has its session, and keeps the ledger in JetStream.
// docs/fleet.md describes the subjects and who may use each.
package fleet

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/config"
)

// The subjects of clients, who prove who they are with a token.
const (
	jobsSubject  = "keyusher.jobs"   // heard only by workers with room
	callsSubject = "keyusher.calls"  // heard by all
	partsPrefix  = "keyusher.parts." // WORKER.SECRET: the rest of one reply
	inboxPrefix  = "keyusher.inbox." // USER.…
	queueGroup   = "workers"
)

// The subjects of workers, who take one another's word for who calls.
const (
	spillSubject = "keyusher.fleet.jobs"
	helloSubject = "keyusher.fleet.hello"
	workerPrefix = "keyusher.fleet.worker."
)

const (
	retryEvery = 100 * time.Millisecond
	// settle is how long a break in the connection is waited out, and how long
	// the others are given to come back after it.
	settle = 5 * time.Second
	// silence is how long a worker or JetStream may take over one message.
	silence = 10 * time.Second
	// election allows for three rounds of a cluster's vote, of up to 9 s each.
	election = 30 * time.Second
	// moveOver is how long a worker may take to reach another server of a cluster.
	moveOver = 2 * time.Second
)

// link is a connection that outlasts restarts of the server.
type link struct {
	*nats.Conn
	changed   atomic.Pointer[time.Time] // when it last broke or came back
	clustered bool
}

func dial(cfg config.NATS, name string, more ...nats.Option) (*link, error) {
	options, err := credentials(cfg)
	if err != nil {
		return nil, err
	}
	l := &link{}
	l.changed.Store(&time.Time{})
	mark := func(*nats.Conn) { l.changed.Store(new(time.Now())) }
	options = append(options,
		nats.Name(name), nats.CustomInboxPrefix(inboxPrefix+cfg.User), nats.Timeout(silence), nats.PingInterval(silence), nats.FlusherTimeout(silence),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(), nats.ReconnectWait(2*retryEvery), nats.ReconnectJitter(retryEvery, retryEvery),
		// With a buffer, a call that was reported as failed would be sent later.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(conn *nats.Conn, _ error) { mark(conn) }), nats.ReconnectHandler(mark),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if l.Conn, err = nats.Connect(cfg.URL, append(options, more...)...); err != nil {
		return nil, explainDial(err)
	}
	l.clustered = l.ConnectedClusterName() != ""
	if !l.AuthRequired() && cfg.CertFile == "" {
		l.Close()
		return nil, fault.New("bad_config", "the NATS server lets anyone in, who could then pass for the owner and read every view",
			"give it users and permissions, as docs/fleet.md shows")
	}
	// Found out now, or a job would run and its reply be lost.
	probe, err := l.SubscribeSync(l.NewInbox())
	if err == nil {
		err = errors.Join(l.confirm(), probe.Unsubscribe())
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func credentials(cfg config.NATS) ([]nats.Option, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	options := []nats.Option{nats.Secure(&tls.Config{MinVersion: tls.VersionTLS12})}
	if cfg.Plain() {
		// The servers that this one names may be on other machines.
		options = []nats.Option{nats.IgnoreDiscoveredServers()}
	}
	if cfg.CAFile != "" {
		options = append(options, nats.RootCAs(cfg.CAFile))
	}
	if cfg.CertFile != "" {
		options = append(options, nats.ClientCert(cfg.CertFile, cfg.KeyFile))
	}
	if cfg.CredsFile != "" {
		options = append(options, nats.UserCredentials(cfg.CredsFile))
	}
	if cfg.PasswordFile != "" {
		content, err := os.ReadFile(cfg.PasswordFile)
		if err != nil {
			return nil, fault.New("bad_config", fmt.Sprintf("nats.password_file: %v", err), "name a file whose first line is the password")
		}
		options = append(options, nats.UserInfo(cfg.User, backend.FirstLine(content).Reveal()))
	}
	return options, nil
}

func explainDial(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreadable := errors.AsType[*os.PathError](err)
	fix := "start the server, or correct nats.url"
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return fault.New("bad_config", "the NATS server refused the credentials", "check nats.user and its password, creds file or certificate")
	case unreadable:
		return fault.New("bad_config", fmt.Sprintf("%v", err), "check the files under [nats]")
	case errors.Is(err, nats.ErrSecureConnWanted):
		fix = "turn TLS on in the server; only nats:// on loopback may go without"
	case untrusted:
		fix = "set nats.ca_file to the authority that signed its certificate, and use the host name that it holds"
	}
	return fault.New("fleet_unreachable", fmt.Sprintf("there is no connection to NATS: %v", err), fix)
}

// confirm returns once the server has taken all that was sent.
func (l *link) confirm() error {
	if err := l.FlushTimeout(silence); err != nil {
		return errUnreachable(err)
	}
	return l.denied()
}

// denied returns the server's last refusal of a subject, which it sends apart
// from the message that caused it.
func (l *link) denied() error {
	if err := l.LastError(); errors.Is(err, nats.ErrPermissionViolation) {
		return fault.New("bad_config", fmt.Sprintf("%v", err), "give the NATS user the permissions that docs/fleet.md lists")
	}
	return nil
}

// unsettled reports whether the connection broke or came back a moment ago.
func (l *link) unsettled() bool { return time.Since(*l.changed.Load()) < settle }

func errUnreachable(err error) error {
	if errors.Is(err, nats.ErrReconnectBufExceeded) {
		err = nats.ErrDisconnected
	}
	return fault.New("fleet_unreachable", fmt.Sprintf("the fleet is out of reach: %v", err), "try again when the NATS server and its JetStream are back")
}
