package formdetect

import (
	"slices"

	"keyusher/dom"
)

// Shape says which credentials a group of fields asks for. Each shape has its own weights.
type Shape int

// The shapes that may sign in.
const (
	Pair         Shape = iota // a username and a password
	LonePassword              // a password and no username
	LoneUsername              // a username and no password
	shapes
	loneCode = shapes // judged by rule, not by weights
)

// Candidate is a group of fields with the signals that it shows, before they
// are weighed. Only a program that fits weights needs it: see [Survey].
type Candidate struct {
	Shape Shape
	// Signals index the list that [Priors] returns.
	Signals []int

	outline            *outline
	group              *group
	username, password *field
	secrets, codes     []*field
	known              bool // the username is there, but the page has fixed or hidden it
	fixedName          *dom.Node
	pending            bool // the password is there, but not yet to be filled
	buttons            []button
	root               int
	rootNode           *dom.Node
	visible, live      bool
	sole               bool // the page has at most one other field
	bare               bool // the page holds little else
	page               pageFacts
	setting
	tally
}

// tally sums up the fields that are neither the username nor a password.
type tally struct {
	texts, selects, radios, essays int
	others, boxes                  meaning
}

// anchor is the field that the form is built around.
func (c *Candidate) anchor() *field {
	switch {
	case c.password != nil:
		return c.password
	case len(c.codes) > 0:
		return c.codes[0]
	}
	return c.username
}

func (c *Candidate) submit() *control {
	if len(c.buttons) == 0 {
		return nil
	}
	return c.buttons[0].control
}

// candidates turns each group that asks for a credential into a candidate.
func (o *outline) candidates() (found []Candidate) {
	for _, g := range o.groups() {
		o.refine(g)
		c, rest := o.candidate(g)
		if c != nil {
			found = append(found, *c)
		}
		for _, g := range rest {
			if c, _ := o.candidate(g); c != nil {
				found = append(found, *c)
			}
		}
	}
	return found
}

func (o *outline) candidate(g *group) (c *Candidate, rest []*group) {
	c = &Candidate{outline: o, group: g, live: o.live, page: o.page}
	if !o.cast(c) {
		return nil, nil
	}
	rest = o.frame(c)
	if c.password != nil && c.username != nil && c.password.node.Is(dom.Concealed) && c.username.shown() && c.button().only(mNext, mLogin|mSignUp) {
		c.password, c.secrets, c.pending, c.visible = nil, nil, true, true // a saved first step
	}
	c.setting = o.settingOf(c)
	if c.password != nil && c.password.joining == nil {
		c.password.joining = o.joiningAround(c)
	}
	c.count()
	if !c.settle() {
		return nil, rest
	}
	const maxBareControls = 12
	c.sole = len(o.fields)-len(g.fields) <= 1
	c.bare = c.sole && len(o.controls) <= maxBareControls
	c.pending = c.pending || c.Shape == LoneUsername && o.holdsSecret(c)
	c.known = c.known || c.Shape == LonePassword && o.holdsUsername(c)
	if c.Shape != loneCode {
		c.Signals = c.fire()
	}
	return c, rest
}

// cast picks the password, the username and the code. It reports whether there is any.
func (o *outline) cast(c *Candidate) bool {
	c.secrets, c.codes = preferShown(c.group.having(senseSecret)), preferShown(c.group.having(senseCode))
	if len(c.secrets) > 0 {
		c.password = o.findPassword(c.secrets)
	}
	c.username = findUsername(c.group, c.password)
	if o.live && c.username != nil {
		switch {
		case c.username.settled() && (c.password != nil || len(c.codes) > 0):
			if f := c.username; f.shown() && (f.hints("username") || f.words().only(mIdentity, mTenant)) {
				c.fixedName = f.node
			}
			c.username, c.known = nil, true
		case c.password != nil && c.password.node.Is(dom.Disabled) && !c.username.node.Is(dom.Disabled):
			c.password, c.secrets, c.pending = nil, nil, true
		}
	}
	if texts := c.group.having(senseText); c.anchor() == nil && len(texts) == 1 {
		c.username = texts[0] // the setting may yet make it a code or a tenant
	}
	return c.anchor() != nil
}

// maxFormSize is the most nodes that a form has. A larger form element wraps the page.
const maxFormSize = 600

// frame finds the form's buttons and root, and returns the fields left outside.
func (o *outline) frame(c *Candidate) (rest []*group) {
	first, last := c.anchor(), c.anchor()
	for _, f := range slices.Concat(c.secrets, c.codes, []*field{c.username}) {
		if f != nil && f.at < first.at {
			first = f
		} else if f != nil && f.at > last.at {
			last = f
		}
	}
	c.buttons = o.buttons(c.group, first, last)
	if c.password == nil && len(c.codes) > 0 {
		// "Log in with a password" leaves a code's form, whatever its markup.
		c.buttons = slices.DeleteFunc(c.buttons, func(b button) bool { return b.caption.has(mPassword) && b.caption.has(mVia|mAnother) })
	}
	c.root, _ = o.join(o.parent(first.at), last.at)
	if submit := c.submit(); submit != nil {
		c.root, _ = o.join(c.root, submit.at)
	}
	for at := c.root; last.form != nil && at > 0 && o.end(at)-at <= maxFormSize; at = o.parent(at) {
		if o.node(at) == last.form {
			c.root = at
		}
	}
	c.rootNode, c.visible = o.node(c.root), c.anchor().shown()
	return c.group.narrow(o, c.root)
}

func (c *Candidate) count() {
	for _, f := range c.group.fields {
		if f == c.username || c.visible && !f.shown() || f.settled() {
			continue
		}
		switch f.sense {
		case senseText:
			if !f.words().only(mTenant|mPassword, mPersonal) {
				c.texts++
			}
			c.others |= f.words()
		case senseOther:
			c.texts++
		case senseSelect:
			c.selects++
			c.others |= f.words() & mPersonal
		case senseRadio:
			c.radios++
		case senseEssay:
			c.essays++
		case senseCheckbox:
			c.boxes |= f.words() | mText
		}
	}
}

// settle fixes the shape, now that the setting is known. It reports whether
// the group is worth weighing.
func (c *Candidate) settle() bool {
	if lone := c.anchor(); len(c.codes) == 0 && c.texts == 0 && len(c.secrets) <= 1 && (c.password == nil || c.username == nil) && c.takesCode(lone) {
		lone.sense = senseCode
		c.codes, c.secrets, c.username, c.password = []*field{lone}, nil, nil, nil
	}
	switch {
	case c.password != nil && c.username != nil:
		c.Shape = Pair
	case c.password != nil:
		c.Shape = LonePassword
	case len(c.codes) > 0 && (c.username == nil || !c.username.words().has(mIdentity) || c.texts == 0):
		c.Shape = loneCode
		if c.username != nil && !c.username.words().has(mIdentity|mPhone) {
			c.username = nil
		}
		return c.texts <= 1 && c.essays == 0
	default:
		c.Shape = LoneUsername
		return usernameRank(c.username) > 0 || (c.button() | c.heading | c.page.title).has(mLogin)
	}
	return true
}

// takesCode reports whether a form's only field, which does not say so itself, takes a one-time code.
func (c *Candidate) takesCode(f *field) bool {
	const rivals = mTenant | mPersonal | mMessage | mService | mRecover
	own, around := f.label|f.name, (c.heading | c.intro | c.markup | c.page.title | c.page.address).has(mOTP)
	switch {
	case f.joining != nil, f.row != nil && f.sense == senseSecret:
		return false
	case f.caption().only(mPassword, mCode), f.words().only(mIdentity|mPhone, mCode), own.has(rivals), f.node.InputType() == "email":
		return false
	case f.sense == senseSecret:
		return around && !own.only(mPassword, mCode) || own.only(mCode, mPassword) && (f.numeric() || f.codeSized())
	}
	return around || f.words().has(mCode) && !c.button().has(mSave|mSearch|mMessage) && (f.numeric() || f.codeSized() || c.button().has(mLogin|mNext|mConfirm))
}

// button is what the submit button says.
func (c *Candidate) button() meaning {
	if submit := c.submit(); submit != nil {
		return submit.caption
	}
	return 0
}

// holdsSecret reports whether a password field waits unseen near the form.
func (o *outline) holdsSecret(c *Candidate) bool {
	return o.anyNear(c, func(n *dom.Node) bool { return n.InputType() == "password" && !n.Visible() })
}

// holdsUsername reports whether the form keeps a username from an earlier step.
func (o *outline) holdsUsername(c *Candidate) bool {
	return o.anyNear(c, func(n *dom.Node) bool {
		if n.IsText() {
			return looksLikeAddress(n.Text)
		}
		return n.Tag == "input" && !n.Visible() && (readNames(n).has(mIdentity) || n.Attr("autocomplete") == "username")
	})
}

func (o *outline) anyNear(c *Candidate, test func(*dom.Node) bool) bool {
	anchor := c.anchor().at
	for at := max(c.root, anchor-reach); at < min(o.end(c.root), anchor+reach); at++ {
		if test(o.node(at)) {
			return true
		}
	}
	return false
}
