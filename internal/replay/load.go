package replay

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"keyusher/dom"
)

// stampAttr follows an input through a browser, whose scripts may move it.
const stampAttr = "data-keyusher-input"

// loaded is a page and its inputs by number. An input that a script removed is nil.
type loaded struct {
	page   *dom.Page
	inputs []*dom.Node
}

func load(ctx context.Context, name string, options Options) (loaded, error) {
	top, find, err := open(name)
	if err != nil {
		return loaded{}, err
	}
	return parse(ctx, top, find, options)
}

func parse(ctx context.Context, top part, find finder, options Options) (loaded, error) {
	text := top.text()
	if err := checkIsPage(text); err != nil {
		return loaded{}, err
	}
	tree, err := dom.ParseTree(text)
	if err != nil {
		return loaded{}, err
	}
	// A capture holds its frames already, and the layout that it had.
	captured := dom.IsRendered(tree)
	b := bundler{find: find, live: options.Live != nil && !captured, room: dom.MaxBytes - len(text)}
	if err := b.bundle(tree, []part{top}); err != nil {
		return loaded{}, err
	}
	parsed, err := dom.FromTree(tree)
	if err != nil {
		return loaded{}, err
	}
	if !b.live {
		return loaded{parsed, parsed.Inputs()}, nil
	}
	var source bytes.Buffer
	if err := html.Render(&source, tree); err != nil {
		return loaded{}, notAPage("the page cannot be written out for the browser")
	}
	page, err := options.Live(ctx, source.Bytes())
	if err != nil {
		return loaded{}, err
	}
	return loaded{page, renumber(parsed, page)}, nil
}

// renumber gives a live page's inputs the numbers that they have in the file.
// Those that a script made come after.
func renumber(parsed, live *dom.Page) []*dom.Node {
	numbers := map[string]int{}
	for number, input := range parsed.Inputs() {
		numbers[input.Attr(stampAttr)] = number
	}
	inputs := make([]*dom.Node, len(numbers))
	for _, input := range live.Inputs() {
		if number, stamped := numbers[input.Attr(stampAttr)]; stamped && inputs[number] == nil {
			inputs[number] = input
		} else {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// bundler makes a saved page self-contained: frames go into srcdoc and, for a
// browser, style sheets into style elements.
type bundler struct {
	find   finder
	live   bool
	room   int // bytes that further parts may take
	stamps int
}

// bundle edits the document that is last in the chain of frames.
func (b *bundler) bundle(tree *html.Node, chain []part) error {
	for n := range tree.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		if n.DataAtom == atom.Iframe || n.DataAtom == atom.Frame {
			if err := b.frame(n, chain); err != nil {
				return err
			}
		} else if b.live {
			b.prepare(n, chain[len(chain)-1])
		}
		if b.room < 0 {
			return dom.ErrTooLarge()
		}
	}
	return nil
}

func (b *bundler) frame(n *html.Node, chain []part) error {
	if len(chain) > dom.MaxFrameDepth || n.Namespace != "" {
		return nil
	}
	from := chain[len(chain)-1]
	inner := part{address: from.address, data: []byte(dom.TreeAttr(n, "srcdoc"))}
	if len(inner.data) == 0 {
		var saved bool
		inner, saved = b.find(from, dom.TreeAttr(n, "src"))
		if !saved || slices.ContainsFunc(chain, func(p part) bool { return bytes.Equal(p.data, inner.data) }) {
			return nil
		}
		// Each frame costs something, however small its file.
		if b.room -= len(inner.data) + 1<<14; b.room < 0 {
			return dom.ErrTooLarge()
		}
	}
	text := inner.text()
	if checkIsPage(text) != nil {
		return nil // a picture or a PDF
	}
	tree, err := dom.ParseTree(text)
	if err != nil {
		return err
	}
	if err := b.bundle(tree, append(chain, inner)); err != nil {
		return err
	}
	var source strings.Builder
	if html.Render(&source, tree) == nil {
		text = []byte(source.String())
	}
	setAttr(n, "srcdoc", string(text))
	return nil
}

// prepare edits an element for a browser that gets this one UTF-8 file.
func (b *bundler) prepare(n *html.Node, in part) {
	switch n.DataAtom {
	case atom.Input:
		b.stamps++
		setAttr(n, stampAttr, strconv.Itoa(b.stamps))
	case atom.Head:
		n.InsertBefore(&html.Node{Type: html.ElementNode, Data: "meta", Attr: []html.Attribute{{Key: "charset", Val: "utf-8"}}}, n.FirstChild)
	case atom.Meta:
		// An old character set, a refresh or a policy would undo the rest.
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "charset" || a.Key == "http-equiv" })
	case atom.Template:
		if mode := dom.ShadowMode(n); mode != "" {
			setAttr(n, "shadowrootmode", mode)
		}
	case atom.Link:
		if !strings.EqualFold(dom.TreeAttr(n, "rel"), "stylesheet") {
			return
		}
		if sheet, saved := b.find(in, dom.TreeAttr(n, "href")); saved {
			b.room -= len(sheet.data)
			n.Data, n.DataAtom = "style", atom.Style
			n.AppendChild(&html.Node{Type: html.TextNode, Data: strings.ReplaceAll(string(sheet.text()), "</", `<\/`)})
		}
	}
}

func setAttr(n *html.Node, name, value string) {
	n.Attr = append(slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }), html.Attribute{Key: name, Val: value})
}
