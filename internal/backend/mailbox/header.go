package mailbox

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/emersion/go-message/mail"
	"golang.org/x/net/publicsuffix"
)

// judge returns why a message with this header is not the login's, or nil.
func (f filter) judge(raw []byte) *reason {
	reader, _ := mail.CreateReader(bytes.NewReader(raw))
	if reader == nil {
		return otherSender
	}
	header := reader.Header
	// With several senders, the server may have checked another one than we would match.
	from := addresses(header, "From")
	if len(from) != 1 || len(header.Values("From")) != 1 || !f.takesFrom(from[0]) {
		return otherSender
	}
	if to := f.recipient(); to != "" && !slices.Contains(slices.Concat(addresses(header, "To"), addresses(header, "Cc")), to) {
		return otherRecipient
	}
	results := header.Values("Authentication-Results")
	for _, spf := range header.Values("Received-SPF") {
		results = append(results, "spf="+spf)
	}
	if failedSenderCheck(results, domainOf(from[0])) {
		return forged
	}
	return nil
}

func addresses(header mail.Header, field string) (found []string) {
	list, _ := header.AddressList(field)
	for _, a := range list {
		found = append(found, strings.ToLower(a.Address))
	}
	return found
}

var (
	comment   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\([^()]*\)|"[^"]*"`) })
	oneResult = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(dmarc|dkim|spf|compauth)\s*=\s*(\w+)`) })
	checked   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s(?:header\.(?:from|d|i)|smtp\.mailfrom)=(\S+)`)
	})
)

// failedSenderCheck reads Authentication-Results (RFC 8601) from the top. A
// forwarded message may fail SPF and pass DKIM, so a pass for the sender's own
// domain excuses any failure but DMARC's. It excuses none in a header above it:
// the server's own stand on top, and a forger can write those below.
func failedSenderCheck(headers []string, domain string) bool {
	site, _ := publicsuffix.EffectiveTLDPlusOne(domain)
	passed := false
	for _, header := range headers {
		failed := false
		for clause := range strings.SplitSeq(comment().ReplaceAllString(strings.ToLower(header), ""), ";") {
			result := oneResult().FindStringSubmatch(clause)
			if result == nil {
				continue
			}
			switch method, value := result[1], result[2]; {
			case value == "fail" && method == "dmarc":
				return true
			case value == "fail" || value == "softfail" || value == "hardfail":
				failed = true
			case value == "pass":
				subject := checked().FindStringSubmatch(clause)
				passed = passed || method == "dmarc" || subject != nil && site != "" && covers(site, domainOf(subject[1]))
			}
		}
		if failed && !passed {
			return true
		}
	}
	return false
}
