package console

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

// passKind is what a pass is good for.
type passKind int

const (
	ticket passKind = iota // in a link, and good for one sign-in
	signIn                 // kept by the page, and sent with each request
)

func (k passKind) lifetime() time.Duration {
	if k == ticket {
		return 5 * time.Minute
	}
	return 12 * time.Hour
}

// passKey holds a hash, so that a look-up's time says nothing of a pass.
type passKey struct {
	kind passKind
	hash [sha256.Size]byte
}

func keyOf(kind passKind, pass string) passKey { return passKey{kind, sha256.Sum256([]byte(pass))} }

// passes live in memory alone: no file or log has one for an agent to read. None
// is a cookie, which a browser would also send to every other port of the host.
type passes struct {
	mu      sync.Mutex
	expires map[passKey]time.Time
}

func (p *passes) issue(kind passKind) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.expires == nil {
		p.expires = map[passKey]time.Time{}
	}
	now, pass := time.Now(), rand.Text()
	maps.DeleteFunc(p.expires, func(_ passKey, end time.Time) bool { return now.After(end) })
	p.expires[keyOf(kind, pass)] = now.Add(kind.lifetime())
	return pass
}

func (p *passes) valid(kind passKind, pass string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Now().Before(p.expires[keyOf(kind, pass)])
}

// spend ends a pass, and reports whether it was valid until now.
func (p *passes) spend(kind passKind, pass string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer delete(p.expires, keyOf(kind, pass))
	return time.Now().Before(p.expires[keyOf(kind, pass)])
}
