package formdetect

import (
	"slices"

	"keyusher/dom"
)

// group is a run of fields that a person would take for one form.
type group struct {
	fields []*field
	// floor and ceiling are the places of the nearest fields of other groups.
	floor, ceiling int
}

// groups splits a document's fields into forms. A form element is a bound but
// not a unit: some pages have none, and some wrap the whole page in one. On a
// live page, what is on show is grouped apart from what is not.
func (o *outline) groups() []*group {
	if !o.live {
		return o.split(o.fields)
	}
	var shown, unseen []*field
	for _, f := range o.fields {
		if f.shown() {
			shown = append(shown, f)
		} else {
			unseen = append(unseen, f)
		}
	}
	return append(o.split(shown), o.split(unseen)...)
}

func (o *outline) split(fields []*field) []*group {
	var groups []*group
	open := map[*dom.Node]*group{}
	secret := map[*group]bool{}
	for i, f := range fields {
		g := open[f.form]
		if g == nil || f.form == nil && fields[i-1].form != nil || f.typed() && o.parted(g, f, secret[g]) || f.sense == senseSearch && f.form == nil {
			g = &group{floor: -1}
			if i > 0 {
				g.floor = fields[i-1].at
			}
			open[f.form], groups = g, append(groups, g)
		}
		g.fields = append(g.fields, f)
		secret[g] = secret[g] || f.sense == senseSecret
		if g.ceiling = len(o.spots); i+1 < len(fields) {
			g.ceiling = fields[i+1].at
		}
	}
	return groups
}

// parted reports whether a button that ends a form stands between g and next.
func (o *outline) parted(g *group, next *field, hasSecret bool) bool {
	const maxLookBack = 4
	last := len(g.fields) - 1
	for last > 0 && last > len(g.fields)-maxLookBack && !g.fields[last].typed() {
		last-- // a "remember me" box may follow the button
	}
	between := o.controlsFrom(g.fields[last].at)
	for i := range between[:min(len(between), maxControls)] {
		c := &between[i]
		if c.at > next.at {
			break
		}
		if (c.form == nil || c.form == next.form) && !o.holds(c.at, next.at) && c.closes(hasSecret) && (!o.live || c.node.Visible() == next.shown()) {
			return true
		}
	}
	return false
}

// narrow cuts the group to the fields under root, and returns the rest as
// groups of their own.
func (g *group) narrow(o *outline, root int) (rest []*group) {
	inside := func(f *field) bool { return o.holds(root, f.at) }
	from := slices.IndexFunc(g.fields, inside)
	to := from
	for to < len(g.fields) && inside(g.fields[to]) {
		to++
	}
	if from > 0 {
		rest = append(rest, &group{g.fields[:from], g.floor, g.fields[from].at})
		g.floor = g.fields[from-1].at
	}
	if to < len(g.fields) {
		rest = append(rest, &group{g.fields[to:], g.fields[to-1].at, g.ceiling})
		g.ceiling = g.fields[to].at
	}
	g.fields = g.fields[from:to]
	return rest
}

func (g *group) having(s sense) (fields []*field) {
	for _, f := range g.fields {
		if f.sense == s {
			fields = append(fields, f)
		}
	}
	return fields
}

// preferShown drops the fields that are not on show, unless that leaves none.
func preferShown(fields []*field) []*field {
	if !slices.ContainsFunc(fields, (*field).shown) {
		return fields
	}
	return slices.DeleteFunc(fields, func(f *field) bool { return !f.shown() })
}
