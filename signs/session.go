package signs

import (
	"net/url"
	"path"
	"strings"

	"keyusher/dom"
)

// signOut prefers a visible control. Many pages carry the signed-in menu hidden
// for everyone, so a hidden one counts only where nothing offers to sign in.
func (r *reader) signOut() *dom.Node {
	var hidden *dom.Node
	for i := range r.controls {
		c := &r.controls[i]
		if !c.named || hidden != nil && !c.node.Visible() || !r.signsOut(c) {
			continue
		}
		if c.node.Visible() && (c.says.has(saysSignOut|isSignOut) || !r.signInWay) {
			return c.node
		}
		hidden = c.node
	}
	for _, n := range r.carriers {
		if hidden == nil && n.Tag == "form" && LeadsOut(n.Attr("action")) {
			if hidden = n; n.Visible() && !r.signInWay && !r.password {
				return n
			}
		}
	}
	if r.signInWay || r.password && r.words <= focusedPage && r.sayings(r.passages).has(saysSignIn) || r.words < barePage {
		return nil
	}
	return hidden
}

func (r *reader) signsOut(c *control) bool {
	address := c.node.Attr("href")
	switch {
	case c.says.has(saysSignIn) && strings.Contains(c.caption, "/"): // one link for both
		return false
	case c.commands(saysSignOut | isSignOut):
		// An article about signing out is linked under the same words.
		where, _, _ := strings.Cut(address, "?")
		return LeadsOut(address) || c.words <= 4 && !hintsIn(clip(where)).has(hintReading)
	case c.says.has(saysSignIn | saysAbout):
		return false
	case c.words <= maxCommand && (LeadsOut(address) || LeadsOut(c.node.Attr("formaction"))):
		return true
	}
	return c.words == 0 && (c.hints | r.iconHints(c.node)).has(hintSignOut)
}

func (r *reader) iconHints(n *dom.Node) (found hint) {
	for _, icon := range n.Children[:min(len(n.Children), 4)] {
		found |= r.markupOf(icon).hints
	}
	return found
}

// LeadsOut reports whether an address names signing out as its own action, in
// its last step or as a whole parameter, and not as a page to return to.
func LeadsOut(address string) bool {
	if !hintsIn(clip(address)).has(hintSignOut) {
		return false
	}
	where, query, _ := strings.Cut(clip(address), "?")
	if hintsIn(where).has(hintReading) && query == "" {
		return false
	}
	if namesSignOut(path.Base(where), 3) {
		return true
	}
	parameters, _ := url.ParseQuery(query) // keeps the pairs that are well formed
	for name, values := range parameters {
		switch name {
		case "q", "s", "query", "search", "ref", "from", "source", "reason", "next", "id", "title":
			continue
		}
		value := values[0]
		if !strings.Contains(value, "/") && namesSignOut(value, 2) {
			return true
		}
		// "login?logout" is where some frameworks land after signing out.
		if namesSignOut(name, 1) && value != "false" && value != "0" && (value != "" || !sayingsIn(where).has(saysSignIn)) {
			return true
		}
	}
	return false
}

// NamesSignIn reports whether an address is that of a login, by its path.
func NamesSignIn(address string) bool {
	u, err := url.Parse(address)
	return err == nil && sayingsIn(clip(u.Path)).has(saysSignIn)
}

func namesSignOut(name string, mostWords int) bool {
	return hintsIn(name).has(hintSignOut) && strings.Count(dom.FoldName(name), " ") < mostWords
}

// account finds the weaker signs of being signed in. Shops show an account menu
// to everyone and login pages say "welcome back", so a way to sign in voids them.
func (r *reader) account() *dom.Node {
	if r.signInWay {
		return nil
	}
	if n := r.greeting(); n != nil || r.password && r.words <= focusedPage {
		return n
	}
	if n := first(r.controls, doing(saysAccountMenu, saysSignIn)); n != nil {
		return n
	}
	for _, m := range r.marked {
		// Further down, an avatar is an author's.
		if m.hints.has(hintAccount) && m.words <= maxCommand && m.inControl && m.at <= tinyPage && !inArticle(m.node) {
			return m.node
		}
	}
	return nil
}

func inArticle(n *dom.Node) bool {
	for n != nil && n.Tag != "article" && n.Tag != "main" {
		n = n.Parent
	}
	return n != nil
}

// greeting looks at the top and the foot of the page for "signed in as mira"
// or "Hello, Mira".
func (r *reader) greeting() *dom.Node {
	for i := range r.passages {
		p := &r.passages[i]
		if p.words > 12 || p.style&(inRecord|inLiteral) != 0 || p.at > focusedPage && p.at < r.words-tinyPage {
			continue
		}
		text := r.textOf(p)
		says := sayingsIn(text)
		if says.has(saysStranger) || ideasIn(text).has(negation|unreal|signedOut) {
			continue
		}
		if says.has(saysSignedInAs) {
			return p.holder
		}
		// A second step greets the user by name too.
		if comma := strings.IndexAny(text, ",，、،"); comma > 0 && len(r.secrets) == 0 && !says.has(saysSignIn) {
			name := strings.Trim(text[comma:], ",，、،!. ")
			if words := countWords(name); words >= 1 && words <= 3 && sayingsIn(text[:comma]).has(isGreeting) {
				return p.holder
			}
		}
	}
	return nil
}
