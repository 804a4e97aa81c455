package scrub

import (
	"strings"
	"sync"

	"keyusher/dom"
)

// role is what an item is. It is the allowlist of a view: a page chooses among
// these, and never writes a tag or a role of its own.
type role uint8

const (
	roleNone role = iota
	roleText
	roleLine
	roleNote // our own remark
	roleFold // a run of a long series
	roleLink
	roleButton
	roleTextbox
	roleSearchbox
	roleSpinbutton
	roleSlider
	roleCombobox
	roleCheckbox
	roleRadio
	roleSwitch
	roleOption
	roleTab
	roleMenuItem
	roleTreeItem
	roleGeneric
	roleHeading
	roleImage
	roleCanvas
	roleVideo
	roleProgress
	roleListItem
	roleArticle
	roleTable
	roleRow
	roleCell
	roleCode
	roleForm
	roleGroup
	roleRegion
	roleNavigation
	roleMain
	roleBanner
	roleFooter
	roleAside
	roleDialog
	roleAlert
	roleStatus
	roleListbox
	roleMenu
	roleTabList
	roleFrame
)

type trait uint8

const (
	words     trait = 1 << iota // it is text and no element
	control                     // it is there to be used, and is shown even if empty
	field                       // it holds a value
	captioned                   // its content is its name
	apart                       // it never shares a line with its neighbours
	wrapper                     // it means nothing without a name, or around a single thing
)

var roles = [...]struct {
	name, tag string
	traits    trait
}{
	roleNone:       {"document", "body", 0},
	roleText:       {"text", "p", words},
	roleLine:       {"line", "", words | apart},
	roleNote:       {"note", "", words},
	roleFold:       {"fold", "", apart},
	roleLink:       {"link", "a", control | captioned},
	roleButton:     {"button", "button", control | captioned},
	roleTextbox:    {"textbox", "input", control | field},
	roleSearchbox:  {"searchbox", "input", control | field},
	roleSpinbutton: {"spinbutton", "input", control | field},
	roleSlider:     {"slider", "input", control | field},
	roleCombobox:   {"combobox", "select", control | field},
	roleCheckbox:   {"checkbox", "input", control | captioned},
	roleRadio:      {"radio", "input", control | captioned},
	roleSwitch:     {"switch", "input", control | captioned},
	roleOption:     {"option", "option", captioned},
	roleTab:        {"tab", "div", control | captioned},
	roleMenuItem:   {"menuitem", "div", control | captioned},
	roleTreeItem:   {"treeitem", "div", control | captioned},
	roleGeneric:    {"generic", "div", control | captioned},
	roleHeading:    {"heading", "h", captioned | apart},
	roleImage:      {"img", "img", 0},
	roleCanvas:     {"canvas", "canvas", 0},
	roleVideo:      {"video", "video", 0},
	roleProgress:   {"progressbar", "div", field},
	roleListItem:   {"listitem", "li", wrapper},
	roleArticle:    {"article", "article", wrapper},
	roleTable:      {"table", "table", apart},
	roleRow:        {"row", "tr", apart},
	roleCell:       {"cell", "td", 0},
	roleCode:       {"code", "pre", wrapper},
	roleForm:       {"form", "form", wrapper},
	roleGroup:      {"group", "fieldset", wrapper},
	roleRegion:     {"region", "section", wrapper},
	roleNavigation: {"navigation", "nav", wrapper},
	roleMain:       {"main", "main", 0},
	roleBanner:     {"banner", "header", wrapper},
	roleFooter:     {"contentinfo", "footer", wrapper},
	roleAside:      {"complementary", "aside", wrapper},
	roleDialog:     {"dialog", "dialog", apart},
	roleAlert:      {"alert", "div", 0},
	roleStatus:     {"status", "div", 0},
	roleListbox:    {"listbox", "div", 0},
	roleMenu:       {"menu", "div", 0},
	roleTabList:    {"tablist", "div", 0},
	roleFrame:      {"iframe", "div", apart},
}

func (r role) String() string       { return roles[r].name }
func (r role) is(traits trait) bool { return roles[r].traits&traits != 0 }

func (r role) isPicture() bool { return r == roleImage || r == roleCanvas || r == roleVideo }
func (r role) isBox() bool     { return r == roleCheckbox || r == roleRadio || r == roleSwitch }

var rolesByName = sync.OnceValue(func() map[string]role {
	names := map[string]role{
		"alertdialog": roleDialog, "grid": roleTable, "treegrid": roleTable, "gridcell": roleCell, "columnheader": roleCell,
		"rowheader": roleCell, "menuitemcheckbox": roleMenuItem, "menuitemradio": roleMenuItem, "menubar": roleMenu,
		"radiogroup": roleGroup, "search": roleForm, "tabpanel": roleRegion, "image": roleImage, "meter": roleProgress,
	}
	for r := roleLink; int(r) < len(roles); r++ {
		names[r.String()] = r
	}
	return names
})

// roleOf returns roleNone for an element that only its content speaks for.
func roleOf(n *dom.Node) role {
	r := roleByTag(n)
	if written, _, _ := strings.Cut(n.Attr("role"), " "); written != "" {
		stated := rolesByName()[written]
		switch {
		case r.is(field) && !stated.is(field), n.Tag == "input" && !stated.is(control), r == roleFrame:
		case stated != roleNone && stated != roleGeneric && stated != roleCode && stated != roleFrame:
			r = stated
		case (written == "presentation" || written == "none") && !r.is(control):
			r = roleNone
		}
	}
	switch {
	case n.Is(dom.Editable) && !r.is(field):
		return roleTextbox
	case r == roleNone && n.Ref != 0:
		return roleGeneric
	}
	return r
}

func roleByTag(n *dom.Node) role {
	switch n.Tag {
	case "td", "th":
		return roleCell
	case "tr":
		return roleRow
	case "table":
		return roleTable
	case "a", "area":
		if n.Has("href") {
			return roleLink
		}
	case "button", "summary":
		return roleButton
	case "input":
		return roleOfInput(n)
	case "textarea":
		return roleTextbox
	case "select":
		return roleCombobox
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return roleHeading
	case "img":
		return roleImage
	case "svg":
		if n.Is(dom.Picture) {
			return roleImage
		}
	case "canvas":
		return roleCanvas
	case "video":
		return roleVideo
	case "progress", "meter":
		return roleProgress
	case "li":
		return roleListItem
	case "article":
		return roleArticle
	case "pre":
		return roleCode
	case "form", "search":
		return roleForm
	case "fieldset":
		return roleGroup
	case "section":
		if n.Has("aria-label") || n.Has("aria-labelledby") {
			return roleRegion
		}
	case "nav":
		return roleNavigation
	case "main":
		return roleMain
	case "header":
		return roleBanner
	case "footer":
		return roleFooter
	case "aside":
		return roleAside
	case "dialog":
		return roleDialog
	case "iframe", "frame":
		return roleFrame
	}
	return roleNone
}

func roleOfInput(n *dom.Node) role {
	switch n.InputType() {
	case "submit", "button", "reset", "image", "file":
		return roleButton
	case "checkbox":
		return roleCheckbox
	case "radio":
		return roleRadio
	case "search":
		return roleSearchbox
	case "number":
		return roleSpinbutton
	case "range":
		return roleSlider
	}
	return roleTextbox
}
