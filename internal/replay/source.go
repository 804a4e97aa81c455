package replay

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"keyusher/dom"
	"keyusher/fault"
)

// part is a document or a style sheet of a saved page, as it was stored.
type part struct {
	address     string // that its own references are relative to
	contentType string
	data        []byte
}

// finder returns the part that a reference in another part means, if it was saved.
type finder func(from part, reference string) (part, bool)

// open reads a saved page, and returns the way to its other parts.
func open(name string) (part, finder, error) {
	f, err := os.Open(name)
	if err != nil {
		return part{}, nil, unreadable(err)
	}
	defer func() { _ = f.Close() }()
	data, err := readPart(f)
	if err != nil {
		return part{}, nil, unreadable(err)
	}
	if len(data) <= dom.MaxBytes && bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		if data, err = gunzip(data); err != nil {
			return part{}, nil, err
		}
	}
	if len(data) > dom.MaxBytes {
		return part{}, nil, dom.ErrTooLarge()
	}
	if parts := archiveParts(data); parts != nil {
		return readArchive(parts)
	}
	return part{address: filepath.Base(name), data: data}, beside(filepath.Dir(name)), nil
}

// readPart stops just past the limit, which its callers then see and refuse.
func readPart(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, dom.MaxBytes+1)) }

func gunzip(packed []byte) (data []byte, err error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		data, err = readPart(r)
	}
	if err != nil {
		return nil, notAPage("the gzip data is damaged or cut short")
	}
	return data, nil
}

// beside finds the parts that Save Page As writes. It reads nothing outside the
// page's own folder, whatever the page refers to.
func beside(folder string) finder {
	return func(from part, reference string) (part, bool) {
		address, err := url.Parse(strings.TrimSpace(reference))
		if err != nil || address.Scheme != "" || address.Host != "" || address.Path == "" || path.IsAbs(address.Path) {
			return part{}, false
		}
		name := path.Join(path.Dir(from.address), address.Path)
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || !info.Mode().IsRegular() {
			return part{}, false
		}
		f, err := os.OpenInRoot(folder, name)
		if err != nil {
			return part{}, false
		}
		defer func() { _ = f.Close() }()
		data, err := readPart(f)
		return part{address: name, data: data}, err == nil
	}
}

// text returns the part in UTF-8. Tools that save a page as UTF-8 leave its old
// declaration in place, so valid UTF-8 is taken at its word; ISO-2022, which is
// valid too, shows by its escapes.
func (p part) text() []byte {
	text := p.data
	if !utf8.Valid(text) || bytes.Contains(text, []byte("\x1b$")) {
		encoding, _, _ := charset.DetermineEncoding(text, p.contentType)
		text, _ = encoding.NewDecoder().Bytes(text) // decoders replace what they cannot read
	}
	return bytes.TrimPrefix(text, []byte("\ufeff"))
}

// checkIsPage refuses what is plainly something else, since the HTML parser
// would make a page with no login out of anything.
func checkIsPage(text []byte) error {
	text = bytes.TrimSpace(text)
	kind, _, _ := strings.Cut(http.DetectContentType(text), ";")
	switch {
	case len(text) == 0:
		return notAPage("the file is empty")
	case text[0] != '<' && !strings.HasPrefix(kind, "text/"):
		return notAPage("the file holds " + kind + ", not HTML")
	case text[0] == '{' || text[0] == '[' || !hasTag(text):
		return notAPage("the file holds text, but no HTML")
	}
	return nil
}

func hasTag(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte("<"))
		if !found || len(rest) == 0 {
			return false
		}
		if letter := rest[0] | 0x20; letter >= 'a' && letter <= 'z' {
			return true
		}
		text = rest
	}
}

func notAPage(why string) error {
	return fault.New("not_a_page", why, "save the page again from the browser, as HTML or MHTML")
}
