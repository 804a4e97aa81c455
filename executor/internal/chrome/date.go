package chrome

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"keyusher/origin"
)

// dated is what a response says of its server's clock. HTTP/2 has names in lower case.
type dated struct {
	FromDiskCache     bool `json:"fromDiskCache"`
	FromServiceWorker bool `json:"fromServiceWorker"`
	Headers           struct {
		Date      string `json:"Date"`
		LowerDate string `json:"date"`
		Age       string `json:"Age"`
		LowerAge  string `json:"age"`
	} `json:"headers"`
}

// ahead returns how far the server's clock is ahead of ours, or 0 if it does not say.
func (d dated) ahead() time.Duration {
	date, err := http.ParseTime(cmp.Or(d.Headers.Date, d.Headers.LowerDate))
	if err != nil || d.FromDiskCache || d.FromServiceWorker {
		return 0
	}
	age, _ := strconv.ParseInt(cmp.Or(d.Headers.Age, d.Headers.LowerAge), 10, 32)
	// A date is cut to the second.
	return time.Until(date) + time.Duration(age)*time.Second + time.Second/2
}

// ClockAhead returns how far the clock of a document's server is ahead of ours.
// It prefers the answer to a post, which no cache has kept. The caller holds the lock.
func (b *Browser) ClockAhead(doc *Document) time.Duration {
	for _, r := range b.Traffic.Requests {
		if r.Posted && r.clockAhead != 0 && origin.Of(r.URL) == doc.Origin {
			return r.clockAhead
		}
	}
	if doc.Frame.Loaded == nil {
		return 0
	}
	return doc.Frame.Loaded.clockAhead
}
