package dom

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"keyusher/origin"
)

// dump writes out all that a page holds.
func dump(page *Page) string {
	var out strings.Builder
	fmt.Fprintln(&out, "live:", page.Live)
	var walk func(n *Node, indent string)
	walk = func(n *Node, indent string) {
		attrs := slices.SortedFunc(slices.Values(n.Attrs), func(a, b Attr) int { return strings.Compare(a.Name, b.Name) })
		fmt.Fprintf(&out, "%s%q %q %q %q %v %d %d %b", indent, n.Tag, n.Text, n.Value, attrs, n.Box, n.Ref, n.Handle, n.Flags)
		if n.Document != nil {
			fmt.Fprintf(&out, " %q %q %s", n.Document.URL, n.Document.Title, n.Document.Origin)
		}
		out.WriteByte('\n')
		for _, child := range n.Children {
			if child.Parent != n {
				out.WriteString("wrong parent\n")
			}
			walk(child, indent+" ")
		}
	}
	walk(page.Root, "")
	return out.String()
}

var awkwardTags = strings.Fields(`html head body frameset title script style template noscript plaintext xmp iframe svg math
	table tbody tr td caption form a button p div span label li ul ol dd h1 h2 hr br img image input textarea select option
	optgroup pre nobr b b i em code fieldset legend main blockquote meta link base object x-field o:p`)

func anyText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{"a", " ", "\n", "\r", "\r\n", "\t", "<", ">", "&", "&amp;", `"`, "'", "</textarea>", "<!--", "é", "語", "%41", "=", "/", "A"})
	return rapid.Map(rapid.SliceOfN(piece, 1, 4), func(pieces []string) string { return strings.Join(pieces, "") })
}

// anyNode draws a tree that a script could build, whatever a parser would make of it.
func anyNode(t *rapid.T, tag string, depth int) *Node {
	n := &Node{Tag: tag, Flags: Flags(rapid.Uint32Range(0, uint32(Ours<<1-1)).Draw(t, "flags")) &^ Withheld}
	if tag == DocumentTag {
		n.Document = &Document{URL: anyText().Draw(t, "url"), Title: anyText().Draw(t, "title"),
			Origin: origin.Of(rapid.SampledFrom([]string{"", "https://example.com:8443", "http://[::1]"}).Draw(t, "origin"))}
	}
	names := rapid.OneOf(anyText(), rapid.SampledFrom(strings.Fields(
		"id type value checked hidden style src href onload srcdoc data-x aria-label data-keyusher-tag data-keyusher-attr-id")))
	for _, name := range rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, "names") {
		n.Attrs = append(n.Attrs, Attr{name, anyText().Draw(t, "value")})
	}
	if rapid.Bool().Draw(t, "live") {
		side := rapid.Int32()
		n.Value, n.Ref, n.Handle = anyText().Draw(t, "value"), side.Draw(t, "ref"), side.Draw(t, "handle")
		n.Box = Box{side.Draw(t, "x"), side.Draw(t, "y"), side.Draw(t, "width"), side.Draw(t, "height")}
	}
	for _, child := range rapid.SliceOfN(rapid.SampledFrom(slices.Concat([]string{"", tag, DocumentTag}, awkwardTags)), 0, min(depth, 3)).Draw(t, "children") {
		if child == "" {
			n.Append(&Node{Text: anyText().Draw(t, "text")})
		} else {
			n.Append(anyNode(t, child, depth-1))
		}
	}
	return n
}

type failer interface {
	Fatalf(format string, args ...any)
}

func checkRoundTrip(t failer, page *Page) {
	var file strings.Builder
	if err := Render(&file, page); err != nil {
		t.Fatalf("rendering: %v", err)
	}
	again, err := Parse(strings.NewReader(file.String()))
	if err != nil {
		t.Fatalf("parsing: %v", err)
	}
	if got, want := dump(again), dump(page); got != want {
		t.Fatalf("got\n%s\nwant\n%s\nfrom\n%s", got, want, file.String())
	}
	tree, _ := html.Parse(strings.NewReader(file.String()))
	for n := range firstElement(firstElement(tree, "html"), "body").Descendants() {
		if n.Type == html.ElementNode && slices.Contains(strings.Fields("script style iframe frame object link meta base svg"), n.Data) {
			t.Fatalf("the file has an active %s element", n.Data)
		}
		for _, attr := range n.Attr {
			if strings.HasPrefix(attr.Key, "on") || slices.Contains(strings.Fields("src srcset href style action srcdoc"), attr.Key) {
				t.Fatalf("the file has an active %s attribute", attr.Key)
			}
		}
	}
}

func TestRenderedPagesAreInertAndParseBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkRoundTrip(t, &Page{Root: anyNode(t, DocumentTag, 6), Live: rapid.Bool().Draw(t, "live")})
	})
}

func TestEveryNestingOfThreeTagsParsesBack(t *testing.T) {
	tags := strings.Fields("span label b p div ul li h1 h2 form a button input hr textarea select option fieldset td")
	for _, outer := range tags {
		root := &Node{Tag: DocumentTag, Document: &Document{}}
		for _, middle := range tags {
			for _, inner := range tags {
				parent := root
				for _, tag := range []string{outer, middle, inner} {
					n := &Node{Tag: tag}
					parent.Append(n)
					parent.Append(&Node{Text: "\nafter"})
					parent = n
				}
			}
		}
		checkRoundTrip(t, &Page{Root: root})
	}
}

func TestRenderWritesNoWithheldValue(t *testing.T) {
	root := &Node{Tag: DocumentTag}
	for _, tag := range []string{"input", "textarea", "x-field"} {
		root.Append(&Node{Tag: tag, Value: "hunter2", Attrs: []Attr{{"value", "hunter2"}}, Flags: Withheld})
	}
	var file strings.Builder
	if err := Render(&file, &Page{Root: root}); err != nil || strings.Contains(file.String(), "hunter2") {
		t.Errorf("got %v and\n%s", err, file.String())
	}
}

func TestFormatOneStillOpens(t *testing.T) {
	source, err := os.ReadFile("testdata/capture-1.html")
	if err != nil {
		t.Fatal(err)
	}
	page := mustParse(t, string(source))
	inputs := page.Inputs()
	if !page.Live || len(inputs) != 2 {
		t.Fatalf("got\n%s", dump(page))
	}
	user, password := inputs[0], inputs[1]
	if user.Value != "mira" || user.Box != (Box{8, 40, 200, 24}) || user.Attr("onfocus") != "select()" ||
		password.Flags != Masked|Withheld || password.Owner().Origin.String() != "https://id.example.com" {
		t.Errorf("got\n%s", dump(page))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<form><table><input name=a><tr><td><label for=b>B</label><input id=b type=password value=x></table></form>`)
	f.Add(`<p><template shadowrootmode=open><slot name=a></slot><slot></slot></template><input slot=a><svg><input></svg>`)
	f.Add(`<iframe srcdoc="<select><option>a</select><textarea>b</textarea>"></iframe><b style="opacity:0" aria-labelledby=c id=c>`)
	f.Add(`<html data-keyusher-capture=1><span data-keyusher-tag="#document"><input data-keyusher-box="1 2 3 4"></span>`)
	f.Fuzz(func(t *testing.T, source string) {
		page, err := Parse(strings.NewReader(source))
		if err != nil {
			return
		}
		index, inputs := NewIndex(page), 0
		for n := range page.Root.All() {
			if name := index.Name(n, 20); len(name) > 20 {
				t.Fatalf("the name %q is past its limit", name)
			}
		}
		for _, input := range page.Inputs() {
			if inputs++; !page.Root.Contains(input) {
				t.Fatalf("input %d is not on the page", inputs-1)
			}
		}
		if strings.Count(source, "<") < MaxDepth/2 && !strings.Contains(source, "\x00") && !strings.Contains(strings.ToLower(source), mark) {
			checkRoundTrip(t, page)
		}
	})
}
