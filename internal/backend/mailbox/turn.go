package mailbox

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"
)

// Lock waits until no other login, on any worker, has the key.
type Lock func(ctx context.Context, key string) (unlock func(), err error)

// turnKeys name the parts of the Box that a login must have to itself.
func (b *Box) turnKeys(f filter) (keys []string) {
	if b.unaddressed {
		return []string{b.place}
	}
	for _, site := range f.senderSites() {
		keys = append(keys, b.place+" "+site)
	}
	return keys
}

// takeTurn locks in one order, so that no two logins wait for each other.
func takeTurn(ctx context.Context, lock Lock, keys []string) (end func(), err error) {
	var unlocks []func()
	end = func() {
		for _, unlock := range unlocks {
			unlock()
		}
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		unlock, err := lock(ctx, key)
		if err != nil {
			end()
			return nil, err
		}
		unlocks = append(unlocks, unlock)
	}
	return end, nil
}

// senderSites returns the registrable domain of each sender. Two logins that could take one message share one.
func (f filter) senderSites() (sites []string) {
	for _, sender := range f.senders() {
		site, _ := publicsuffix.EffectiveTLDPlusOne(domainOf(sender))
		sites = append(sites, cmp.Or(site, domainOf(sender)))
	}
	return sites
}

// overdueFor is how long a message that a login gave up on may still arrive.
const overdueFor = 5 * time.Minute

// Overdue lists the messages that logins gave up on. A late link would open the
// wrong account for whoever has the turn by then. The zero value is ready.
type Overdue struct {
	mu    sync.Mutex
	debts []debt
}

type debt struct {
	place  string
	filter filter
	since  time.Time
}

func (o *Overdue) add(place string, f filter) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.debts = append(o.debts, debt{place, f, time.Now()})
}

// mayPassFor reports whether another account's overdue message would get through a filter.
func (o *Overdue) mayPassFor(place string, f filter) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.debts = slices.DeleteFunc(o.debts, func(d debt) bool { return time.Since(d.since) > overdueFor })
	return slices.ContainsFunc(o.debts, func(d debt) bool {
		toldApart := f.recipient() != "" && d.filter.recipient() != "" && f.recipient() != d.filter.recipient()
		sameSite := slices.ContainsFunc(f.senderSites(), func(site string) bool { return slices.Contains(d.filter.senderSites(), site) })
		return d.place == place && d.filter.account != f.account && sameSite && !toldApart
	})
}
