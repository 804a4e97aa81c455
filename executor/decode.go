package executor

import (
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/scrub"
)

// captureSeparator parts the tokens that js/capture.js writes. Each token's
// first byte says what it is.
const captureSeparator = "\x7f"

type decoded struct {
	root            *dom.Node
	frames          []frameOwner
	elements, bytes int
	suspects        bool // some elements may host closed shadow roots
}

type frameOwner struct {
	node *dom.Node
	id   cdp.FrameID
}

func (s *Session) decodeCapture(flat string, doc *document, snap *snapshot) *decoded {
	about := &dom.Document{}
	read := &decoded{root: &dom.Node{Tag: dom.DocumentTag, Document: about}, bytes: len(flat)}
	at := read.root
	var spare []dom.Node
	add := func(n dom.Node) *dom.Node {
		if len(spare) == cap(spare) {
			spare = make([]dom.Node, 0, min(1024, 16+len(flat)/16))
		}
		spare = append(spare, n)
		at.Append(&spare[len(spare)-1])
		return &spare[len(spare)-1]
	}
	for flat != "" {
		var token string
		if token, flat, _ = strings.Cut(flat, captureSeparator); token == "" {
			continue
		}
		switch text := token[1:]; token[0] {
		case '<':
			at = add(dom.Node{Tag: text, Handle: int32(read.elements)})
			read.elements++
		case '>':
			at.Flags = dom.Flags(number(text))
			doc.withhold(at)
			at = at.Parent
		case 'T':
			add(dom.Node{Text: text})
		case '@':
			var value string
			value, flat, _ = strings.Cut(flat, captureSeparator)
			at.Attrs = append(at.Attrs, dom.Attr{Name: text, Value: value})
		case 'V':
			at.Value = text
		case 'R':
			at.Ref = s.refFor(doc, number(text))
		case 'B':
			if sides := strings.Split(text, ","); len(sides) == 4 {
				at.Box = dom.Box{X: number(sides[0]), Y: number(sides[1]), Width: number(sides[2]), Height: number(sides[3])}
			}
		case 'I':
			read.frames = append(read.frames, frameOwner{at, cdp.FrameID(text)})
		case 'U':
			about.URL = text
		case 'N':
			about.Title = text
		case 'O':
			about.Origin = origin.Of(text)
			doc.origin = about.Origin
		case 'K':
			var value string
			value, flat, _ = strings.Cut(flat, captureSeparator)
			snap.stored = append(snap.stored, storedValue{strings.Clone(text), scrub.NewSecret(strings.Clone(value))})
		case 'M':
			snap.animating = true
		case 'S':
			snap.masked = append(snap.masked, scrub.NewSecret(strings.Clone(text)))
		case 'A':
			snap.typed = append(snap.typed, scrub.NewSecret(text))
		case 'J':
			snap.scripted = true
		case '?':
			read.suspects = true
		}
	}
	return read
}

func number(text string) int32 {
	n, _ := strconv.ParseInt(text, 10, 32)
	return int32(n)
}

// withhold drops the value of a field that is named as a secret, now or before.
// The script withholds by type; the names are package dom's to judge.
func (d *document) withhold(n *dom.Node) {
	if n.IsTextField() && (n.Sensitive() || d.withheld[n.Ref]) {
		n.Value = ""
		n.Flags |= dom.Withheld
		if n.Ref != 0 {
			d.withheld[n.Ref] = true
		}
	}
}

// refFor returns the session's ref for one of a document's ids. No ref is used
// twice, so a stale one can never name another element.
func (s *Session) refFor(doc *document, id int32) int32 {
	for int(id) >= len(doc.refs) {
		doc.refs = append(doc.refs, 0)
	}
	if doc.refs[id] == 0 {
		s.lastRef++
		doc.refs[id], doc.ids[s.lastRef] = s.lastRef, id
	}
	return doc.refs[id]
}
