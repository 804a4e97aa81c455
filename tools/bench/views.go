package main

import (
	"fmt"
	"slices"
	"strings"

	"keyusher/internal/api"
	"keyusher/testpages/flows"
)

// shape is a kind of large page. Its item is repeated, with its number for each #.
type shape struct {
	name, start, item, end string
	items                  int
}

var shapes = []shape{
	{"table", "<table><tr><th>Ticket<th>Subject<th>State<th>Edit", "<tr><td>T-#<td>Printer on floor # is jammed<td>open<td><button>Edit</button>", "</table>", 200},
	{"article", "<article>", "<h2>Clause #</h2><p>The tenant of flat # shall keep the <em>stairs</em> clear, pay on the <b>first</b> of the month, and read <a href='/c#'>note #</a> before any work begins.</p>", "</article>", 100},
	{"form", "<form>", "<fieldset><legend>Line #</legend><label>Item <input value='Bolt #'></label><label>Unit <select><option>each<option>box<option>kg</select></label><label><input type=checkbox> Urgent</label></fieldset>", "</form>", 40},
	{"nested cards", "<main>", strings.Repeat("<div style='display: flex'>", 12) + "<svg width=9 height=9><path d='M0 0h9v9z'/></svg><span>Card #</span><a href='/k#'>Details</a>" + strings.Repeat("</div>", 12), "</main>", 100},
}

func (s shape) page(items int) string {
	var page strings.Builder
	for i := range items {
		page.WriteString(strings.ReplaceAll(s.item, "#", fmt.Sprint(i)))
	}
	// With no script, each view after the first would come from the worker's last reading.
	return "<script></script>" + s.start + page.String() + s.end + "<h2>" + lastWords + "</h2>"
}

const lastWords = "Nothing follows"

// viewCase is a row: one way to look at a page.
type viewCase struct {
	row, path string
	request   api.Request
	// ours says that the peers have nothing like it.
	ours bool
}

func viewCases() (cases []viewCase, pages flows.Pages) {
	pages = flows.Pages{}
	for i, s := range shapes {
		for _, scale := range []int{1, 10} {
			path := fmt.Sprint("shape", i, "x", scale)
			pages["/"+path] = flows.HTML(s.page(s.items * scale))
			row := fmt.Sprintf("view: %s, %d items", s.name, s.items*scale)
			cases = append(cases, viewCase{row, path, api.Request{Op: api.View, All: true}, false})
			if i == 0 && scale == 10 {
				cases = append(cases,
					viewCase{row + ", as HTML", path, api.Request{Op: api.View, All: true, Format: "html"}, true},
					viewCase{row + ", as JSON", path, api.Request{Op: api.View, All: true, Format: "json"}, true},
					viewCase{row + ", controls", path, api.Request{Op: api.View, All: true, Controls: true}, true},
					viewCase{row + ", find", path, api.Request{Op: api.View, Find: lastWords}, true})
			}
		}
	}
	return cases, pages
}

// views times the whole view of pages that have loaded, and counts its bytes.
func (b *bench) views() {
	cases, pages := viewCases()
	if cases = b.wanted(cases); len(cases) == 0 {
		return
	}
	target := b.plain(b.t, b.worker, pages)
	b.inSessions(target, func(agents []*agent) { b.look(agents, target.URL, cases) })
}

func (b *bench) wanted(cases []viewCase) []viewCase {
	return slices.DeleteFunc(cases, func(c viewCase) bool { return !b.wants(c.row) })
}

func (b *bench) look(agents []*agent, base string, cases []viewCase) {
	for _, c := range cases {
		for round := range b.rounds {
			for i, s := range b.sides {
				if a := agents[i]; !c.ours || !s.peer {
					b.try(c.row, s, func() {
						if round == 0 {
							a.act(api.Request{Op: api.Open, URL: base + c.path})
						}
						b.timed(c.row, s, func() { a.act(c.request) })
						a.sees(lastWords)
						b.table.add(c.row+", size", s.name, "KB", float64(len(a.view))/1000)
					})
				}
			}
		}
	}
}
