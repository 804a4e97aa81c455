package formdetect

import (
	"keyusher/dom"
)

// Detect finds a page's credential forms and its ways in. Its time grows in
// step with the size of the page.
func Detect(page *dom.Page) Result {
	s := scanPage(page)
	candidates := s.candidates(page)
	return Result{Forms: shipped().Rank(candidates), Entrances: s.rankedEntrances(candidates)}
}

// Survey is the first half of [Detect], for a program that fits weights: it
// returns the page's candidates unweighed. [Weights.Rank] is the second half.
func Survey(page *dom.Page) []Candidate { return scanPage(page).candidates(page) }

// scan is one light walk over the page. Most pages have no field that could take
// a credential, and need nothing more.
type scan struct {
	documents []*scanned
	entrances []rankedEntrance
	signedIn  bool
}

type scanned struct {
	root     *dom.Node
	size     int
	hasField bool
}

func scanPage(page *dom.Page) *scan {
	s := &scan{}
	if page != nil && page.Root != nil {
		s.document(page.Root)
	}
	return s
}

func (s *scan) document(root *dom.Node) {
	doc := &scanned{root: root}
	s.documents = append(s.documents, doc)
	s.walk(root, doc, false)
}

func (s *scan) walk(parent *dom.Node, doc *scanned, inControl bool) {
	doc.size += len(parent.Children)
	for _, n := range parent.Children {
		switch {
		case n.IsText():
		case n.Document != nil:
			s.document(n)
		case n.Tag == "select" && listsCharacters(n):
			doc.hasField = true
		case n.IsTextField():
			doc.hasField = doc.hasField || n.InputType() != "search" || readNames(n).has(mIdentity)
		case isControl(n, inControl):
			s.consider(n)
			s.walk(n, doc, true)
		default:
			s.walk(n, doc, inControl)
		}
	}
}

func (s *scan) candidates(page *dom.Page) (found []Candidate) {
	var index *dom.Index
	for _, doc := range s.documents {
		if !doc.hasField {
			continue
		}
		if index == nil {
			index = dom.NewIndex(page)
		}
		o := newOutline(doc.root, doc.size+1, index, page.Live)
		o.page.signedIn = s.signedIn
		found = append(found, o.candidates()...)
	}
	return found
}
