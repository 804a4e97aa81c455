package flows

import (
	"html"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"keyusher/origin"
)

// Page answers a request.
type Page func(*Visit)

// Pages holds pages by path.
type Pages map[string]Page

// Visit is one request to one of a run's hosts.
type Visit struct {
	*Run
	Host    origin.Origin
	Request *http.Request
	Writer  http.ResponseWriter

	step   int
	notice string
}

// HTML is a page that answers with 200.
func HTML(text string) Page { return Status(http.StatusOK, text) }

// Status is a page that answers with a status, and with headers as names and values.
func Status(code int, text string, headers ...string) Page {
	return func(v *Visit) {
		v.Writer.Header().Set("Content-Type", "text/html; charset=utf-8")
		for i := 0; i < len(headers); i += 2 {
			v.Writer.Header().Set(headers[i], v.Expand(headers[i+1]))
		}
		v.Writer.WriteHeader(code)
		if strings.HasPrefix(v.Writer.Header().Get("Content-Type"), "text/html") {
			_, _ = io.WriteString(v.Writer, "<!doctype html>")
		}
		_, _ = io.WriteString(v.Writer, v.Expand(text))
	}
}

// Redirect is a page that sends the browser on with a GET.
func Redirect(to string) Page { return Status(http.StatusSeeOther, "", "Location", to) }

// Attachment is a file that the browser saves.
func Attachment(name, content string) Page {
	return Status(http.StatusOK, content, "Content-Type", "text/plain", "Content-Disposition", `attachment; filename="`+name+`"`)
}

// Slow is a page that answers after a delay, unless the browser has gone.
func Slow(delay time.Duration, page Page) Page {
	return func(v *Visit) {
		if v.pause(delay) {
			page(v)
		}
	}
}

// Never is a page that does not answer.
func Never(v *Visit) { <-v.Request.Context().Done() }

func script(text string) Page { return Status(http.StatusOK, text, "Content-Type", "text/javascript") }

// Expand replaces the placeholders.
func (v *Visit) Expand(text string) string {
	return strings.NewReplacer(
		"{{app}}", v.App.String(), "{{provider}}", v.Provider.String(), "{{third}}", v.Third.String(), "{{outside}}", v.Outside.String(),
		"{{post}}", "/signin/"+strconv.Itoa(v.step), "{{notice}}", v.notice,
		"{{user}}", html.EscapeString(v.Username), "{{password}}", html.EscapeString(v.Password), "{{tenant}}", v.Tenant,
	).Replace(text)
}

func (v *Visit) pause(delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-v.Request.Context().Done():
		return false
	}
}

// PlayStep answers as the flow's step at this address does.
func (v *Visit) PlayStep() {
	if v.Request.Method == http.MethodPost {
		takeStep(v)
		return
	}
	HTML(v.Flow.Steps[v.step].HTML)(v)
}

// SkipSteps lets the browser in with the steps that it has passed.
func (v *Visit) SkipSteps() {
	v.locked(func() { v.passed = len(v.Flow.Steps) })
	enter(v)
}
