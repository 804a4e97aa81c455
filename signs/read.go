package signs

import (
	"slices"

	"keyusher/dom"
)

// Sizes of a page, in visible words.
const (
	barePage    = 4   // has nothing to say yet
	tinyPage    = 60  // says one thing
	focusedPage = 200 // serves one purpose, with a header and small print
)

// reader holds an outline and the conclusions that several signs share.
type reader struct {
	*outline
	page      *dom.Page
	secrets   []field  // visible password and code fields
	content   *passage // see Signs.Content
	password  bool     // a visible field is masked
	signInWay bool     // a visible control says "sign in" and no more
}

// Read returns the signs on a page, in time linear in its size.
func Read(page *dom.Page) Signs {
	r := reader{outline: outlineOf(page), page: page}
	for i := range r.controls {
		if i >= outerControls && i < len(r.controls)-outerControls {
			continue
		}
		c := &r.controls[i]
		c.name()
		r.signInWay = r.signInWay || c.says.has(isSignIn) && c.node.Visible()
	}
	for _, f := range r.fields {
		if f.node.Sensitive() || f.node.Attr("inputmode") == "numeric" || ideasIn(f.node.Attr("name")).has(code) {
			r.secrets = append(r.secrets, f)
		}
	}
	r.password = slices.ContainsFunc(r.secrets, func(f field) bool { return f.node.Is(dom.Masked) })

	s := Signs{Words: r.words, SignOut: r.signOut(), Account: r.account(), Captcha: r.captcha(), Dismiss: r.dismiss()}
	r.content = r.ownContent()
	s.Content = r.content != nil
	s.Messages, s.Notices = r.messages(s)
	if s.Busy = r.busy(s); !s.Busy {
		s.Bare = r.bare(s)
		s.Busy = s.Bare
	}
	s.Unreadable = r.unreadable()
	s.Question, s.Onward = r.question(s), r.onward(s)
	if s.Grant = r.grant(s); s.Grant == nil {
		s.Skip = r.skip(s)
	}
	if s.Skip == nil {
		s.UseCode, s.UsePasskey = r.useCode(s), r.usePasskey()
	}
	return s
}

func (r *reader) title() string {
	if r.page.Root.Document == nil {
		return ""
	}
	return r.page.Root.Document.Title
}

// reach is how many words may lie between a field and text that is about it.
const reach = 50

// near reports whether one of the fields is within reach of a place.
func near(fields []field, at int) bool {
	i, _ := slices.BinarySearchFunc(fields, at-reach, func(f field, place int) int { return f.at - place })
	return i < len(fields) && fields[i].at <= at+reach
}
