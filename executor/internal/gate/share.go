package gate

import (
	"context"
	"strings"
	"unicode"

	"keyusher/executor/internal/chrome"
	"keyusher/formdetect"
	"keyusher/login"
	"keyusher/scrub"
	"keyusher/secret"
)

// How a secret is cut, or joined with a code, for one field.

// share returns what an entry's field gets of a secret.
func (g *Gate) share(ctx context.Context, doc *chrome.Document, whole secret.Value, e login.Entry) (secret.Value, error) {
	text, fits := whole.Reveal(), true
	switch {
	case e.Positions != nil:
		text, fits = chosen(text, e.Positions)
	case e.Widths != nil:
		text, fits = spread(text, e.Widths, e.Part, e.Secret != scrub.Password)
	case e.Affixes != nil:
		text = cutAffix(text, e.Affixes)[e.Part]
	case e.Joining != nil:
		code, _, err := g.codePart(ctx, doc, 0, 1)
		if err != nil {
			return secret.Value{}, err
		}
		text = joined(text, code.Reveal(), *e.Joining)
		g.scrubber.Add(e.Secret, secret.New(text)) // the guard knows a short password only as a whole value
	}
	if !fits {
		return secret.Value{}, &chrome.Hindrance{State: login.Misfit}
	}
	return secret.New(text), nil
}

func joined(text, code string, how formdetect.Joining) string {
	if how.CodeFirst {
		return code + how.Separator + text
	}
	return text + how.Separator + code
}

// cutAffix returns a username without the affix that it has, if any, and that affix's option.
func cutAffix(name string, affixes []formdetect.Affix) [2]string {
	for _, affix := range affixes {
		switch rest := len(name) - len(affix.Text); {
		case rest <= 0:
		case affix.Text[0] == '@' && strings.EqualFold(name[rest:], affix.Text):
			return [2]string{name[:rest], affix.Option}
		case affix.Text[0] != '@' && strings.EqualFold(name[:len(affix.Text)], affix.Text):
			return [2]string{strings.TrimLeft(name[len(affix.Text):], " -"), affix.Option}
		}
	}
	return [2]string{name}
}

// chosen returns the characters at positions that count from 1, or from -1 at the end.
func chosen(text string, positions []int) (picked string, fits bool) {
	characters := []rune(text)
	for _, position := range positions {
		if position < 0 {
			position += len(characters) + 1
		}
		if position < 1 || position > len(characters) {
			return "", false
		}
		picked += string(characters[position-1])
	}
	return picked, true
}

// spread returns one box's share of a text. If the text may be punctuated, it is
// cut at a sign that gives each box a piece, or else loses its signs. It must fill the boxes exactly.
func spread(text string, widths []int, box int, punctuated bool) (piece string, fits bool) {
	if punctuated {
		for _, sign := range `@- /\.` {
			if pieces := strings.Split(text, string(sign)); fit(pieces, widths) {
				return pieces[box], true
			}
		}
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) }), "")
	}
	rest := []rune(text)
	for i, width := range widths {
		if width == 0 || width > len(rest) {
			return "", false
		}
		if i == box {
			piece = string(rest[:width])
		}
		rest = rest[width:]
	}
	return piece, len(rest) == 0
}

func fit(pieces []string, widths []int) bool {
	if len(pieces) != len(widths) {
		return false
	}
	for i, piece := range pieces {
		if piece == "" || widths[i] > 0 && len([]rune(piece)) > widths[i] {
			return false
		}
	}
	return true
}

// standsForBlank reports whether an extra field's value is the owner's word that it stays empty.
func standsForBlank(value secret.Value) bool { return value.Reveal() == "-" }
