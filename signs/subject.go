package signs

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"keyusher/dom"
)

// What a small page is for. After a password it is either the site itself or
// one more step of the login, and both may offer to sign out.

// Question is how much a page looks like a step of a login.
type Question uint8

// The degrees of Question.
const (
	AsksNothing   Question = iota
	AsksSomething          // a form and little else, as a plain home page may have too
	AsksNextStep           // its fields, its button or its address belong to a login, or may for all we can read
)

// loginIdeas are those that a page's own content has no use for.
const loginIdeas = password | login | code | captcha | solve | authenticator | push | demand | denied | serverError |
	locked | expired | wrong | mishap | throttled | botWall | signedOut | sent | texted

// ownContent returns the first plain text that is about something other than
// the login, unless the main heading has come before it and is about the login.
func (r *reader) ownContent() *passage {
	if r.words > focusedPage {
		return nil
	}
	headed := false
	for i := range r.passages {
		p := &r.passages[i]
		if p.own == 0 || p.announced() || p.style&(inLabel|inRed) != 0 {
			continue
		}
		text := r.textOf(p)
		related := ideasIn(text).has(loginIdeas) || sayingsIn(text).has(saysWaiting|saysInterruption)
		switch heading := p.style&inHeading != 0; {
		case heading && related && !headed:
			return nil
		case heading:
			headed = true
		case !related && p.own >= 3 && !strings.ContainsAny(text, "©@"): // neither small print nor the user's name
			return p
		}
	}
	return nil
}

// isSubject reports whether a passage names the one thing that a page is about, and that is a barrier.
func (r *reader) isSubject(p *passage, kind Kind) bool {
	if p.style&inHeading == 0 || r.words > focusedPage || !slices.Contains([]Kind{Locked, Expired, Push, Demand}, kind) {
		return false
	}
	// An application's own pages have short names, and many are for approving things.
	if found := ideasIn(r.textOf(p)); (kind == Push || kind == Demand) && (p.own <= 2 || found.has(approval) && !found.has(login|account)) {
		return false
	}
	words, headings := 0, 0
	for i := range r.passages {
		if words += r.passages[i].own; r.passages[i].style&inHeading != 0 {
			headings++
		}
	}
	return words <= tinyPage && (p.holder.Line().Tag == "h1" || headings == 1 && !p.announced() && r.content == nil)
}

// searches reports whether a field is a search box.
func (f field) searches() bool {
	return f.node.Attr("name") == "q" || f.node.Attr("role") == "searchbox" ||
		hintsIn(f.node.Attr("name")+" "+f.node.Attr("placeholder")+" "+f.node.Attr("aria-label")).has(hintSearch)
}

func (r *reader) question(s Signs) Question {
	const mostWords, mostLinks = 40, 2
	if r.words > mostWords && !s.Unreadable {
		return AsksNothing
	}
	links := 0
	for i := range r.controls {
		if n := r.controls[i].node; n.Tag == "a" && n.Visible() {
			links++
		}
	}
	posts := slices.ContainsFunc(r.carriers, func(n *dom.Node) bool {
		return n.Tag == "form" && strings.EqualFold(n.Attr("method"), http.MethodPost) && n.Visible() && n.VisibleText(1) != "" &&
			(s.SignOut == nil || !n.Contains(s.SignOut))
	})
	asks := posts || slices.ContainsFunc(r.fields, func(f field) bool { return !f.searches() })
	switch {
	case asks && s.Unreadable:
		return AsksNextStep
	case links > mostLinks:
		return AsksNothing
	case !asks && r.atStepAddress() && !r.mentions(success|nowIn):
		return AsksNextStep
	case !asks:
		return AsksNothing
	}
	leadsOn := first(r.controls, func(c *control) bool {
		return c.node.IsButton() && (c.commands(saysOnward|isStepButton) || c.commands(saysAccept) && s.Dismiss == nil)
	})
	// One masked field is an answer or a PIN; several change a password.
	asksSecret := len(r.secrets) > 0 && (!s.Content || s.SignOut == nil && len(r.secrets) == 1)
	if leadsOn != nil || asksSecret || r.atStepAddress() {
		return AsksNextStep
	}
	return AsksSomething
}

func (r *reader) atStepAddress() bool {
	if r.page.Root.Document == nil {
		return false
	}
	address, err := url.Parse(r.page.Root.Document.URL)
	return err == nil && hintsIn(clip(address.Path+" "+address.Fragment)).has(hintStep)
}

// onward finds "Continue" on a page that asks nothing, so that a click agrees to nothing.
func (r *reader) onward(s Signs) *dom.Node {
	const mostWords = 30
	if r.words > mostWords || len(r.fields) > 0 || r.radios || s.SignOut != nil || s.Captcha != nil || r.visibleControls() != 1 {
		return nil
	}
	if slices.ContainsFunc(s.Messages, func(m Message) bool { return m.Kind != Success }) {
		return nil
	}
	says := r.sayings(r.passages)
	if r.mentions(session|change|password|code) || says.has(saysAccept|saysAllow|saysSetUp|saysSignOut|saysGrantRequest) {
		return nil
	}
	_, welcomed := s.Find(Success)
	n := first(r.controls, doing(saysOnward, saysSetUp|saysAccept|saysSignIn), func(c *control) bool { return welcomed && isOK(c) })
	// A button may post anything, so the page has to say that it is part of the way in.
	if n != nil && n.Tag != "a" && !welcomed && !s.Busy && !r.mentions(login) {
		return nil
	}
	return n
}

func (r *reader) mentions(some idea) bool {
	return slices.ContainsFunc(r.passages, func(p passage) bool { return ideasIn(r.textOf(&p)).has(some) })
}
