package executor

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/executor/internal/chrome"
	"keyusher/login"
	"keyusher/origin"
	"keyusher/signs"
)

// probe adds the fact that a move asks for to the observation.
func (l *loginLoop) probe(ctx context.Context, o *observed, m login.Move) error {
	switch answers := &o.Answers; m.Probe {
	case login.ProbeVault:
		vault, err := l.gate.Vault(ctx)
		answers.Vault = &vault
		return err
	case login.ProbeStranger:
		answers.Stranger = new(l.strangersView(ctx, o.snap))
	case login.ProbeCredential:
		answers.Credential = new(o.Reply.BearerAccepted || l.gate.GotCredential(ctx))
	case login.ProbeUsername:
		answers.Username = new(l.gate.ShowsUsername(o.snap.Page))
	case login.ProbeOtherName:
		answers.OtherName = new(l.gate.NamesAnother(m.Control.Value))
	case login.ProbeReplyFails:
		answers.ReplyFails = new(l.readReply(ctx).fails)
	case login.ProbeReplySays:
		answers.ReplySays = new(l.readReply(ctx).says.String())
	case login.ProbeConsent:
		addresses, err := chrome.Run[[]string](ctx, o.snap.Element(m.Control).Doc, "returnAddresses")
		if err != nil {
			addresses = []string{""} // which is no origin of the job's
		}
		answers.Consent = &login.Consent{}
		for _, address := range addresses {
			answers.Consent.ReturnsTo = append(answers.Consent.ReturnsTo, origin.Of(address).String())
		}
	}
	return nil
}

// strangersView says how the site answers without cookies: at the page's
// address, and at those from which its scripts have since loaded data.
func (l *loginLoop) strangersView(ctx context.Context, snap *chrome.Snapshot) login.StrangerView {
	doc, data := l.answeringDocument(snap), l.dataAddresses()
	address := chrome.Locked(l.browser, func() string { return doc.Frame.URL })
	// Asking again must not repeat a post, nor send a password that a form put into the address.
	if chrome.Locked(l.browser, doc.Frame.Posted) || l.gate.Scrubber().Carries(address) {
		return login.UnknownToStrangers
	}
	key := strings.Join(append([]string{doc.UniqueID, address}, data...), "\n")
	view, asked := l.stranger[key]
	if !asked {
		view, _ = chrome.Run[login.StrangerView](ctx, doc, "strangersView", chrome.Arg(l.last != nil && l.last.doc == doc), chrome.Arg(data))
		l.stranger[key] = view
	}
	return view
}

// askAhead starts the stranger's request beside a page that is loading after a
// secret. An address with a query may hold a ticket that is good for one use.
// The caller holds the lock.
func (l *loginLoop) askAhead(home origin.Origin) {
	top := l.browser.Current().Top
	if !l.state.PasswordSent() || top.Doc == nil || top.Doc == l.askedAhead || top.Doc == l.last.doc || top.Navigating || top.Status() != http.StatusOK {
		return
	}
	if l.browser.Building(top.Tab, time.Time{}) == 0 {
		return // there is no wait to use
	}
	if l.askedAhead = top.Doc; origin.Of(top.URL) == home && !top.Posted() && !strings.Contains(top.URL, "?") && !l.gate.Scrubber().Carries(top.URL) {
		chrome.Send(top.Doc.Via, runtime.CallFunctionOn, chrome.Invocation(top.Doc, "askAhead"))
	}
}

// sentSinceSubmit returns copies of the site's own requests since the last submit.
func (l *loginLoop) sentSinceSubmit() (requests []chrome.Request) {
	if l.last == nil {
		return nil
	}
	l.browser.Update(func() {
		for _, r := range l.last.sent.Requests {
			if l.gate.FirstParty(r.URL) {
				requests = append(requests, *r)
			}
		}
	})
	return requests
}

// dataAddresses lists the first few addresses that a script has read since the last submit.
func (l *loginLoop) dataAddresses() []string {
	const most = 4
	addresses := []string{}
	for _, r := range l.sentSinceSubmit() {
		read := r.Fetched() && r.Method == http.MethodGet && r.Status == http.StatusOK
		if read && len(addresses) < most && !slices.Contains(addresses, r.URL) && !l.gate.Scrubber().Carries(r.URL) {
			addresses = append(addresses, r.URL)
		}
	}
	return addresses
}

// replyReading is all that is kept of the reply to a scripted login.
type replyReading struct {
	of    *chrome.Request
	fails bool
	says  signs.Kind
}

func (l *loginLoop) readReply(ctx context.Context) replyReading {
	question := chrome.Locked(l.browser, func() *chrome.Request {
		if q := l.question(); q != nil && q.Fetched() && q.Ended {
			return q
		}
		return nil
	})
	if question == l.lastReply.of {
		return l.lastReply
	}
	if l.lastReply = (replyReading{of: question}); question == nil {
		return l.lastReply
	}
	reply, _ := chrome.Call(ctx, question.Via, network.GetResponseBody, network.GetResponseBodyParams{RequestID: question.ID})
	// A page in reply speaks for itself, once it is drawn.
	if data := string(reply.Body); !strings.HasPrefix(strings.TrimSpace(data), "<") {
		l.lastReply.fails, l.lastReply.says = signs.Fails(data), signs.Classify(data)
	}
	return l.lastReply
}
