package replay

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/url"
	"strings"
)

// archiveParts returns a reader of an MHTML file's parts, or nil for any other file.
func archiveParts(data []byte) *multipart.Reader {
	data = bytes.TrimLeft(data, "\ufeff \r\n")
	if bytes.HasPrefix(data, []byte("<")) {
		return nil
	}
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	kind, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil || kind != "multipart/related" {
		return nil
	}
	return multipart.NewReader(message.Body, parameters["boundary"])
}

// readArchive returns the first document of an MHTML file, which is the page.
func readArchive(parts *multipart.Reader) (part, finder, error) {
	var page part
	byAddress := map[string]part{}
	for {
		next, err := parts.NextPart() // undoes quoted-printable
		// A file that is cut short gives a wrapped EOF, and a whole one a bare EOF.
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
			break
		}
		if err != nil {
			return part{}, nil, damagedArchive()
		}
		p := part{address: next.Header.Get("Content-Location"), contentType: next.Header.Get("Content-Type")}
		kind, _, _ := mime.ParseMediaType(p.contentType)
		if kind != "text/html" && kind != "application/xhtml+xml" && kind != "text/css" {
			continue
		}
		var body io.Reader = next
		if strings.EqualFold(next.Header.Get("Content-Transfer-Encoding"), "base64") {
			body = base64.NewDecoder(base64.StdEncoding, next)
		}
		if p.data, err = readPart(body); err != nil {
			return part{}, nil, damagedArchive()
		}
		byAddress[p.address], byAddress["cid:"+strings.Trim(next.Header.Get("Content-ID"), "<>")] = p, p
		if page.data == nil && kind != "text/css" {
			page = p
		}
	}
	if page.data == nil {
		return part{}, nil, notAPage("the MHTML file holds no HTML")
	}
	return page, func(from part, reference string) (part, bool) {
		if base, err := url.Parse(from.address); err == nil {
			if address, err := base.Parse(reference); err == nil {
				reference = address.String()
			}
		}
		p, saved := byAddress[reference]
		return p, saved
	}, nil
}

func damagedArchive() error { return notAPage("the MHTML file is damaged or cut short") }
