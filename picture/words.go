package picture

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/scrub"
)

// linesOf sorts the marks that have words into lines, as a reader meets them.
func linesOf(marks []*draft) (lines [][]*draft) {
	var runs []*draft
	for _, m := range marks {
		if m.Node != nil && (m.Kind == dom.MarkText || m.Kind == dom.MarkField) {
			runs = append(runs, m)
		}
	}
	middle := func(m *draft) float64 { return m.Rect[1] + m.Rect[3]/2 }
	slices.SortStableFunc(runs, func(a, b *draft) int { return cmp.Compare(middle(a), middle(b)) })
	for len(runs) > 0 {
		count := 1
		for count < len(runs) && middle(runs[count])-middle(runs[0]) < runs[0].Font.Size/2 {
			count++
		}
		line := runs[:count]
		slices.SortStableFunc(line, func(a, b *draft) int { return cmp.Compare(a.Rect[0], b.Rect[0]) })
		lines, runs = append(lines, line), runs[count:]
	}
	return lines
}

func nodesOf(lines [][]*draft) [][]*dom.Node {
	nodes := make([][]*dom.Node, len(lines))
	for i, line := range lines {
		for _, m := range line {
			nodes[i] = append(nodes[i], m.Node)
		}
	}
	return nodes
}

// letter gives each mark its scrubbed words, and hides how wide a secret was.
func letter(marks []*draft, lines [][]*draft, lettering *scrub.Lettering) {
	replaced := map[*draft]bool{}
	secretWidths := map[*dom.Node]float64{} // by each element around one
	for _, m := range marks {
		switch run, found := lettering.Of(m.Node); m.Kind {
		case dom.MarkNumber:
			m.Kind, m.text, m.Loose, m.Align = dom.MarkText, scrub.Sayf("%s.", scrub.Number(m.Number)), true, 1
		case dom.MarkPicture:
			m.text = cmp.Or(m.text, run.Text)
		case dom.MarkField:
			m.text, m.dropped = run.Text, run.Text.Empty()
		case dom.MarkText:
			if m.text, m.dropped = run.Text, !found || isMosaic(run.Text.String()); run.Replaced {
				replaced[m] = true
				for around := m.Node.Parent; around != nil; around = around.Parent {
					secretWidths[around] += m.Rect[2]
				}
			}
		}
	}
	const padding = 80
	for _, m := range marks {
		if width, around := secretWidths[m.Node]; around && m.Kind == dom.MarkBox {
			m.dropped = !m.Node.Is(dom.Block) && !m.Node.Is(dom.Boxed) || m.Rect[2] < width+padding
		}
	}
	for _, line := range lines {
		closeUp(line, replaced)
	}
}

// closeUp lets the words after a label follow it, wherever the secret ended.
// What can be clicked stays in its place.
func closeUp(line []*draft, replaced map[*draft]bool) {
	var head *draft
	var end float64
	for _, m := range line {
		if m.Kind != dom.MarkText || m.dropped {
			continue
		}
		gap := m.Rect[0] - end
		switch follows := head != nil && gap > -2 && gap < m.Font.Size && sharesControl(m.Node, head.Node); {
		case follows && gap > m.Font.Size/8:
			head.text, m.dropped = scrub.Sayf("%s %s", head.text, m.text), true
		case follows:
			head.text, m.dropped = scrub.Sayf("%s%s", head.text, m.text), true
		case replaced[m]:
			head, m.Loose, m.Turn = m, true, 0
		default:
			head = nil
		}
		end = m.Rect.Right()
	}
}

// sharesControl reports whether a click on other would reach whatever a click on n does.
func sharesControl(n, other *dom.Node) bool {
	for n != nil && n.Ref == 0 {
		n = n.Parent
	}
	return n == nil || n.Contains(other)
}

// isMosaic reports whether text is a row of a picture in block or Braille characters, as terminals print codes.
func isMosaic(text string) bool {
	const leastBlocks = 4
	blocks := 0
	for _, r := range text {
		if r >= '▀' && r <= '▟' || r >= '⠁' && r <= '⣿' || strings.ContainsRune("■⬛⬜", r) {
			blocks++
		}
	}
	return blocks >= leastBlocks
}
