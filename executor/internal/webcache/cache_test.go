package webcache

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

func at(offset time.Duration) string { return noon.Add(offset).Format(http.TimeFormat) }

// headers reads lines that a bar separates.
func headers(lines string) http.Header {
	header := http.Header{}
	for line := range strings.SplitSeq(lines, "|") {
		if name, value, ok := strings.Cut(line, ": "); ok {
			header.Add(name, value)
		}
	}
	return header
}

func request(path, lines string) Request {
	return Request{Page: "site", URL: "https://site.test/" + path, Header: headers(lines), Sent: noon}
}

func nothingIsSecret(string) bool { return false }

func offer(v *Visit, r Request, lines, body string) {
	if f := NewFile(r, http.StatusOK, headers(lines), noon); f != nil {
		v.Offer(r, f, []byte(body))
	}
}

func state(v *Visit, r Request, after time.Duration) string {
	switch f, fresh := v.Find(r, noon.Add(after)); {
	case f == nil:
		return "none"
	case fresh:
		return "fresh"
	}
	return "ask"
}

func TestSharedCacheRules(t *testing.T) {
	const hour, tag = "Cache-Control: max-age=3600", `|ETag: "1"`
	for _, c := range []struct {
		first, response, second string
		after                   time.Duration
		want                    string
	}{
		{"", hour, "", 59 * time.Minute, "fresh"},
		{"", hour, "", time.Hour, "none"},
		{"", hour + tag, "", time.Hour, "ask"},
		{"", hour + "|Age: 3500", "", 2 * time.Minute, "none"},
		{"", hour + "|Date: " + at(-time.Hour), "", 0, "none"},
		{"", hour + "|Date: " + at(time.Hour), "", time.Hour, "none"},
		{"", hour + ", s-maxage=10", "", time.Minute, "none"},
		{"", "Cache-Control: max-age=0, s-maxage=3600", "", 0, "none"},
		{"", hour + ", no-cache" + tag, "", 0, "ask"},
		{"", hour + ", stale-while-revalidate=600", "", 61 * time.Minute, "none"},
		{"", "Cache-Control: max-age=soon" + tag, "", 0, "none"},
		{"", "Expires: " + at(time.Minute), "", 0, "fresh"},
		{"", "Expires: 0|Last-Modified: " + at(-time.Hour), "", 0, "ask"},
		{"", "Last-Modified: " + at(-10*time.Minute), "", 59 * time.Second, "fresh"},
		{"", "Last-Modified: " + at(-10*time.Minute), "", time.Minute, "ask"},
		{"", "Last-Modified: " + at(-1000*time.Hour), "", longestGuess, "ask"},
		{"", "Pragma: no-cache|Last-Modified: " + at(-time.Hour), "", 0, "ask"},
		{"", "", "", 0, "none"},

		{"", hour + "|Cache-Control: PRIVATE" + tag, "", 0, "none"},
		{"", hour + `, private="X-User"` + tag, "", 0, "none"},
		{"", hour + ", no-store" + tag, "", 0, "none"},
		{"", hour + "|Content-Length: 99999999", "", 0, "none"},
		{"Authorization: Basic YTpi", hour + ", public", "", 0, "none"},
		{"Range: bytes=0-", hour, "", 0, "none"},
		{"", hour, "Cache-Control: no-cache", 0, "none"},

		{"", hour + "|Vary: Origin, *" + tag, "", 0, "none"},
		{"Cookie: a", hour + "|Vary: Accept|Vary: origin, cookie", "Cookie: a", 0, "fresh"},
		{"Cookie: a", hour + "|Vary: Accept|Vary: origin, cookie", "Cookie: b", 0, "none"},
		{"Cookie: a", hour + "|Vary: Cookie|Last-Modified: " + at(-time.Hour), "", 0, "none"},
		{"Cookie: a", hour + `|Vary: Cookie|ETag: W/"1"`, "Cookie: b", 0, "none"},
		{"Cookie: a", hour + "|Vary: Cookie" + tag, "Cookie: b", 0, "ask"},
	} {
		v := New(1 << 20).Visit("shop")
		offer(v, request("app.js", c.first), c.response, "code")
		v.Approve(nothingIsSecret)
		if got := state(v, request("app.js", c.second), c.after); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if NewFile(request("app.js", ""), http.StatusNotFound, headers(hour), noon) != nil {
		t.Error("an error page is kept")
	}
}

const lasting = "Cache-Control: max-age=3600"

func TestOnlyApprovedFilesReachOnlyTheirOwnerAndPage(t *testing.T) {
	c := New(1 << 20)
	first, second, failed := c.Visit("shop"), c.Visit("shop"), c.Visit("shop")
	want := func(v *Visit, r Request, want string) {
		t.Helper()
		if got := state(v, r, 0); got != want {
			t.Errorf("%s on %s for %s: got %s, want %s", r.URL, r.Page, v.owner, got, want)
		}
	}
	offer(first, request("app.js", ""), lasting, "code")
	offer(first, request("body.js", ""), lasting, "var key = 'hunter2'")
	offer(first, request("header.js", ""), lasting+"|X-Token: hunter2", "code")
	offer(first, request("address.js?hunter2", ""), lasting, "code")
	offer(first, request("csrf.js", "Cookie: lang=en; csrf=0123456789abcdef"), lasting, "var csrf = '0123456789abcdef'")
	offer(failed, request("failed.js", ""), lasting, "code")
	want(second, request("app.js", ""), "none")
	failed.Discard()
	offer(failed, request("late.js", ""), lasting, "code")
	first.Approve(func(text string) bool { return strings.Contains(text, "hunter2") })

	want(second, request("app.js", ""), "fresh")
	want(c.Visit("bank"), request("app.js", ""), "none")
	want(second, Request{Page: "stranger", URL: request("app.js", "").URL}, "none")
	for _, path := range []string{"body.js", "header.js", "address.js?hunter2", "csrf.js", "failed.js", "late.js"} {
		want(second, request(path, ""), "none")
	}
	second.Forget(request("app.js", ""))
	if c.room != 1<<20 || len(c.files) > 0 {
		t.Errorf("%d files and %d bytes are left", len(c.files), 1<<20-c.room)
	}
}

func TestLeastUsedFilesMakeRoom(t *testing.T) {
	c := New(100_000)
	for i := range 10 {
		v := c.Visit("shop")
		offer(v, request(fmt.Sprint(i), ""), lasting, strings.Repeat("x", 30_000))
		v.Approve(nothingIsSecret)
		state(v, request("0", ""), 0)
	}
	var left []string
	for i := range 10 {
		if state(c.Visit("shop"), request(fmt.Sprint(i), ""), 0) == "fresh" {
			left = append(left, fmt.Sprint(i))
		}
	}
	if got := strings.Join(left, " "); got != "0 8 9" {
		t.Errorf("files %s are left", got)
	}
}
