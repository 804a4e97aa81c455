// Package sandbox starts, confines and destroys a browser.
package sandbox

import (
	"context"
	"errors"
	"io"
	"net/netip"

	"keyusher/origin"
	"keyusher/scrub"
)

type Isolation string

const (
	Namespaces Isolation = "namespaces"
	Container  Isolation = "container"
)

type ClientCert struct {
	Origin            origin.Origin
	CertFile, KeyFile string
}

type Config struct {
	Browser              string
	Isolation            Isolation
	CAFiles              []string
	ClientCerts          []ClientCert
	UpstreamProxy        scrub.Secret
	Hosts                map[string]string
	MemoryMiB, Processes int
}

type Connection struct {
	Host, Port string
	Socket     bool
}

type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

type Launcher struct{}
type Browser struct{}

func Main()                                                        {}
func DisableCoreDumps() error                                      { return errors.ErrUnsupported }
func ReapOrphans()                                                 {}
func New(Config) (*Launcher, error)                                { return nil, errors.ErrUnsupported }
func (l *Launcher) Start(context.Context) (*Browser, error)        { return nil, errors.ErrUnsupported }
func (l *Launcher) Forbid(netip.AddrPort)                          {}
func (l *Launcher) Probe(context.Context) []Check                  { return nil }
func (b *Browser) Pipe() (io.ReadCloser, io.WriteCloser)           { return nil, nil }
func (b *Browser) Allow(approved, reach origin.Set)                {}
func (b *Browser) Restrict(keep func(Connection) bool)             {}
func (b *Browser) Failure(origin.Origin) error                     { return nil }
func (b *Browser) PutFile(string, io.Reader) (string, error)       { return "", errors.ErrUnsupported }
func (b *Browser) DownloadDir() string                             { return "" }
func (b *Browser) TakeDownload(name string) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }
func (b *Browser) Done() <-chan struct{}                           { return nil }
func (b *Browser) Err() error                                      { return nil }
func (b *Browser) Destroy()                                        {}
