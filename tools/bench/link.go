package main

import (
	"net"
	"net/url"
	"sync"
	"time"

	"keyusher/testpages/rig"
)

// A home connection.
const (
	roundTrip    = 40 * time.Millisecond
	bytesASecond = 50e6 / 8
)

// link is a loopback relay whose connections share one line.
type link struct {
	to     string
	mu     sync.Mutex
	freeAt time.Time
}

// acrossLink returns the address at which a site is a network away.
func acrossLink(t rig.T, address string) string {
	far, err := url.Parse(address)
	rig.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l := &link{to: far.Host}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go l.relay(near)
		}
	}()
	far.Host = listener.Addr().String()
	return far.String()
}

func (l *link) relay(near net.Conn) {
	time.Sleep(roundTrip) // the handshake
	far, err := net.Dial("tcp", l.to)
	if err != nil {
		_ = near.Close()
		return
	}
	go l.carry(near, far)
	l.carry(far, near)
}

func (l *link) carry(from, to net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan packet, 256)
	go func() {
		for p := range underWay {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
		_ = to.Close()
	}()
	defer close(underWay)
	for {
		data := make([]byte, 32<<10)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		underWay <- packet{data[:n], l.sentAt(n).Add(roundTrip / 2)}
	}
}

// sentAt returns when so many further bytes will have left.
func (l *link) sentAt(bytes int) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	wait := max(0, time.Until(l.freeAt)) + time.Duration(float64(bytes)/bytesASecond*float64(time.Second))
	l.freeAt = time.Now().Add(wait)
	return l.freeAt
}
