// Package picture turns a captured scene into a plan that is safe to draw, and
// checks the drawing. Every word of a plan is a scrub.Text. It does no input or output.
package picture

import (
	"slices"

	"keyusher/dom"
	"keyusher/scrub"
)

// Plan is all that a picture is drawn from.
type Plan struct {
	Area  dom.Rect `json:"area"`
	Marks []Mark   `json:"marks"`

	// Withheld says that a picture larger than an icon is drawn as a plain box.
	Withheld bool `json:"-"`
	// Secretive says that the page shows or announces a secret, so no grant applies.
	Secretive bool `json:"-"`
	// Cut says that the page is taller, or paints more, than the plan has.
	Cut bool `json:"-"`
}

// Mark is one thing to draw.
type Mark struct {
	dom.Paint
	Text scrub.Text `json:"text,omitzero"`
}

// draft is a mark on its way into a plan.
type draft struct {
	dom.Mark
	text    scrub.Text
	dropped bool
}

// iconSide is the most that an icon measures, in pixels.
const iconSide = 48

// Compose plans the picture of a page that was captured with its scene. With
// the owner's grant it keeps the pixels of images, unless the page is secretive.
func Compose(page *dom.Page, scrubber *scrub.Scrubber, granted bool) (*Plan, error) {
	plan := &Plan{Area: page.Root.Document.Scene.Area}
	marks := plan.gather(nil, page.Root.Document.Scene, dom.Paint{Clip: plan.Area, Alpha: 1})
	lines := linesOf(marks)
	lettering, err := scrubber.Letter(page, nodesOf(lines))
	if err != nil {
		return nil, err
	}
	plan.Secretive = lettering.Secretive
	letter(marks, lines, lettering)
	blankCodes(marks, plan.Area)
	if !granted || plan.Secretive {
		blankWriting(marks, plan.Area, plan.Secretive)
	}
	for _, m := range marks {
		seen := m.Rect.Grown(m.StrokeWidth+1, m.StrokeWidth+1).Overlap(m.Clip)
		if m.dropped || seen[2] <= 0 || seen[3] <= 0 {
			continue
		}
		if m.Kind == dom.MarkPicture && !plan.settlePicture(m, granted) {
			continue
		}
		plan.Marks = append(plan.Marks, Mark{m.Paint, m.text})
	}
	return plan, nil
}

// gather appends a scene's marks, with each frame's in its place.
func (p *Plan) gather(marks []*draft, scene *dom.Scene, frame dom.Paint) []*draft {
	p.Cut = p.Cut || scene.Cut
	dx, dy := frame.Rect[0], frame.Rect[1]
	for _, m := range scene.Marks {
		m.Rect, m.Clip, m.Alpha = m.Rect.Moved(dx, dy), m.Clip.Moved(dx, dy).Overlap(frame.Clip), m.Alpha*frame.Alpha
		if m.Kind == dom.MarkShape {
			m.Matrix[4], m.Matrix[5] = m.Matrix[4]+dx, m.Matrix[5]+dy
		}
		if m.Kind != dom.MarkFrame {
			marks = append(marks, &draft{Mark: m})
		} else if inner := sceneIn(m.Node); inner != nil {
			m.Clip = m.Clip.Overlap(m.Rect)
			marks = p.gather(marks, inner, m.Paint)
		} else {
			marks = append(marks, &draft{Mark: m})
			marks[len(marks)-1].blank(m.Rect, scrub.Sayf("frame"))
		}
	}
	return marks
}

func sceneIn(frame *dom.Node) *dom.Scene {
	if frame == nil {
		return nil
	}
	if i := slices.IndexFunc(frame.Children, func(n *dom.Node) bool { return n.Document != nil }); i >= 0 {
		return frame.Children[i].Document.Scene
	}
	return nil
}

// settlePicture keeps a picture's pixels or names its box, and reports whether it is drawn at all.
func (p *Plan) settlePicture(m *draft, granted bool) bool {
	if !granted || p.Secretive {
		m.Pixels = nil
	}
	// The whole of it is searched, as scrolling could show a code strip by strip.
	if len(m.Pixels) > 0 {
		if codes, err := codesIn(m.Pixels); err == nil && len(codes) == 0 {
			return true
		}
		m.blank(m.Rect, codeName())
		return true
	}
	if m.Backdrop {
		return false
	}
	p.Withheld = p.Withheld || m.shortSide() > iconSide
	if m.text.Empty() {
		m.text = kindName(m.Node)
	}
	return true
}

func kindName(n *dom.Node) scrub.Text {
	switch {
	case n != nil && n.Tag == "canvas":
		return scrub.Sayf("canvas")
	case n != nil && n.Tag == "video":
		return scrub.Sayf("video")
	}
	return scrub.Sayf("image")
}

func codeName() scrub.Text { return scrub.Sayf("QR code") }

// blank makes the mark a plain box with a name.
func (m *draft) blank(rect dom.Rect, name scrub.Text) {
	m.Mark = dom.Mark{Paint: dom.Paint{Kind: dom.MarkPicture, Rect: rect, Clip: m.Clip, Alpha: m.Alpha}}
	m.text, m.dropped = name, false
}
