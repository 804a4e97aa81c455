package formdetect

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"keyusher/dom"
)

// Forms that ask for chosen characters of a secret.

func wordsOf(text string) []string {
	return strings.Fields(dom.FoldName(text[:min(len(text), maxText)]))
}

// positionOf reads a number or an ordinal. It is 0 for any other word, and -1 for "last".
func positionOf(word string) int {
	const longestSecret = 64
	if n, err := strconv.Atoi(word); err == nil && n <= longestSecret {
		return n
	}
	switch cues := cuesIn(word); {
	case cues.has(cueOrdinal):
		return bits.TrailingZeros64(uint64(cues)) + 1
	case cues.has(cueLast):
		return -1
	}
	return 0
}

// isSlight reports whether a word may stand within a list of positions: an ending, an "and", a "character".
func isSlight(word string) bool {
	return utf8.RuneCountInString(word) <= 3 && word != "of" && !read(word).has(mPassword) || cuesIn(word).has(cueCharacter)
}

// listsIn returns each list of positions in a text.
func listsIn(text string) (lists [][]int) {
	open, parted := false, false // by more than the ending and the "to" of "2nd to last"
	for _, word := range wordsOf(text) {
		switch position := positionOf(word); {
		case position == 0:
			open = open && isSlight(word)
			parted = parted || !slices.Contains([]string{"nd", "rd", "th", "to"}, word)
		case !open:
			lists, open, parted = append(lists, []int{position}), true, false
		case position < 0 && !parted:
			list := lists[len(lists)-1]
			list[len(list)-1] *= -1
		default:
			lists[len(lists)-1], parted = append(lists[len(lists)-1], position), false
		}
	}
	return lists
}

// listOf returns the one list of so many positions in a text.
func listOf(count int, text string) (found []int) {
	for _, list := range listsIn(text) {
		if len(list) == count+1 && list[0] == count && count > 1 {
			list = list[1:] // "these 3 characters: 2, 5 and 7"
		}
		if len(list) == count && found == nil {
			found = list
		} else if len(list) == count && count > 1 {
			return nil
		}
	}
	return found
}

// namesSecret reports whether a text says more than which characters it wants.
func namesSecret(text string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool {
		return read(word).has(mPassword) || positionOf(word) == 0 && word != "of" && !isSlight(word) && !cuesIn(word).has(cueAsking)
	})
}

// listsCharacters reports whether a list's options are single characters.
func listsCharacters(list *dom.Node) bool {
	const fewest = 10
	count := 0
	for _, option := range list.Children {
		if option.Tag == "option" && utf8.RuneCountInString(option.Content(8)) == 1 {
			count++
		}
	}
	return count >= fewest
}

// narrow reports whether a field is made for one character.
func (f *field) narrow() bool {
	const maxWidth = 72
	return f.maxLength() == 1 || f.maxLength() == 0 && (f.width() == 1 || f.width() == 2 || f.node.Box.Width > 0 && f.node.Box.Width <= maxWidth)
}

// mayTakeOneCharacter also allows a wide masked field, unless that is simply called the password.
func (f *field) mayTakeOneCharacter() bool {
	wide := f.node.Is(dom.Masked) && f.maxLength() == 0 && (!f.label.has(mPassword) || len(listsIn(f.text)) > 0)
	return f.sense == senseSelect && listsCharacters(f.node) || f.typed() && (f.narrow() || wide)
}

// chosenRow finds a row of boxes or lists, at the start of fields, that each
// take one chosen character. It returns how many fields the row has.
func (o *outline) chosenRow(fields []*field) (count int) {
	startsAnother := func(text string) bool {
		lists := listsIn(text)
		heads := len(lists) == 0 && (readSubject(text).has(mPassword) || cuesIn(text).has(cueOtherSecret|cuePIN))
		return heads && namesPassword(text) != namesPassword(o.subjectOf(fields[0], fields[0])) || slices.ContainsFunc(lists, func(list []int) bool { return len(list) > 1 })
	}
	if len(fields) < 2 || !fields[0].mayTakeOneCharacter() {
		return 0
	}
	for count = 1; count < len(fields) && fields[count].mayTakeOneCharacter() && !slices.ContainsFunc(o.textsBefore(fields[count]), startsAnother); {
		count++
	}
	boxes := slices.DeleteFunc(slices.Clone(fields[:count]), (*field).fixed)
	if len(boxes) < 2 {
		return 0
	}
	before := o.textsBefore(fields[0])
	positions := o.positions(fields[:count], boxes, before)
	plainlyChosen := boxes[0].node.Is(dom.Masked) && boxes[0].narrow()
	if positions == nil || !plainlyChosen && !cuesIn(strings.Join(before, " ")+" "+boxes[0].text).has(cueCharacter) {
		return 0
	}
	for i, box := range boxes {
		part := Part{Subject: o.subjectOf(box, fields[0]), Index: i, Positions: positions[i : i+1]}
		fields[0].row = append(fields[0].row, Field{Node: box.node, Part: part})
	}
	fields[0].standFor(senseSecret, readSubject(fields[0].row[0].Part.Subject)&mPassword)
	return count
}

// subjectOf returns the text that says of which secret a box takes a character.
func (o *outline) subjectOf(box, first *field) string {
	texts := append([]string{box.text}, o.textsBefore(first)...)
	if i := slices.IndexFunc(texts, namesSecret); i >= 0 {
		return texts[i]
	}
	return ""
}

// positions reads which character each box of a row wants: from its label, from
// the sentence or the table's head above, or from its place among disabled ones.
func (o *outline) positions(row, boxes []*field, before []string) []int {
	var labelled, listed, placed []int
	wording := o.wording
	if row[0].text == "" && !isPosition(o.wording(row[0])) && isPosition(o.textBelow(row[len(row)-1])) {
		wording = o.textBelow
	}
	for _, box := range boxes {
		labelled = append(labelled, listOf(1, wording(box))...)
		placed = append(placed, slices.Index(row, box)+1)
	}
	head := slices.Clone(before[:min(len(before), len(boxes))])
	slices.Reverse(head)
	for _, text := range append(slices.Clip(before), strings.Join(head, " and ")) {
		if listed == nil {
			listed = listOf(len(boxes), text)
		}
	}
	const fewestInCode = 4
	// Labels may only count the boxes, as those of a code do.
	counted := func(list []int) bool { return slices.IsSorted(list) && list[0] == 1 && list[len(list)-1] == len(list) }
	switch whole := len(labelled) == len(boxes); {
	case whole && !counted(labelled):
		return labelled
	case listed != nil && (!counted(listed) || len(boxes) < fewestInCode):
		return listed
	case len(boxes) < len(row) && !counted(placed):
		return placed
	case whole && len(boxes) < fewestInCode && slices.ContainsFunc(wordsOf(wording(boxes[0])), isOrdinal):
		return labelled
	}
	return nil
}

// isPosition reports whether a text says which character a box takes, and no more.
func isPosition(text string) bool { return listOf(1, text) != nil && !namesSecret(text) }

// textBelow returns the text that closely follows a box.
func (o *outline) textBelow(box *field) string {
	const near = 8
	if texts := o.passages(box.at, box.at+near); len(texts) > 0 {
		return texts[0].text
	}
	return ""
}

func isOrdinal(word string) bool { return word == "st" || cuesIn(word).has(cueOrdinal) }

// chosenInOne finds one field that takes several chosen characters.
func (o *outline) chosenInOne(f *field) {
	const digits = "0123456789"
	if f.sense != senseSecret && f.sense != senseCode {
		return
	}
	before := o.textsBefore(f)
	for _, text := range append([]string{f.text}, before[:min(len(before), 2)]...) {
		if !strings.ContainsAny(text, digits) || !cuesIn(text).has(cueCharacter) || read(text).has(mFresh) {
			continue
		}
		for _, list := range listsIn(text) {
			// "8 to 20 characters" is no list, but "2nd and 5th" is.
			ordinals := slices.ContainsFunc(wordsOf(text), func(word string) bool { return slices.Contains([]string{"st", "nd", "rd", "th", "eme"}, word) })
			if len(list) > 1 && (ordinals || len(list) > 2 && slices.IsSorted(list) && list[0] < list[1]) {
				part := Part{Positions: list, Subject: text}
				if !namesSecret(text) {
					part.Subject = o.wording(f)
				}
				f.row = []Field{{Node: f.node, Part: part}}
				f.standFor(senseSecret, readSubject(part.Subject)&mPassword)
				return
			}
		}
	}
}
