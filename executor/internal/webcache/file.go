package webcache

import (
	"bytes"
	"crypto/sha256"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/cachecontrol/cacheobject"
)

const (
	// MaxFileSize is above the largest bundle of a one-page application.
	MaxFileSize = 16 << 20
	// longestGuess bounds the freshness of a file that says only when it last
	// changed, for which HTTP suggests a tenth of its age.
	longestGuess = 5 * time.Minute
)

// Request is a GET for a static file.
type Request struct {
	// Page names the origins of the frame that asks and of its tab. A file is
	// never served to another page, which the site might have refused.
	Page   string
	URL    string
	Header http.Header
	Sent   time.Time
}

// File is a response that a shared cache may keep, by RFC 9111.
type File struct {
	Header http.Header
	Body   []byte // decoded

	page, url string
	// variant is a digest, since the headers that a file varies by may be cookies.
	variant [sha256.Size]byte
	made    time.Time // when it was new, by our clock
	life    time.Duration
}

// NewFile returns a file with no body yet, or nil if the response may not be
// kept or would never be of use.
func NewFile(r Request, status int, header http.Header, now time.Time) *File {
	rules, err := cacheobject.ParseResponseCacheControl(field(header, "Cache-Control"))
	size, _ := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || status != http.StatusOK || size > MaxFileSize || !r.mayUseCache() || isPersonal(header, rules) {
		return nil
	}
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		date = now
	}
	age, _ := strconv.ParseUint(header.Get("Age"), 10, 31)
	f := &File{
		Header: header.Clone(), page: r.Page, url: r.URL, variant: variantOf(r, header),
		made: now.Add(-max(now.Sub(date), time.Duration(age)*time.Second+now.Sub(r.Sent))), life: lifeOf(header, rules, date),
	}
	for _, name := range []string{"Age", "Connection", "Content-Encoding", "Content-Length", "Date", "Keep-Alive", "Transfer-Encoding"} {
		f.Header.Del(name)
	}
	if !f.isFresh(now) && len(f.Validators()) == 0 {
		return nil
	}
	return f
}

// field joins the lines of a header that is a list.
func field(header http.Header, name string) string { return strings.Join(header.Values(name), ",") }

// mayUseCache is false for a request with credentials in a header, and for one
// with conditions or cache rules of its own.
func (r Request) mayUseCache() bool {
	for name := range r.Header {
		if strings.HasPrefix(name, "If-") || slices.Contains([]string{"Authorization", "Cache-Control", "Pragma", "Range"}, name) {
			return false
		}
	}
	return true
}

// cookieIsIn finds the cookies of before a login, which no scrubber may have seen.
func (r Request) cookieIsIn(body []byte) bool {
	const leastToken = 16
	for cookie := range strings.SplitSeq(r.Header.Get("Cookie"), ";") {
		if _, value, _ := strings.Cut(cookie, "="); len(value) >= leastToken && bytes.Contains(body, []byte(value)) {
			return true
		}
	}
	return false
}

func isPersonal(header http.Header, rules *cacheobject.ResponseCacheDirectives) bool {
	return rules.NoStore || rules.PrivatePresent || strings.Contains(field(header, "Vary"), "*")
}

func variantOf(r Request, response http.Header) [sha256.Size]byte {
	var values strings.Builder
	for name := range strings.SplitSeq(field(response, "Vary"), ",") {
		values.WriteString(field(r.Header, strings.TrimSpace(name)) + "\n")
	}
	return sha256.Sum256([]byte(values.String()))
}

func lifeOf(header http.Header, rules *cacheobject.ResponseCacheDirectives, date time.Time) time.Duration {
	modified, unknown := http.ParseTime(header.Get("Last-Modified"))
	switch {
	case rules.NoCachePresent, header.Get("Cache-Control") == "" && strings.Contains(header.Get("Pragma"), "no-cache"):
		return 0
	case rules.SMaxAge >= 0 && (rules.MaxAge < 0 || rules.SMaxAge < rules.MaxAge):
		// A longer one is for a cache that the site can purge.
		return time.Duration(rules.SMaxAge) * time.Second
	case rules.MaxAge >= 0:
		return time.Duration(rules.MaxAge) * time.Second
	case len(header["Expires"]) > 0:
		expires, _ := http.ParseTime(header.Get("Expires")) // one that is no date has passed
		return expires.Sub(date)
	case unknown == nil && !rules.MustRevalidate && !rules.ProxyRevalidate:
		return min(date.Sub(modified)/10, longestGuess)
	}
	return 0
}

func (f *File) isFresh(now time.Time) bool {
	// By the wall clock too, since the other stands still while a machine sleeps.
	return max(now.Sub(f.made), now.Round(0).Sub(f.made)) < f.life
}

// Validators returns the headers that ask the site whether the file still holds.
func (f *File) Validators() http.Header {
	if tag := f.Header.Get("ETag"); tag != "" {
		return http.Header{"If-None-Match": {tag}}
	}
	if modified := f.Header.Get("Last-Modified"); modified != "" {
		return http.Header{"If-Modified-Since": {modified}}
	}
	return nil
}

// Confirmed returns the file's headers as a 304 answer has renewed them.
func (f *File) Confirmed(answer http.Header) http.Header {
	header := f.Header.Clone()
	for name, values := range answer {
		// Some servers describe the 304's own empty body.
		if !strings.HasPrefix(name, "Content-") || name == "Content-Security-Policy" {
			header[name] = values
		}
	}
	return header
}
