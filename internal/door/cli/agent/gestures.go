package agent

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
)

// The readers of the verbs for the mouse, keys and the clipboard.

// places holds the numbers of --at, --to-at and --by, which may come one by one.
type places struct{ at, toAt, by []float64 }

// numbersIn reads "10,20", "10 20", "(10, 20)" or {"x": 10, "y": 20}. It returns nil for anything else.
func numbersIn(text string) (numbers []float64) {
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "px", ""), func(r rune) bool { return strings.ContainsRune(` ,;()[]{}":=xy`, r) }) {
		const farthest = 1e7
		n, err := strconv.ParseFloat(word, 64)
		if err != nil || !(math.Abs(n) < farthest) {
			return nil
		}
		numbers = append(numbers, n)
	}
	if y := strings.IndexByte(text, 'y'); len(numbers) == 2 && y >= 0 && y < strings.LastIndexByte(strings.ReplaceAll(text, "px", ""), 'x') {
		slices.Reverse(numbers)
	}
	return numbers
}

// setNumbers returns the setter of a flag that gives a point, or with an axis of 0 or 1 just its x or y.
func setNumbers(of func(*Command) *[]float64, axis int) func(*Command, string) error {
	return func(c *Command, value string) error {
		numbers, held := numbersIn(value), of(c)
		switch {
		case numbers == nil || axis >= 0 && len(numbers) > 1:
			return wants("pixels, such as 40,-15")
		case axis < 0:
			*held = append(*held, numbers...)
		default:
			*held = append(*held, 0, 0)[:2]
			(*held)[axis] = numbers[0]
		}
		return nil
	}
}

func atOf(c *Command) *[]float64   { return &c.places.at }
func toAtOf(c *Command) *[]float64 { return &c.places.toAt }
func byOf(c *Command) *[]float64   { return &c.places.by }

// takePlaces puts the flags' points into the request. In `--by 40 10` the second number is the last word.
func (c *Command) takePlaces(words []string) ([]string, error) {
	for _, place := range []struct {
		numbers []float64
		into    **api.Point
	}{{c.places.by, &c.By}, {c.places.toAt, &c.ToAt}, {c.places.at, &c.At}} {
		if last := len(words) - 1; len(place.numbers) == 1 && last >= 0 && len(numbersIn(words[last])) == 1 {
			place.numbers, words = append(place.numbers, numbersIn(words[last])...), words[:last]
		}
		if len(place.numbers) == 2 {
			*place.into = &api.Point{X: place.numbers[0], Y: place.numbers[1]}
		} else if place.numbers != nil {
			return nil, c.misuse("a place or a distance has two numbers, such as 40,-15")
		}
	}
	c.places = places{}
	return words, nil
}

// readPointed reads an element, or a place in the viewport.
func readPointed(c *Command, words []string) error {
	words, err := c.takePlaces(words)
	if err != nil {
		return err
	}
	// One word such as "1,200" is an element's text.
	if numbers := numbersIn(strings.Join(words, " ")); len(numbers) == 2 && len(words) == 2 && c.At == nil {
		c.At, words = &api.Point{X: numbers[0], Y: numbers[1]}, nil
	}
	if c.At != nil {
		c.described = "" // beside a place, Playwright's element is only a remark
	}
	if err := readTarget(c, words); c.At == nil || c.Target != "" {
		return err
	}
	return nil
}

// readPlace reads the words of a verb of the mouse: a button and a place, or an element.
func readPlace(c *Command, words []string) error {
	if i := slices.IndexFunc(words, func(word string) bool { return is(word, "left right middle") }); i >= 0 {
		c.Button, words = spelling(words[i]), slices.Delete(slices.Clone(words), i, i+1)
	}
	if len(words) == 1 && len(numbersIn(words[0])) == 2 {
		c.places.at, words = numbersIn(words[0]), nil
	}
	if len(words) == 0 && c.places.at == nil && c.Target == "" && (c.Op == api.MouseDown || c.Op == api.MouseUp) {
		return nil
	}
	if c.Op == api.MouseUp {
		return c.misuse("the button comes up where the pointer is; move it first")
	}
	return readPointed(c, words)
}

func readMouse(c *Command, words []string) error {
	switch word, rest := shift(words); {
	case is(word, "wheel scroll"):
		return c.become(findVerb("wheel"), rest)
	case is(word, "drag"):
		return c.become(findVerb("drag"), rest)
	case is(word, "move down up click dblclick"):
		return c.become(findVerb("mouse-"+word), rest)
	}
	return c.misuse("the mouse can move, go down and up, click, drag and turn its wheel")
}

// readWheel reads agent-browser's DY [DX].
func readWheel(c *Command, words []string) error {
	var numbers []float64
	for _, word := range words {
		if read := numbersIn(word); read != nil {
			numbers = append(numbers, read...)
		} else {
			c.Target = strings.TrimSpace(c.Target + " " + word)
		}
	}
	if c.Amount != 0 {
		numbers, c.Amount = append(numbers, float64(c.Amount)), 0
	}
	if len(numbers) == 1 || len(numbers) == 2 {
		c.places.by = []float64{append(numbers, 0)[1], numbers[0]}
	}
	if _, err := c.takePlaces(nil); err != nil || c.By == nil {
		return cmp.Or(err, c.misuse("give the pixels to scroll down, or with a minus up"))
	}
	return nil
}

// readWheelAcrossFirst reads Playwright's DX DY.
func readWheelAcrossFirst(c *Command, words []string) error {
	if len(words) == 2 {
		words = []string{words[1], words[0]}
	}
	return readWheel(c, words)
}

func readDrag(c *Command, words []string) error {
	if i := slices.IndexFunc(words, func(word string) bool { return is(word, "by") }); i >= 0 && len(numbersIn(strings.Join(words[i+1:], " "))) == 2 {
		c.places.by, words = numbersIn(strings.Join(words[i+1:], " ")), words[:i]
	}
	if len(words) == 3 && is(words[1], "to onto into on") {
		words = []string{words[0], words[2]}
	}
	// Places stand in for elements when they are all that is given, or follow an element.
	all := numbersIn(strings.Join(words, " "))
	switch {
	case len(all) == 4 && len(words) > 1:
		c.places.at, c.places.toAt, words = all[:2], all[2:], nil
	case len(all) == 2 && c.places.by != nil && c.Target == "":
		c.places.at, words = all, nil
	case len(words) > 1 && numbersIn(words[0]) == nil && c.Target == "" && len(numbersIn(strings.Join(words[1:], " "))) == 2 && c.places.by == nil:
		c.places.toAt, words = numbersIn(strings.Join(words[1:], " ")), words[:1]
	}
	if c.To != "" && len(numbersIn(c.To)) == 2 {
		c.places.toAt, c.To = numbersIn(c.To), ""
	}
	words, err := c.takePlaces(words)
	if err != nil {
		return err
	}
	if c.At == nil || c.Target == "" && len(words) > 0 && (len(words) > 1 || c.By != nil || c.To != "" || c.ToAt != nil) {
		words = c.takeTarget(words)
	}
	if c.To == "" {
		c.To, words = shift(words)
	}
	c.To = cmp.Or(c.To, c.describedEnd)
	if len(words) > 0 || c.Target == "" && c.At == nil || (c.By != nil) == (c.To != "" || c.ToAt != nil) {
		return c.misuse("name what to drag and one destination; quote text that has spaces")
	}
	return nil
}

func setButton(c *Command, value string) error {
	if !is(value, "left right middle") {
		return wants("left, right or middle")
	}
	if c.Button = spelling(value); c.Button == "left" {
		c.Button = ""
	}
	return nil
}

func addModifiers(c *Command, value string) error {
	c.Modifiers = append(c.Modifiers, strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("+, ", r) })...)
	return nil
}

// isKey reports whether a word reads as a key or a chord, and not as an element's text.
func isKey(word string) bool {
	number, isFunction := strings.CutPrefix(spelling(word), "f")
	_, notNumber := count(number)
	return len([]rune(word)) == 1 || len(word) > 2 && strings.Contains(word[1:], "+") && !strings.Contains(word, " ") || isFunction && notNumber == nil ||
		is(word, "enter return tab escape esc space backspace delete del insert home end page-up page-down up down left right "+
			"arrow-up arrow-down arrow-left arrow-right shift control ctrl alt meta")
}

func readPress(c *Command, words []string) error {
	if last := len(words) - 1; last > 0 && isRef(words[last]) {
		words = append([]string{words[last]}, words[:last]...)
	}
	if len(words) > 1 && (isRef(words[0]) || !isKey(words[0])) || len(words) == 1 && c.hasText {
		words = c.takeTarget(words)
	}
	keys := slices.Concat(c.Values, words)
	if c.Text, c.Values = cmp.Or(c.Text, strings.Join(keys, " ")), nil; c.Text == "" || c.hasText && len(keys) > 0 {
		return c.misuse("name the keys once; join a chord with +")
	}
	return nil
}

func readReplace(c *Command, words []string) error {
	if words = c.takeTarget(words); c.Old == "" {
		c.Old, words = shift(words)
	}
	if c.Target == "" || c.Old == "" || len(words) > 1 {
		return c.misuse("name the field, the old text and the new; quote text that has spaces")
	}
	c.Every, c.All = c.Every || c.All, false
	return c.takeText(words)
}

// readPassage reads an element, and optionally some words of it.
func readPassage(c *Command, words []string) error {
	if len(words) == 2 && !isRole(words[0]) || len(words) > 1 && isRef(words[0]) {
		c.Text, words = strings.Join(words[1:], " "), words[:1]
	}
	text := c.Text
	if len(words) == 0 && c.Target == "" && c.Op == api.Copy {
		return nil
	}
	err := readTarget(c, words)
	if c.Target != text {
		c.Text = text
	}
	return err
}

func readPaste(c *Command, words []string) error {
	c.Target, c.Text = cmp.Or(c.Target, strings.Join(words, " ")), "Control+v"
	return nil
}

func readClipboard(c *Command, words []string) error {
	switch word, rest := shift(words); {
	case is(word, "copy paste"):
		return c.become(findVerb(word), rest)
	case is(word, "write"):
		return c.takeText(rest)
	}
	return fault.New("refused", "the clipboard is not read out, since a page can put a secret there",
		"run `keyusher paste REF`, which takes all but a secret, and read that field")
}
