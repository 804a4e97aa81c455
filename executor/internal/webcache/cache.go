// Package webcache keeps static files in memory from one login to the next, by
// the rules of a shared HTTP cache. It does no I/O and reads no clock.
package webcache

import (
	"container/list"
	"strings"
	"sync"
	"time"
)

// Cache holds every owner's files, and drops the least used past its size. It
// is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	room  int
	files map[key]*list.Element
	byUse list.List // of *kept, the latest first
}

type key struct {
	owner, page, url string
	offeredBy        *Visit // nil once the file is approved
}

type kept struct {
	key
	file *File
	size int
}

// New returns a cache of that many bytes.
func New(size int) *Cache { return &Cache{room: size, files: map[key]*list.Element{}} }

func (c *Cache) put(k key, f *File) {
	c.remove(k)
	const overhead = 512
	entry := &kept{k, f, overhead + len(k.owner) + len(k.url) + len(f.Body)}
	for name := range f.Header {
		entry.size += len(name) + len(field(f.Header, name))
	}
	c.files[k], c.room = c.byUse.PushFront(entry), c.room-entry.size
	for c.room < 0 {
		c.remove(c.byUse.Back().Value.(*kept).key)
	}
}

func (c *Cache) remove(k key) (removed *File) {
	element := c.files[k]
	if element == nil {
		return nil
	}
	entry := c.byUse.Remove(element).(*kept)
	delete(c.files, k)
	c.room += entry.size
	return entry.file
}

// Visit is one browser's use of one owner's files. What it offers, no other
// visit sees before Approve.
type Visit struct {
	cache *Cache
	owner string
	// The cache's lock guards the rest.
	offers []key
	closed bool
}

// Visit begins a visit.
func (c *Cache) Visit(owner string) *Visit { return &Visit{cache: c, owner: owner} }

// Find returns the file for a request, or nil. One that is not fresh may be
// served only after the site has answered its Validators with 304.
func (v *Visit) Find(r Request, now time.Time) (file *File, fresh bool) {
	c := v.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.files[key{owner: v.owner, page: r.Page, url: r.URL}]
	if element == nil || !r.mayUseCache() {
		return nil, false
	}
	c.byUse.MoveToFront(element)
	file = element.Value.(*kept).file
	same := file.variant == variantOf(r, file.Header)
	switch {
	case same && file.isFresh(now):
		return file, true
	// Only a strong tag tells one variant from another.
	case same && len(file.Validators()) > 0, strings.HasPrefix(file.Header.Get("ETag"), `"`):
		return file, false
	}
	return nil, false
}

// Forget drops the file for a request, and this visit's offer of one.
func (v *Visit) Forget(r Request) {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.cache.remove(key{owner: v.owner, page: r.Page, url: r.URL})
	v.cache.remove(key{v.owner, r.Page, r.URL, v})
}

// Offer holds a file until Approve or Discard. It counts against the size meanwhile.
func (v *Visit) Offer(r Request, f *File, body []byte) {
	if f.Body = body; r.cookieIsIn(body) {
		return
	}
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	if !v.closed && len(f.Body) <= MaxFileSize {
		k := key{v.owner, f.page, f.url, v}
		v.offers = append(v.offers, k)
		v.cache.put(k, f)
	}
}

// Approve ends the offers, and keeps those in whose address, headers and body
// there is no secret.
func (v *Visit) Approve(holdsSecret func(text string) bool) {
	for f := v.takeOffer(); f != nil; f = v.takeOffer() {
		var head strings.Builder
		_ = f.Header.Write(&head)
		if holdsSecret(f.url+"\n"+head.String()) || holdsSecret(string(f.Body)) {
			continue
		}
		v.cache.mu.Lock()
		v.cache.put(key{owner: v.owner, page: f.page, url: f.url}, f)
		v.cache.mu.Unlock()
	}
}

// Discard ends the offers, and keeps none.
func (v *Visit) Discard() {
	for v.takeOffer() != nil {
		continue
	}
}

func (v *Visit) takeOffer() (f *File) {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	v.closed = true
	for f == nil && len(v.offers) > 0 {
		f, v.offers = v.cache.remove(v.offers[0]), v.offers[1:]
	}
	return f
}
