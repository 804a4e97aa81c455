package formdetect

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/dom"
)

// setting is what the page says around a form.
type setting struct {
	heading meaning // the nearest heading that names a purpose
	intro   meaning // other text before the first field
	prose   meaning // text after it, outside links and buttons
	links   meaning // links and side buttons, after the first field
	targets meaning // where those links lead
	markup  meaning // the form element's own names
	action  meaning // where it posts
	wrapper meaning // the nearest container whose names state a purpose
	hidden  meaning // its hidden inputs
}

// reach is how many nodes on each side of a form are read.
const reach = 80

func isHeading(n *dom.Node) bool {
	switch n.Tag {
	case "h1", "h2", "h3", "h4", "h5", "h6", "legend", "caption":
		return true
	}
	return n.Attr("role") == "heading"
}

// looksLikeHeading also takes an element that is only styled as one.
func looksLikeHeading(n *dom.Node) bool {
	class := n.Attr("class")
	return isHeading(n) || n.Tag != "a" && (strings.Contains(class, "itle") || strings.Contains(class, "eading"))
}

func (o *outline) settingOf(c *Candidate) (s setting) {
	g := c.group
	region := o.region(c)
	first, last := g.fields[0].at, g.fields[len(g.fields)-1].at
	o.readBefore(&s, first, max(g.floor, first-reach, 0), region, c.visible)
	o.readAfter(&s, c, first, min(g.ceiling, last+reach, first+maxFormSize, o.end(region)))
	if form := c.anchor().form; form != nil {
		s.markup = readAttrs(form, "id", "name", "class", "aria-label", "data-testid")
		s.action = readAddress(form.Attr("action"))
	}
	const maxClimb = 8
	for at, climbed := c.root, 0; at > 0 && climbed < maxClimb && !s.wrapper.has(mPurpose|mSubscribe); at, climbed = o.parent(at), climbed+1 {
		if n := o.node(at); n.Tag != "form" {
			s.wrapper = readAttrs(n, "id", "class", "aria-label")
			if strings.Contains(n.Tag, "-") {
				s.wrapper |= read(n.Tag)
			}
		}
	}
	const maxHidden = 12
	from, _ := slices.BinarySearchFunc(o.hidden, max(c.root, g.floor), cmp.Compare)
	for _, at := range o.hidden[from:min(from+maxHidden, len(o.hidden))] {
		if at < min(o.end(c.root), g.ceiling) {
			s.hidden |= readAttrs(o.node(at), "name")
		}
	}
	return s
}

// region widens a form's root while it takes in no other form and little else.
func (o *outline) region(c *Candidate) int {
	region, limit := c.root, o.end(c.root)-c.root+2*reach
	for region > 0 {
		parent := o.parent(region)
		if parent <= c.group.floor || o.end(parent) > c.group.ceiling || o.end(parent)-parent > limit {
			break
		}
		region = parent
	}
	return region
}

// readBefore walks back from the first field. Outside the region only a heading counts.
func (o *outline) readBefore(s *setting, first, floor, region int, visible bool) {
	const maxHeadings, topics = 3, mPurpose | mSubscribe | mOTP | mSettings | mService | mMessage
	headings := 0
	for at := first - 1; at > floor; at-- {
		n := o.node(at)
		switch {
		case n.Tag == "head" || n.Tag == "title":
			return
		case visible && !n.Visible():
		case n.IsText():
			if at > region && !withinControl(n) {
				s.intro |= read(n.Text)
			}
		case headings < maxHeadings && !s.heading.has(topics) && !o.holds(at, first) && looksLikeHeading(n):
			if text := n.Content(maxCaption); text != "" {
				headings++
				s.heading |= read(text)
			}
		}
	}
}

func withinControl(text *dom.Node) bool {
	for n, climbed := text.Parent, 0; n != nil && climbed < 3; n, climbed = n.Parent, climbed+1 {
		if n.Tag == "a" || n.Tag == "button" {
			return true
		}
	}
	return false
}

func (o *outline) readAfter(s *setting, c *Candidate, first, ceiling int) {
	controls := o.controlsFrom(first)
	for at := first; at < ceiling; at++ {
		n := o.node(at)
		for len(controls) > 0 && controls[0].at < at {
			controls = controls[1:]
		}
		switch {
		case (n.Tag == "footer" || n.Tag == "nav") && !o.holds(c.root, at):
			return
		case o.live && c.visible && n.Is(dom.Hidden):
			at = o.end(at) - 1
		case n.IsText():
			s.prose |= read(n.Text)
		case len(controls) > 0 && controls[0].at == at && o.end(at)-at < reach/4:
			if link := controls[0].load(); link != c.submit() && !link.caption.only(mVia|mFederated|mPasswordless|mAnother, mRecover|mStranger|mMember) {
				s.links |= link.caption
				s.targets |= readAddress(n.Attr("href"))
			}
			at = o.end(at) - 1
		}
	}
}
