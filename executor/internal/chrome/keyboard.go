package chrome

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"keyusher/fault"
)

// The protocol's modifier bits.
const (
	altKey int64 = 1 << iota
	controlKey
	metaKey
	shiftKey
)

// Chord is one key with its modifiers.
type Chord struct {
	Key       kb.Key
	modifiers int64
}

var errUnknownKey = fault.New("bad_request", "that is not the name of a key",
	"write one character, or a name such as Enter, Tab, Escape, ArrowDown or Control+a; use `type` for text")

func modifierNamed(name string) int64 {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "alt", "option":
		return altKey
	case "control", "ctrl", "controlormeta", "mod", "cmd", "command", "meta":
		return controlKey // an agent that writes Meta+a means the shortcut, on any system
	case "shift":
		return shiftKey
	}
	return 0
}

func ParseChord(text string) (Chord, error) {
	var c Chord
	for {
		end := strings.IndexAny(text, "+-")
		if end <= 0 || end == len(text)-1 || modifierNamed(text[:end]) == 0 {
			break
		}
		c.modifiers |= modifierNamed(text[:end])
		text = text[end+1:]
	}
	if r, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		return Chord{Key: keyFor(r)}.with(c.modifiers), nil
	}
	if modifier := modifierNamed(text); modifier != 0 {
		text = map[int64]string{altKey: "Alt", controlKey: "Control", shiftKey: "Shift"}[modifier]
	}
	name := strings.ToLower(strings.NewReplacer(" ", "", "_", "", "-", "").Replace(text))
	name = cmp.Or(map[string]string{
		"return": "enter", "esc": "escape", "del": "delete", "spacebar": "space", "pgup": "pageup", "pgdn": "pagedown",
		"up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright",
	}[name], name)
	for _, key := range kb.Keys {
		if !key.Shift && name != "" && (strings.EqualFold(key.Key, name) || strings.EqualFold(key.Code, name)) {
			return Chord{*key, c.modifiers}, nil
		}
	}
	return c, errUnknownKey
}

// ParseChords reads one chord, or several with spaces or commas between them.
func ParseChords(text string) (chords []Chord, err error) {
	if c, err := ParseChord(text); err == nil || strings.TrimSpace(text) == "" {
		return []Chord{c}, err
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, ", ", " ")) {
		c, err := ParseChord(word)
		if err != nil {
			return nil, err
		}
		chords = append(chords, c)
	}
	return chords, nil
}

// with adds modifiers, which decide a letter's case.
func (c Chord) with(modifiers int64) Chord {
	c.modifiers |= modifiers
	if r, size := utf8.DecodeRuneInString(c.Key.Key); size == len(c.Key.Key) && c.modifiers&controlKey != 0 {
		c.Key = keyFor(unicode.ToLower(r))
	} else if size == len(c.Key.Key) && c.modifiers&shiftKey != 0 {
		c.Key = keyFor(unicode.ToUpper(r))
	}
	return c
}

// keyFor returns the key that types a character. The table uses letters past
// ASCII for keys such as Alt, so those get a key of their own.
func keyFor(r rune) kb.Key {
	if r == '\n' {
		r = '\r'
	}
	if key, known := kb.Keys[r]; known && r < utf8.RuneSelf {
		return *key
	}
	return kb.Key{Key: string(r), Text: string(r), Print: true}
}

// IsModifier reports whether the key only changes others.
func (c Chord) IsModifier() bool { return modifierNamed(c.Key.Key) != 0 }

// Copies reports whether the chord copies or cuts.
func (c Chord) Copies() bool {
	key := c.Key.Key
	return key == "Copy" || key == "Cut" || c.modifiers&shiftKey != 0 && key == "Delete" ||
		c.modifiers&controlKey != 0 && (key == "c" || key == "x" || key == "Insert")
}

// Pastes reports whether the chord pastes.
func (c Chord) Pastes() bool {
	key := c.Key.Key
	return key == "Paste" || c.modifiers&shiftKey != 0 && key == "Insert" || c.modifiers&controlKey != 0 && key == "v"
}

// Types returns the character that the chord enters, if it enters one.
func (c Chord) Types() string {
	if c.Key.Print && c.modifiers&^shiftKey == 0 {
		return c.Key.Text
	}
	return ""
}

func (c Chord) events() (down, up input.DispatchKeyEventParams) {
	up = input.DispatchKeyEventParams{
		Type: "keyUp", Key: c.Key.Key, Code: c.Key.Code, WindowsVirtualKeyCode: c.Key.Windows, Modifiers: c.modifiers,
	}
	if c.Key.Shift {
		up.Modifiers |= shiftKey
	}
	down = up
	if down.Type, down.Text = "rawKeyDown", c.Types(); down.Text != "" {
		down.Type = "keyDown"
	}
	return down, up
}

// Press sends keys to whatever has the focus.
func Press(ctx context.Context, via *Endpoint, chords ...Chord) error {
	for i, c := range chords {
		down, up := c.events()
		Send(via, input.DispatchKeyEvent, down)
		if i == len(chords)-1 {
			return Dispatched(ctx, Start(via, input.DispatchKeyEvent, up))
		}
		Send(via, input.DispatchKeyEvent, up)
	}
	return nil
}

// PeekClipboard returns what a paste would bring, in each format and as plain
// text first. The focus is in doc, whose page learns nothing.
func PeekClipboard(ctx context.Context, doc *Document) ([]string, error) {
	if listens, err := Run[bool](ctx, doc, "canListen"); err != nil || !listens {
		return nil, cmp.Or(err, error(fault.New("not_usable", "nothing can be pasted into a page that may run no script", "write the text with `fill`")))
	}
	_, err := Run[Nothing](ctx, doc, "treatPastes", Arg("peeked"))
	if err == nil {
		_, err = Call(ctx, doc.Frame.Tab.Via, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "rawKeyDown", Commands: []string{"paste"}})
	}
	texts, heldErr := Run[[]string](ctx, doc, "treatPastes", Arg("held"))
	return texts, cmp.Or(err, heldErr)
}

func PressNamed(ctx context.Context, via *Endpoint, name string) error {
	c, err := ParseChord(name)
	if err != nil {
		return err
	}
	return Press(ctx, via, c)
}

// TypeText presses a key for each character. A tab or other control character
// becomes a space, since it would move the focus or edit.
func TypeText(ctx context.Context, via *Endpoint, text string) error {
	var chords []Chord
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' {
			r = ' '
		}
		chords = append(chords, Chord{Key: keyFor(r)})
	}
	return Press(ctx, via, chords...)
}
