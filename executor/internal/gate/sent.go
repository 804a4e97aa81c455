package gate

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/chromedp/cdproto/network"
)

// What a request sends.

func digestOf(request *network.Request, body string) [sha256.Size]byte {
	return sha256.Sum256([]byte(request.Method + request.URL + "\n" + body))
}

// sentText returns the parts of a request that a page can choose.
func sentText(request *network.Request, body string, headers bool) string {
	var all strings.Builder
	all.WriteString(request.URL + "\n" + body)
	for name, value := range request.Headers {
		// The browser's own headers are words that a weak password could equal.
		if name = strings.ToLower(name); headers && name != "user-agent" && name != "accept" && !strings.HasPrefix(name, "sec-") {
			fmt.Fprintf(&all, "\n%s: %v", name, value)
		}
	}
	return all.String()
}

// largestInflated bounds the work that a compressed body can cause.
const largestInflated = 8 << 20

// bodyOf returns a request's body, and whether all of it could be read.
func bodyOf(request *network.Request) (body string, whole bool) {
	var data []byte
	whole = !request.HasPostData || len(request.PostDataEntries) > 0
	for _, entry := range request.PostDataEntries {
		data = append(data, entry.Bytes...)
		whole = whole && entry.Bytes != nil
	}
	// Analytics scripts compress what they send.
	if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, err = io.ReadAll(io.LimitReader(packed, largestInflated))
		whole = whole && err == nil && len(data) < largestInflated
	}
	return string(data), whole
}
