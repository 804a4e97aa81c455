package chrome

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"keyusher/dom"
)

// A tree takes thirty times the room of its capture. So the long series of a
// large page stay as the script wrote them, and are read a run at a time.
const (
	leastFolded = 1 << 20 // bytes of a capture
	// unfoldedHead and unfoldedTail leave both ends to those who judge a page by them.
	unfoldedHead = 400      // children of one element
	unfoldedTail = 64 << 10 // bytes of the capture
	longestRun   = 16 << 10
)

// mayFold reports whether the next children of the open element are far down a series.
func (d *decoder) mayFold(rest string) bool {
	if !d.folds || len(d.at.Children) < unfoldedHead || len(rest) < unfoldedTail {
		return false
	}
	for n := d.at; n != nil; n = n.Parent {
		if n.IsControl() || n.Has("contenteditable") {
			return false
		}
	}
	return true
}

// fold takes a run of whole blocks from the start of a capture, and returns its
// length. It stops before anything that a reader of the tree must find in it.
func (d *decoder) fold(flat string) (length int) {
	const sought = dom.Focused | dom.Editable | dom.Overlay | dom.Scrollable | dom.Withheld | dom.Typed
	depth, elements, counted := 0, 0, 0
	static := false // the open element is an input that nobody types into
	for rest := flat; length < longestRun && rest != "" && len(flat)-len(rest) < 4*longestRun; {
		var token string
		if token, rest, _ = strings.Cut(rest, captureSeparator); token == "" {
			continue
		}
		fits := true
		switch text := token[1:]; token[0] {
		case '<':
			depth, counted, static = depth+1, counted+1, false
			fits = text != "label" && text != "select" && text != "textarea"
		case '>':
			flags := dom.Flags(number(text))
			if depth--; flags&dom.Hidden != 0 {
				flags &^= dom.Withheld // the hidden input of a row's form
			}
			if fits = depth >= 0 && flags&sought == 0 && (depth > 0 || flags&dom.Block != 0); fits && depth == 0 {
				length, elements = len(flat)-len(rest), counted
			}
		case '@':
			var value string
			value, rest, _ = strings.Cut(rest, captureSeparator)
			static = static || text == "type" && slices.Contains([]string{"checkbox", "radio", "submit", "button"}, value)
		case 'R':
			d.refFor(number(text))
		case 'T', 'B':
		case 'V':
			fits = static
		default:
			fits = false
		}
		if !fits {
			break
		}
	}
	if length > 0 {
		d.add(dom.Node{Tag: dom.FoldedTag, Text: flat[:length], Handle: int32(d.elements), Flags: dom.Block})
		d.elements += elements
	}
	return length
}

// unfold reads a run anew. Its refs were given out when it was folded.
func unfold(run *dom.Node, refs []int32) []*dom.Node {
	holder := &dom.Node{}
	d := decoder{at: holder, decoded: decoded{elements: int(run.Handle)}, refFor: func(id int32) int32 { return refs[id] }}
	d.spare = make([]dom.Node, 0, strings.Count(run.Text, captureSeparator+"<")+strings.Count(run.Text, captureSeparator+"T"))
	d.decode(run.Text, func(byte, string, string) {})
	for _, n := range holder.Children {
		n.Parent = run.Parent
	}
	return holder.Children
}

// foldedPages counts the folded documents that are still in use.
var foldedPages struct {
	sync.Mutex
	count, usualHeadroom int
}

// collectSoonerWhile keeps the heap close to what is in use for as long as a
// folded document lives. Unfolding makes garbage fast, and the runtime would
// otherwise let the heap double.
func collectSoonerWhile(folded *dom.Document) {
	const headroom = 30 // per cent
	change := func(by int) {
		foldedPages.Lock()
		defer foldedPages.Unlock()
		if foldedPages.count += by; foldedPages.count == 0 {
			debug.SetGCPercent(foldedPages.usualHeadroom)
		} else if foldedPages.count == by {
			foldedPages.usualHeadroom = debug.SetGCPercent(headroom)
		}
	}
	change(1)
	runtime.AddCleanup(folded, change, -1)
}
