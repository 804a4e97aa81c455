package formdetect

import (
	"slices"
	"strings"

	"keyusher/dom"
)

// Part says what a field takes, where that is less than a whole value.
type Part struct {
	// Subject is the text that names the value.
	Subject string
	// Index counts the boxes of a row, from 0.
	Index int
	// Widths are those of the boxes that the value is spread over. 0 is any width.
	Widths []int
	// Positions count the characters that are asked for from 1, or from -1 at the end.
	Positions []int
	// Affixes are those that the form has beside the username's field. Box 1, if any, is their list.
	Affixes []Affix
}

// Affix is a start or an end of a username, such as "+44" or "@example.com", and the option that stands for it.
type Affix struct{ Text, Option string }

// joinRows lets the first of a row of boxes stand for them all, so that the
// rest of the detector sees one field for one value.
func (o *outline) joinRows(g *group) {
	const longestRow = 40
	var joined []*field
	for rest := g.fields; len(rest) > 0; {
		near := rest[:min(len(rest), longestRow)]
		count := o.chosenRow(near)
		if count == 0 {
			count = o.splitRow(near)
		}
		if count == 0 {
			o.chosenInOne(rest[0])
		} else if rest[0].row != nil {
			rest[0].node = rest[0].row[0].Node // the first box may be a disabled one
		}
		if count = max(count, 1); rest[0].row == nil {
			joined = append(joined, rest[:count]...)
		} else {
			joined = append(joined, rest[0])
		}
		rest = rest[count:]
	}
	g.fields = joined
}

func (f *field) standFor(s sense, label meaning) { f.sense, f.label, f.near = s, label|mText, 0 }

// splitRow finds a row of boxes, at the start of fields, that one value is
// spread over, and returns how many it has. A code's boxes are left to findBoxes.
func (o *outline) splitRow(fields []*field) (count int) {
	first := fields[0]
	for count = 1; count < len(fields) && o.continues(first, fields[count]); {
		count++
	}
	if count < 2 {
		return 0
	}
	before := o.textsBefore(first)
	subject := first.text
	other := slices.IndexFunc(before, func(text string) bool { return text != first.text })
	if other >= 0 && !read(subject).has(mIdentity|mIdent|mAccount|mPassword|mTenant) {
		subject = before[other]
	}
	var widths []int
	for _, box := range fields[:count] {
		widths = append(widths, box.width())
	}
	said, around := read(subject), read(before...)|first.words()
	likeCode := slices.Max(widths) == 1 || slices.Equal(widths, []int{3, 3})
	switch {
	case first.hints("one-time-code") || likeCode && around.has(mOTP):
		return count
	case said.only(mUsername, mOTP|mPassword):
		first.standFor(senseText, said&^mCode)
	case (said.has(mPassword) || cuesIn(subject).has(cueOtherSecret)) && !said.has(mPhone|mEmail|mOTP):
		first.standFor(senseSecret, said&mPassword)
	case likeCode:
		return count
	default:
		first.label |= said
		first.sense = senseOf(first)
	}
	for i, box := range fields[:count] {
		first.row = append(first.row, Field{Node: box.node, Part: Part{Subject: subject, Index: i, Widths: widths}})
	}
	return count
}

// continues reports whether a field goes on with the value that first begins.
func (o *outline) continues(first, f *field) bool {
	const widest, widestMasked = 12, 6
	short := func(f *field) bool {
		return f.width() > 0 && (f.width() <= widestMasked || f.width() <= widest && !f.node.Is(dom.Masked))
	}
	if !first.typed() || !f.typed() || f.sense == senseCaptcha || f.node.Is(dom.Masked) != first.node.Is(dom.Masked) || f.settled() {
		return false
	}
	between := strings.Join(slices.DeleteFunc(o.textsBefore(f), func(text string) bool { return text == f.text }), "")
	switch {
	case between == "@":
		return true
	case !short(first) || !short(f) || dom.Fold(between) != "":
		return false
	case stem(f.text) != "":
		return stem(f.text) == stem(first.text) || cuesIn(f.text).has(cuePart|cueCharacter)
	}
	return between != "" || stem(f.node.Attr("name")) == stem(first.node.Attr("name"))
}

// stem is a label or a name without its numbers, or the x's of a sample.
func stem(text string) string {
	return strings.Join(slices.DeleteFunc(wordsOf(text), func(word string) bool { return strings.Trim(word, "0123456789x") == "" }), " ")
}
