package executor

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"unicode/utf16"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
)

// plan pairs a form's fields with secrets. It fails, before anything is typed,
// if the form cannot be completed.
func (l *login) plan(ctx context.Context, form *formdetect.Form) ([]entry, error) {
	entries, err := l.planFields(ctx, form)
	if err != nil {
		return nil, err
	}
	codes, err := l.planCode(ctx, form)
	return append(entries, codes...), err
}

func (l *login) planFields(ctx context.Context, form *formdetect.Form) (entries []entry, err error) {
	c, err := l.secrets(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range form.Fields {
		e := entry{field: f.Node}
		extra, isExtra := formdetect.MatchExtra(f.Node, slices.Sorted(maps.Keys(c.Fields)))
		switch {
		case l.passwordSent || f.Role == formdetect.RoleCode:
			continue
		case f.Role == formdetect.RolePassword:
			e.label, e.secret = scrub.Password, c.Password
		case isExtra && (f.Role == formdetect.RoleExtra || f.Role == formdetect.RoleUsername && len(form.Fields) == 1 && l.last == nil):
			e.label, e.secret = scrub.Field, c.Fields[extra]
		case f.Role == formdetect.RoleUsername:
			e.label, e.secret = scrub.Username, c.Username
		case f.Role != formdetect.RoleExtra || !f.Node.Has("required"):
			continue
		}
		fixed := f.Node.Is(dom.Disabled) || f.Node.Has("readonly")
		switch {
		case f.Node.Is(dom.Filled) && e.label != scrub.Password && (e.secret.Empty() || fixed):
		case e.secret.Empty():
			name := dom.NewIndex(&dom.Page{Root: form.Root}).Name(f.Node, dom.MaxName)
			v := l.needsHuman(OtherObstacle, "the form has a field, %s, for which the vault holds nothing", strconv.Quote(name))
			v.Fix = "the owner adds it to the entry; extra fields go by name or label"
			return nil, &earlyVerdict{v}
		case tooLong(f.Node, e.secret):
			return nil, &hindrance{state: "too_long"}
		default:
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func tooLong(field *dom.Node, secret scrub.Secret) bool {
	limit, err := strconv.Atoi(field.Attr("maxlength"))
	return err == nil && limit >= 0 && len(utf16.Encode([]rune(secret.Reveal()))) > limit
}

// planCode spreads a code over its boxes.
func (l *login) planCode(ctx context.Context, form *formdetect.Form) ([]entry, error) {
	var boxes []*dom.Node
	for _, f := range form.Fields {
		if f.Role == formdetect.RoleCode {
			boxes = append(boxes, f.Node)
		}
	}
	if len(boxes) == 0 {
		return nil, nil
	}
	if !l.credential.HasCode && !l.hasSentCode() {
		if form.Kind.SignsIn() && !boxes[0].Has("required") {
			return nil, nil // for accounts that have one
		}
		return nil, &earlyVerdict{l.needsHuman(SentCode, "the form asks for a code, and the vault has none for it")}
	}
	code, err := l.nextCode(ctx)
	if err != nil {
		return nil, err
	}
	digits := code.Reveal()
	if len(digits)%len(boxes) != 0 {
		return nil, &earlyVerdict{l.needsHuman(SentCode, "the form's boxes do not fit the length of the code")}
	}
	entries, each := make([]entry, len(boxes)), len(digits)/len(boxes)
	for i, box := range boxes {
		entries[i] = entry{box, scrub.Code, scrub.NewSecret(digits[i*each : (i+1)*each])}
	}
	return entries, nil
}

func has(entries []entry, label scrub.Label) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.label == label })
}
