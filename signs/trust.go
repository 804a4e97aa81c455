package signs

import (
	_ "embed"
	"sync"

	"keyusher/dom"
)

//go:embed words/trust.txt
var trustWords string

const (
	offersTrust = 1 << iota
	isTrust
	namesDevice
)

var trust = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(trustWords, "trust | vertrauen | vertrouwen | confiar | 信頼 | 신뢰 | 信任",
		"device* | trust* | remember* | 2 fa | mfa | otp | two factor* | twofactor*")
})

// NamesDevice reports whether a stored value is named like a mark of a trusted device.
func NamesDevice(name string) bool { return trust().MatchName(name)&namesDevice != 0 }

// TrustBox returns what to click to tick a box that has the site trust this device, unless it is ticked.
func TrustBox(page *dom.Page) *dom.Node {
	index := sync.OnceValue(func() *dom.Index { return dom.NewIndex(page) })
	for n := range page.Root.All() {
		isBox := n.InputType() == "checkbox" || n.Attr("role") == "checkbox" || n.Attr("role") == "switch"
		if !isBox || n.Is(dom.Checked|dom.Disabled) || n.Attr("aria-checked") == "true" {
			continue
		}
		name := index().Name(n, maxCaption)
		if name == "" {
			name = n.Parent.VisibleText(maxCaption)
		}
		if trust().Match(name)&offersTrust == 0 || sayingsIn(name).has(saysLater) {
			continue
		}
		if n.Visible() {
			return n
		}
		if label := index().LabelOf(n); label != nil && label.Visible() {
			return label
		}
	}
	return nil
}

// TrustButton returns the yes of a page that asks whether to trust this device.
func TrustButton(page *dom.Page) *dom.Node {
	o := outlineOf(page)
	if o.words > focusedPage || trust().Match(page.Root.VisibleText(maxMessageBytes))&offersTrust == 0 {
		return nil
	}
	for i := range o.controls {
		o.controls[i].name()
	}
	return first(o.controls, func(c *control) bool {
		agrees := trust().Match(c.caption)&(offersTrust|isTrust) != 0 || c.says.has(isYes)
		return agrees && c.node.IsButton() && c.words <= maxCommand && !c.says.has(saysLater|isNo) && !ideasIn(c.caption).has(negation)
	})
}
