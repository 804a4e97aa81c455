package login

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/signs"
)

// The search for the form that changes the account's own password.

// ChangeForm is a form that sets a new password.
type ChangeForm struct {
	New []*dom.Node
	// Current is nil if the form does not ask for the present password.
	Current *dom.Node
}

// ChangeForm returns the page's one form for the account's own password. A form
// that does not ask for the present one may set another user's, or a setting. It
// counts only where the site has pointed to it, and if it asks for nothing else.
func (p *Page) ChangeForm(pointedTo bool) (change ChangeForm, found bool) {
	for _, form := range p.found.Forms {
		next := ChangeForm{newPasswordFields(form), form.Field(formdetect.RolePassword)}
		asksMore := slices.ContainsFunc(form.Fields, func(f formdetect.Field) bool { return f.Role != formdetect.RoleNewPassword && !fixed(f.Node) })
		switch {
		case !form.Visible || len(next.New) == 0 || len(next.New) > 2:
		case next.Current != nil:
			return next, true
		case pointedTo && !asksMore && !found:
			change, found = next, true
		}
	}
	return change, found
}

// Checkpoint returns the field of a page whose one purpose is to ask for the password again, or nil.
func (p *Page) Checkpoint() *dom.Node {
	prompts := p.Prompts(nil, "")
	if len(prompts) != 1 || !prompts[0].Bare || !p.small() {
		return nil
	}
	field := prompts[0].Fields()[0]
	const wholePage = 4000
	harmful := signs.TopicsOf(captionOf(prompts[0].Form))&signs.Harm != 0
	if harmful || signs.TopicsOf(p.Root.VisibleText(wholePage))&signs.Checkpoint == 0 {
		return nil
	}
	return field
}

// Lead is a link, or a control that sends no form, behind which the form may be.
type Lead struct {
	// URL is empty for a control, which has to be clicked.
	URL     string
	Control *dom.Node
	Name    string // the same on every page that has the lead
	rank    signs.Topic
}

// PointsToChange reports whether the lead says that it changes the password.
func (l Lead) PointsToChange() bool { return l.rank == signs.ChangePassword }

// Leads returns a page's, followed by the links that earlier pages have left, best first.
func (p *Page) Leads(earlier []Lead) (leads []Lead) {
	for n := range p.Root.All() {
		if lead, is := leadAt(n); is && n != p.signs.SignOut {
			leads = append(leads, lead)
		}
	}
	leads = append(leads, slices.DeleteFunc(slices.Clone(earlier), func(l Lead) bool { return l.URL == "" })...)
	slices.SortStableFunc(leads, func(a, b Lead) int { return cmp.Compare(a.rank, b.rank) })
	return leads
}

// onlyOpens reports whether a click on a control can be expected to change nothing.
func onlyOpens(n *dom.Node) bool {
	sends := formAround(n) != nil && (n.Tag == "button" || n.Tag == "input") && n.Attr("type") != "button"
	toggles := n.Has("aria-checked") || n.Has("aria-pressed") || n.Tag == "label"
	return n.Ref != 0 && n.Visible() && !sends && !toggles && (!n.IsControl() || n.IsButton())
}

func leadAt(n *dom.Node) (lead Lead, is bool) {
	const longestCaption = 60
	href := strings.TrimSpace(n.Attr("href"))
	isLink := n.Tag == "a" && href != "" && !strings.HasPrefix(href, "javascript:") && (href[0] != '#' || strings.HasPrefix(href, "#/") || strings.HasPrefix(href, "#!"))
	if !isLink && !onlyOpens(n) {
		return lead, false
	}
	// A link counts in a closed menu too.
	caption := cmp.Or(n.Content(longestCaption+1), n.Attr("aria-label"), n.Attr("title"))
	says := signs.TopicsOf(caption)
	lead = Lead{Control: n, Name: caption}
	if isLink {
		base, err := url.Parse(n.Owner().URL)
		if err == nil {
			base, err = base.Parse(href)
		}
		if err != nil {
			return lead, false
		}
		lead.URL, lead.Name = base.String(), base.String()
		says |= signs.TopicsOfName(href)
	}
	lead.rank = says & -says // its most telling topic
	return lead, says != 0 && lead.rank < signs.Harm && says&signs.Harm == 0 && len(caption) <= longestCaption
}
