package chrome

import (
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/secret"
)

// captureSeparator parts the tokens that js/tape.js writes. Each token's
// first byte says what it is.
const captureSeparator = "\x7f"

type decoded struct {
	root            *dom.Node
	frames          []frameOwner
	elements, bytes int
	suspects        bool // some elements may host closed shadow roots
	newTrees        bool // there are shadow roots whose listeners have not been asked for
}

type frameOwner struct {
	node *dom.Node
	id   cdp.FrameID
}

// decoder builds the tree of one capture.
type decoder struct {
	decoded
	at, last *dom.Node // the open element, and the latest node
	spare    []dom.Node
	refFor   func(id int32) int32
	folds    bool
}

func (d *decoder) add(n dom.Node) *dom.Node {
	if len(d.spare) == cap(d.spare) {
		d.spare = make([]dom.Node, 0, min(256, max(32, 2*cap(d.spare))))
	}
	d.spare = append(d.spare, n)
	d.last = &d.spare[len(d.spare)-1]
	d.at.Append(d.last)
	return d.last
}

// decode reads the tokens that make the tree. It passes on the others, and the end of each element.
func (d *decoder) decode(flat string, other func(kind byte, text, value string)) {
	for flat != "" {
		token, rest, _ := strings.Cut(flat, captureSeparator)
		if token == "" {
			flat = rest
			continue
		}
		var value string
		if token[0] == '@' || token[0] == 'K' {
			value, rest, _ = strings.Cut(rest, captureSeparator)
		}
		switch text := token[1:]; token[0] {
		case '<':
			if d.mayFold(flat) {
				if length := d.fold(flat); length > 0 {
					rest = flat[length:]
					break
				}
			}
			d.at = d.add(dom.Node{Tag: text, Handle: int32(d.elements)})
			d.elements++
		case '>':
			d.at.Flags = dom.Flags(number(text))
			other('>', "", "")
			d.at = d.at.Parent
		case 'T':
			d.add(dom.Node{Text: text})
		case '@':
			d.at.Attrs = append(d.at.Attrs, dom.Attr{Name: text, Value: value})
		case 'V':
			d.at.Value = text
		case 'R':
			d.at.Ref = d.refFor(number(text))
		case 'B':
			d.at.Box = box(text)
		case 'b':
			d.last.Box = box(text)
		default:
			other(token[0], text, value)
		}
		flat = rest
	}
}

func (b *Browser) decodeCapture(flat string, doc *Document, snap *Snapshot, options CaptureOptions) *decoded {
	about := &dom.Document{}
	d := decoder{
		decoded: decoded{root: &dom.Node{Tag: dom.DocumentTag, Document: about}, bytes: len(flat)},
		refFor:  func(id int32) int32 { return b.refFor(doc, id) },
		folds:   len(flat) >= leastFolded && !options.ProbeAll,
	}
	d.at = d.root
	subjects := map[int]*dom.Node{}
	d.decode(flat, func(kind byte, text, value string) {
		switch kind {
		case '>':
			doc.withhold(d.at)
		case 'W':
			scrolled := box(text)
			about.ScrollX, about.ScrollY = scrolled.X, scrolled.Y
		case 'P':
			subjects[int(number(text))] = d.last
		case 'D':
			about.Scene = decodeScene(text, subjects)
		case 'I':
			d.frames = append(d.frames, frameOwner{d.at, cdp.FrameID(text)})
		case 'U':
			about.URL = text
		case 'N':
			about.Title = text
		case 'O':
			about.Origin = origin.Of(text)
			doc.Origin = about.Origin
		case 'K':
			snap.Stored = append(snap.Stored, StoredValue{strings.Clone(text), secret.New(strings.Clone(value))})
		case 'M':
			snap.Animating = true
		case 'S':
			snap.Masked = append(snap.Masked, secret.New(strings.Clone(text)))
		case 'A':
			snap.Typed = append(snap.Typed, secret.New(text))
		case 'J':
			snap.Scripted = true
		case 'H':
			d.newTrees = true
		case '?':
			d.suspects = true
		}
	})
	refs := doc.refs
	about.Unfold = func(run *dom.Node) []*dom.Node { return unfold(run, refs) }
	read := d.decoded
	return &read
}

func decodeScene(text string, subjects map[int]*dom.Node) *dom.Scene {
	scene, ok := Decode[dom.Scene]([]byte(text))
	if !ok {
		return nil
	}
	for i := range scene.Marks {
		scene.Marks[i].Node = subjects[scene.Marks[i].Subject]
	}
	return &scene
}

// box reads up to four numbers.
func box(text string) (b dom.Box) {
	for _, side := range [...]*int32{&b.X, &b.Y, &b.Width, &b.Height} {
		var digits string
		digits, text, _ = strings.Cut(text, ",")
		*side = number(digits)
	}
	return b
}

func number(text string) int32 {
	n, _ := strconv.ParseInt(text, 10, 32)
	return int32(n)
}

// withhold drops the value of a field that is named as a secret, now or before.
// The script withholds by type; the names are package dom's to judge.
func (d *Document) withhold(n *dom.Node) {
	if n.IsTextField() && (n.Sensitive() || d.withheld[n.Ref]) {
		n.Value = ""
		n.Flags |= dom.Withheld
		if n.Ref != 0 {
			d.withheld[n.Ref] = true
		}
	}
}

// Renew gives a node's element a new ref, and makes its old one stale.
func (b *Browser) Renew(doc *Document, n *dom.Node) {
	id := doc.IDs[n.Ref]
	delete(doc.IDs, n.Ref)
	doc.refs[id] = 0
	n.Ref = b.refFor(doc, id)
}

// refFor returns the session's ref for one of a document's ids. No ref is used
// twice, so a stale one can never name another element.
func (b *Browser) refFor(doc *Document, id int32) int32 {
	for int(id) >= len(doc.refs) {
		doc.refs = append(doc.refs, 0)
	}
	if doc.refs[id] == 0 {
		b.lastRef++
		doc.refs[id], doc.IDs[b.lastRef] = b.lastRef, id
	}
	return doc.refs[id]
}
