package picture

import (
	"strings"

	"keyusher/dom"
	"keyusher/scrub"
)

// Boxes and outlines can spell what no scrubber reads. Many small ones close
// together are therefore a picture, and drawn only as an image would be.

// blankCodes blanks each square of many like modules. Unlike the search of the
// finished picture, it also finds a code that is partly covered or out of sight.
func blankCodes(marks []*draft, area dom.Rect) {
	const largestModule, leastModules, leastAcross, mostColours, leastOutlines = 24, 80, 15, 3, 40
	for _, m := range marks {
		if m.Kind == dom.MarkShape && m.outlines() >= leastOutlines && m.longSide() > iconSide/2 && m.longSide() < 1.25*m.shortSide() {
			m.blank(m.Rect, codeName())
		}
	}
	modules := clustersOf(marks, area, func(m *draft) (float64, bool) {
		return m.shortSide() / 2, m.isSolid() && m.shortSide() <= largestModule && m.longSide() <= 25*max(1, m.shortSide())
	})
	for _, c := range modules {
		colours, module := map[string]bool{}, 0.0
		for _, m := range c.marks {
			colours[m.Fill], module = true, module+m.shortSide()/float64(len(c.marks))
		}
		short, long := min(c.rect[2], c.rect[3]), max(c.rect[2], c.rect[3])
		if len(c.marks) >= leastModules && len(colours) <= mostColours && short >= leastAcross*module && long <= 2*short {
			c.blank(codeName())
		}
	}
}

// blankWriting blanks what could be letters: a row of unlike outlines or icons,
// an outline of many parts, or a band of dots and bars. On a secretive page no
// outline larger than an icon is drawn.
func blankWriting(marks []*draft, area dom.Rect, secretive bool) {
	const tallestLetter, leastLetters, leastParts, thickestBar, leastBars = 80, 5, 12, 10, 16
	name := scrub.Sayf("drawing")
	letters := clustersOf(marks, area, func(m *draft) (float64, bool) {
		if m.Kind == dom.MarkIcon {
			return -m.Rect[3] / 4, true // icons in a row stand further apart than letters
		}
		return m.Rect[3] / 5, m.Kind == dom.MarkShape && !m.Plain && m.Rect[3] <= tallestLetter
	})
	for _, c := range letters {
		unlike := map[string]int{}
		for _, m := range c.marks {
			unlike[m.Path+string(m.Pixels)] = max(1, m.outlines())
		}
		count := 0
		for _, outlines := range unlike {
			count += outlines
		}
		if count >= leastLetters && c.isBand() {
			c.blank(name)
		}
	}
	for _, m := range marks {
		if m.Kind == dom.MarkShape && !m.dropped && !m.Plain && m.longSide() > iconSide && (secretive || m.outlines() >= leastParts) {
			m.blank(m.Rect, name)
		}
	}
	bars := clustersOf(marks, area, func(m *draft) (float64, bool) {
		return max(2, m.shortSide()), m.isSolid() && m.shortSide() <= thickestBar && m.longSide() <= tallestLetter
	})
	for _, c := range bars {
		if len(c.marks) >= leastBars && (c.isBand() || len(c.marks) >= 4*leastBars) {
			c.blank(name)
		}
	}
}

func (m *draft) outlines() int      { return strings.Count(m.Path, "M") + strings.Count(m.Path, "m") }
func (m *draft) shortSide() float64 { return min(m.Rect[2], m.Rect[3]) }
func (m *draft) longSide() float64  { return max(m.Rect[2], m.Rect[3]) }

// isSolid reports whether the mark is a patch of colour, and not just the frame of something.
func (m *draft) isSolid() bool {
	bordersOnly := len(m.Borders) > 0 && m.shortSide() <= m.Borders[0].Width+m.Borders[1%len(m.Borders)].Width+2
	return m.Kind == dom.MarkShape || m.Kind == dom.MarkBox && (m.Fill != "" || bordersOnly)
}

// cluster is marks that lie close together.
type cluster struct {
	marks []*draft
	rect  dom.Rect
}

func (c *cluster) isBand() bool { return c.rect[2] >= 2.5*c.rect[3] }

// blank puts one named box in the place of the marks.
func (c *cluster) blank(name scrub.Text) {
	for _, m := range c.marks {
		m.dropped = true
	}
	c.marks[len(c.marks)-1].blank(c.rect, name)
}

// clustersOf groups the marks that pick takes, where they touch with the margins that it gives.
func clustersOf(marks []*draft, area dom.Rect, pick func(*draft) (margin float64, taken bool)) []*cluster {
	const cell, beyond = 3, 400
	area = area.Grown(beyond, beyond)
	columns := int(area[2]/cell) + 1
	var (
		taken  []*draft
		leader []int32 // of each one's group
		owners []int32 // of each cell, from 1
	)
	find := func(i int32) int32 {
		for ; leader[i] != i; i = leader[i] {
			leader[i] = leader[leader[i]]
		}
		return i
	}
	for _, m := range marks {
		margin, wanted := pick(m)
		if !wanted || m.dropped {
			continue
		}
		if owners == nil {
			owners = make([]int32, columns*(int(area[3]/cell)+1))
		}
		own := int32(len(taken))
		taken, leader = append(taken, m), append(leader, own)
		r := m.Rect.Grown(margin, min(margin, 2)).Overlap(area).Moved(-area[0], -area[1])
		for y := int(r[1] / cell); r[2] >= 0 && r[3] >= 0 && y <= int(min(r.Bottom(), area[3])/cell); y++ {
			for x := int(r[0] / cell); x <= int(min(r.Right(), area[2])/cell); x++ {
				if other := owners[y*columns+x]; other != 0 {
					leader[find(other-1)] = find(own)
				}
				owners[y*columns+x] = own + 1
			}
		}
	}
	var clusters []*cluster
	byLeader := map[int32]*cluster{}
	for i, m := range taken {
		c := byLeader[find(int32(i))]
		if c == nil {
			c = &cluster{rect: m.Rect}
			byLeader[find(int32(i))], clusters = c, append(clusters, c)
		}
		c.marks, c.rect = append(c.marks, m), c.rect.Union(m.Rect)
	}
	return clusters
}
