package executor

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

// chord is one key with its modifiers.
type chord struct {
	key       kb.Key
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

func parseChord(text string) (chord, error) {
	var c chord
	for {
		end := strings.IndexAny(text, "+-")
		if end <= 0 || end == len(text)-1 || modifierNamed(text[:end]) == 0 {
			break
		}
		c.modifiers |= modifierNamed(text[:end])
		text = text[end+1:]
	}
	if r, size := utf8.DecodeRuneInString(text); size > 0 && size == len(text) {
		if c.modifiers&controlKey != 0 {
			r = unicode.ToLower(r)
		} else if c.modifiers&shiftKey != 0 {
			r = unicode.ToUpper(r)
		}
		return chord{keyFor(r), c.modifiers}, nil
	}
	name := strings.ToLower(strings.NewReplacer(" ", "", "_", "", "-", "").Replace(text))
	name = cmp.Or(map[string]string{
		"return": "enter", "esc": "escape", "del": "delete", "spacebar": "space", "pgup": "pageup", "pgdn": "pagedown",
		"up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright",
	}[name], name)
	for _, key := range kb.Keys {
		if !key.Shift && name != "" && (strings.EqualFold(key.Key, name) || strings.EqualFold(key.Code, name)) {
			return chord{*key, c.modifiers}, nil
		}
	}
	return c, errUnknownKey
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

func (c chord) usesClipboard() bool {
	switch key := strings.ToLower(c.key.Key); key {
	case "c", "x", "v":
		return c.modifiers&controlKey != 0
	case "insert":
		return c.modifiers != 0
	case "delete":
		return c.modifiers&shiftKey != 0
	default:
		return key == "copy" || key == "cut" || key == "paste"
	}
}

// edits reports whether the chord could change a field's text.
func (c chord) edits() bool {
	return c.key.Key != "Enter" && c.key.Key != "Tab" && c.key.Key != "Escape"
}

// press sends keys to whatever has the focus.
func press(ctx context.Context, via *endpoint, chords ...chord) error {
	for i, c := range chords {
		event := input.DispatchKeyEventParams{
			Type: "rawKeyDown", Key: c.key.Key, Code: c.key.Code, WindowsVirtualKeyCode: c.key.Windows, Modifiers: c.modifiers,
		}
		if c.key.Shift {
			event.Modifiers |= shiftKey
		}
		down := event
		if c.key.Print && c.modifiers&^shiftKey == 0 {
			down.Type, down.Text = "keyDown", c.key.Text
		}
		send(via, input.DispatchKeyEvent, down)
		event.Type = "keyUp"
		if i == len(chords)-1 {
			return dispatched(ctx, start(via, input.DispatchKeyEvent, event))
		}
		send(via, input.DispatchKeyEvent, event)
	}
	return nil
}

func pressNamed(ctx context.Context, via *endpoint, name string) error {
	c, err := parseChord(name)
	if err != nil {
		return err
	}
	return press(ctx, via, c)
}

// typeText presses a key for each character. A tab or other control character
// becomes a space, since it would move the focus or edit.
func typeText(ctx context.Context, via *endpoint, text string) error {
	var chords []chord
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsControl(r) && r != '\n' {
			r = ' '
		}
		chords = append(chords, chord{key: keyFor(r)})
	}
	return press(ctx, via, chords...)
}
