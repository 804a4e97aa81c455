package executor

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/chromedp/cdproto/network"

	"keyusher/scrub"
)

// The signs of a session, on the page and behind it.

// showsSignOut reports whether the page has a way to sign out that means it.
// One-page applications keep theirs, hidden, on the login page too.
func (l *login) showsSignOut(r *reading) bool {
	now := r.signs.SignOut
	if now == nil || !l.trusts(now.Owner().Origin) && now.Owner() != r.page.Root.Document {
		return false
	}
	if l.last == nil || l.last.signOut == nil || l.codeSent && l.last.signOut.Visible() && r.codeForm == nil {
		return now.Visible() || l.last != nil && !r.offersSignIn()
	}
	return now.Visible() && (!l.last.signOut.Visible() || r.form == nil && !r.offersSignIn())
}

// signOutIsNew reports whether a way to sign out is on show that the form's page lacked.
func (l *login) signOutIsNew(r *reading) bool {
	return r.signs.SignOut.Visible() && (l.last.signOut == nil || !l.last.signOut.Visible())
}

func (l *login) showsUsername(r *reading) bool {
	if l.credential == nil || len(l.credential.Username.Reveal()) < 4 {
		return false
	}
	const nearTheTop = 20_000
	return strings.Contains(l.scrubber.Text(r.page.Root.VisibleText(nearTheTop)).String(), scrub.Username.Tag())
}

// admitted reports whether the site, whatever its page says, treats the browser
// as having a session.
func (l *login) admitted(ctx context.Context, r *reading) bool {
	if l.httpAuth {
		return r.status < http.StatusBadRequest
	}
	credential := l.gotCredential(ctx, r)
	if l.showsSignOut(r) && (credential || l.answeredInPlace(r)) {
		return true
	}
	view := l.strangersView(ctx, r)
	return view == closedToStrangers || credential && view != openToStrangers && !l.posted(l.answeringDocument(r))
}

// answeringDocument returns the document that shows the site's answer: that of
// the form's own frame, while the frame is on the page and is no provider's.
func (l *login) answeringDocument(r *reading) *document {
	for _, doc := range r.docs {
		if l.last != nil && doc.frame == l.last.doc.frame && doc != l.last.doc && doc.origin == r.top().origin {
			return doc
		}
	}
	return r.top()
}

// posted reports whether the page is the reply to a post, which cannot be asked for again.
func (l *login) posted(doc *document) bool {
	return locked(l.browser, doc.frame.posted)
}

// What a visitor with no cookies gets, as strangersView in js/probe.js says it.
const (
	closedToStrangers  = "closed"
	otherForStrangers  = "other"
	openToStrangers    = "open"
	unknownToStrangers = ""
)

// strangersView says how the site answers without cookies: at the page's
// address, and at those from which its scripts have since loaded data.
func (l *login) strangersView(ctx context.Context, r *reading) string {
	doc := l.answeringDocument(r)
	address, data := locked(l.browser, func() string { return doc.frame.url }), l.dataAddresses()
	// Asking again must not send a password that a form put into the address.
	if l.posted(doc) || l.scrubber.Carries(address) {
		return unknownToStrangers
	}
	key := strings.Join(append([]string{doc.uniqueID, address}, data...), "\n")
	view, asked := l.stranger[key]
	if !asked {
		view, _ = run[string](ctx, doc, "strangersView", arg(l.last != nil && l.last.doc == doc), arg(data))
		l.stranger[key] = view
	}
	return view
}

// dataAddresses lists the first few of the site's addresses that a script has
// read since the last submit.
func (l *login) dataAddresses() []string {
	const most = 4
	addresses := []string{}
	l.update(func() {
		if l.last == nil {
			return
		}
		for _, r := range l.last.sent.requests {
			read := r.fetched() && r.method == http.MethodGet && r.status == http.StatusOK
			if read && len(addresses) < most && !slices.Contains(addresses, r.url) && l.firstParty(r.url) && !l.scrubber.Carries(r.url) {
				addresses = append(addresses, r.url)
			}
		}
	})
	return addresses
}

// gotCredential reports whether the site has handed out a cookie or a token
// since the first submit.
func (l *login) gotCredential(ctx context.Context, r *reading) bool {
	if r.credential == nil {
		r.credential = new(l.newToken || l.sentBearer() || l.gotCookie(ctx))
	}
	return *r.credential
}

func (l *login) gotCookie(ctx context.Context) bool {
	if l.oldCookies.via != nil && l.oldJar == nil {
		before, _ := l.oldCookies.wait(ctx)
		l.oldJar = append([]*network.Cookie{}, before.Cookies...)
	}
	jar, _ := l.cookies(ctx)
	return slices.ContainsFunc(jar, func(cookie *network.Cookie) bool {
		isOld := slices.ContainsFunc(l.oldJar, func(old *network.Cookie) bool { return old.Value == cookie.Value })
		return !isOld && l.ownCookie(cookie) && cookie.Value != "" && (cookie.HTTPOnly || tokenLike(cookie.Value))
	})
}

func (l *login) sentBearer() bool {
	return locked(l.browser, func() bool {
		return slices.ContainsFunc(l.last.sent.requests, func(r *request) bool {
			return r.bearer != "" && r.status/100 == 2 && l.firstParty(r.url)
		})
	})
}

// ownCookie reports whether a cookie is sent to a trusted origin.
func (s *Session) ownCookie(cookie *network.Cookie) bool {
	for _, o := range *s.trusted.Load() {
		if o.Host() == strings.TrimPrefix(cookie.Domain, ".") || strings.HasPrefix(cookie.Domain, ".") && strings.HasSuffix(o.Host(), cookie.Domain) {
			return true
		}
	}
	return false
}

// sawStored notes the site storage of a capture. Each document reports a value once.
func (l *login) sawStored(values []scrub.Secret) {
	for _, value := range values {
		if text := value.Reveal(); !l.oldStorage[text] && tokenLike(text) {
			if l.last != nil {
				l.newToken = true
			} else if len(l.oldStorage) < mostTracked {
				l.oldStorage[text] = true
			}
		}
	}
}

// tokenLike reports whether a value has a long run of letters and digits mixed.
func tokenLike(value string) bool {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		if len(word) >= 16 && strings.ContainsFunc(word, unicode.IsLetter) && (strings.ContainsFunc(word, unicode.IsDigit) || len(word) >= 24) {
			return true
		}
	}
	return false
}
