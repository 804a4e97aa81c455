package formdetect

import (
	"slices"
	"strings"

	"keyusher/dom"
)

// NamedBy says which of a vault entry's field names is the field's, by its caption,
// name, id, label, placeholder or the text before it. An exact match beats
// a whole-word one, which beats a synonym such as "tenant" for "company". It
// reports false when no name fits, or when two fit equally well.
func (f Field) NamedBy(names []string) (name string, ok bool) {
	texts := []string{f.Caption}
	switch {
	case len(names) == 0:
		return "", false
	case f.Part.Subject == "":
		texts = append(texts, describeExtra(f.Node)...)
	}
	return bestFit(texts, names)
}

func bestFit(texts, names []string) (name string, ok bool) {
	best := 0
	for _, candidate := range names {
		fit := 0
		for _, text := range texts {
			fit = max(fit, extraFit(candidate, text))
		}
		if fit > best {
			name, ok, best = candidate, true, fit
		} else if fit == best && candidate != name {
			ok = false
		}
	}
	if !ok {
		return "", false
	}
	return name, true
}

func indexAround(n *dom.Node) *dom.Index {
	for n.Document == nil && n.Parent != nil {
		n = n.Parent
	}
	return dom.NewIndex(&dom.Page{Root: n})
}

func describeExtra(n *dom.Node) []string {
	label := indexAround(n).Label(n, maxText)
	texts := []string{n.Attr("name"), n.Attr("id"), n.Attr("placeholder"), n.Attr("title"), n.Attr("autocomplete"), label}
	for host := range hosts(n) {
		texts = append(texts, host.Attr("label"), host.Attr("name"), host.Attr("placeholder"))
	}
	if label == "" {
		texts = append(texts, textBefore(n))
	}
	return texts
}

// textBefore returns the nearest text before a field, unless another control is nearer.
func textBefore(n *dom.Node) string {
	const maxClimb = 3
	for climbed := 0; climbed < maxClimb && n.Parent != nil; n, climbed = n.Parent, climbed+1 {
		for i := slices.Index(n.Parent.Children, n) - 1; i >= 0; i-- {
			sibling := n.Parent.Children[i]
			for inner := range sibling.All() {
				if isField(inner) {
					return ""
				}
			}
			if text := sibling.VisibleText(maxCaption); text != "" {
				return text
			}
		}
	}
	return ""
}

const synonymFit, partialFit, exactFit = 1, 2, 1 << 20

// extraFit is 0 for no match. Among partial matches a longer name fits better.
func extraFit(name, text string) int {
	wanted, given := dom.FoldName(name), dom.FoldName(text)
	switch {
	case wanted == "" || given == "":
		return 0
	case strings.ReplaceAll(wanted, " ", "") == strings.ReplaceAll(given, " ", ""):
		return exactFit
	case dom.NewVocabulary(wanted).MatchName(text) != 0:
		return partialFit + len(wanted)
	case read(name).only(mTenant, mService) && read(text).only(mTenant, mService):
		return synonymFit
	}
	return 0
}
