package login

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
	"keyusher/signs"
)

// Prompt is a form inside the site that asks for the password or a code again.
type Prompt struct {
	// Form has only the fields that are to get a secret.
	Form *formdetect.Form
	// Bare says that it asks for the account's own secrets, and for nothing else.
	Bare bool
	// SignsIn says that it is the site's login form, since the session has ended.
	SignsIn bool
	// Lacks is a field that must be filled first, or nil.
	Lacks *dom.Node

	whole *formdetect.Form
}

// Prompts returns those that an agent may mean. It may name a part of one, and
// the secret that it wants in that very field.
func (p *Page) Prompts(named *dom.Node, wanted scrub.Label) (prompts []Prompt) {
	for i := range p.found.Forms {
		form := &p.found.Forms[i]
		if !form.Visible || named != nil && !form.Root.Contains(named) && !named.Contains(form.Root) && named != form.Submit {
			continue
		}
		if asked := askedIn(form, named, wanted); len(asked) > 0 {
			prompts = append(prompts, p.prompt(form, asked))
		}
	}
	hasNamed := func(p Prompt) bool { return p.asks(named) }
	for _, likelier := range []func(Prompt) bool{hasNamed, Prompt.floats, Prompt.begun} {
		if slices.ContainsFunc(prompts, likelier) {
			prompts = slices.DeleteFunc(prompts, func(p Prompt) bool { return !likelier(p) })
		}
	}
	return prompts
}

// askedIn returns a form's fields for the password and the code.
func askedIn(form *formdetect.Form, named *dom.Node, wanted scrub.Label) (asked []formdetect.Field) {
	having := func(test func(formdetect.Field) bool) []formdetect.Field {
		return slices.DeleteFunc(slices.Clone(form.Fields), func(f formdetect.Field) bool { return !test(f) })
	}
	isNamed := func(f formdetect.Field) bool { return f.Node == named }
	password := having(func(f formdetect.Field) bool { return f.Role == formdetect.RolePassword })
	code := having(func(f formdetect.Field) bool { return f.Role == formdetect.RoleCode && !form.Enrols })
	// The detector may take a lone field for a new password's.
	doubtful := having(func(f formdetect.Field) bool {
		return f.Role == formdetect.RoleNewPassword && (isNamed(f) || wanted == "" && !f.Node.Is(dom.Filled) && !marked(f.Node, "new-password"))
	})
	if len(doubtful) == 1 && (len(password) == 0 || isNamed(doubtful[0])) {
		password = doubtful
	}
	if wanted == scrub.Password && !slices.ContainsFunc(password, isNamed) || wanted == scrub.Code && !slices.ContainsFunc(code, isNamed) {
		return nil
	}
	return append(password, code...)
}

func (p *Page) prompt(whole *formdetect.Form, asked []formdetect.Field) Prompt {
	form := *whole
	form.Fields, form.Kind = asked, formdetect.PasswordOnly
	prompt := Prompt{Form: &form, whole: whole}
	username := whole.Field(formdetect.RoleUsername)
	prompt.SignsIn = whole.Kind == formdetect.Login && username != nil && !fixed(username) && p.signs.SignOut == nil && p.signs.Account == nil
	// A doubtful field may store a password for another system, unless its button plainly does something else.
	mayStore := asked[0].Role == formdetect.RoleNewPassword && (signs.TopicsOf(captionOf(whole))&signs.GuardedStep == 0 || marked(asked[0].Node, "new-password"))
	prompt.Bare = !mayStore && !prompt.asksMore()
	switch asked[0].Role {
	case formdetect.RoleCode:
		form.Kind = formdetect.Code
	case formdetect.RoleNewPassword:
		asked[0].Role = formdetect.RolePassword
	}
	for _, f := range whole.Fields {
		if !prompt.asks(f.Node) && f.Node.Has("required") && f.Node.IsTextField() && !fixed(f.Node) && !f.Node.Is(dom.Filled) {
			prompt.Lacks = cmp.Or(prompt.Lacks, f.Node)
		}
	}
	return prompt
}

// Fields returns those that are to get a secret.
func (p Prompt) Fields() (fields []*dom.Node) {
	for _, f := range p.Form.Fields {
		fields = append(fields, f.Node)
	}
	return fields
}

// Wants names the secret that the form is about.
func (p Prompt) Wants() scrub.Label {
	if p.Form.Kind == formdetect.Code {
		return scrub.Code
	}
	return scrub.Password
}

func (p Prompt) asks(n *dom.Node) bool {
	return slices.ContainsFunc(p.Form.Fields, func(f formdetect.Field) bool { return f.Node == n })
}

func (p Prompt) floats() bool { return dialogAround(p.Form.Fields[0].Node) != nil }

// begun reports whether the agent has filled part of the form.
func (p Prompt) begun() bool {
	return slices.ContainsFunc(p.whole.Fields, func(f formdetect.Field) bool {
		return f.Node.Is(dom.Typed) || f.Role == formdetect.RoleNewPassword && f.Node.Is(dom.Filled)
	})
}

// asksMore reports whether anything beside the secret could say where it is to
// go. A script may send any field, so outside a dialog all that the agent typed counts.
func (p Prompt) asksMore() bool {
	field := p.Form.Fields[0].Node
	scope, floats := Scope(field), p.floats()
	for n := range documentOf(field).All() {
		takesText := n.IsTextField() || n.Is(dom.Editable) || n.Tag == "select" || n.InputType() == "file"
		switch {
		case !takesText || p.asks(n):
		case !belongsTo(n, scope):
			if n.Is(dom.Typed) && !floats {
				return true
			}
		case n.Is(dom.Typed):
			return true
		case n.InputType() == "search", p.namesAccount(n):
		case n.Visible() || n.Is(dom.Filled) && n.Tag != "select":
			return true
		}
	}
	return false
}

// namesAccount reports whether a field only repeats who is signed in, as pages do for password managers.
func (p Prompt) namesAccount(n *dom.Node) bool {
	return (fixed(n) || !n.Visible()) && (n == p.whole.Field(formdetect.RoleUsername) || marked(n, "username"))
}

func fixed(n *dom.Node) bool { return n.Is(dom.Disabled) || n.Has("readonly") }

func marked(n *dom.Node, hint string) bool {
	return slices.Contains(strings.Fields(strings.ToLower(n.Attr("autocomplete"))), hint)
}

// Scope returns what a person would take for a field's form: its dialog, or
// else its form element, or else its whole document.
func Scope(field *dom.Node) *dom.Node {
	form, dialog := formAround(field), dialogAround(field)
	if dialog != nil && form != nil && form.Contains(dialog) {
		return form
	}
	return cmp.Or(dialog, form, documentOf(field))
}

func belongsTo(n, scope *dom.Node) bool {
	if scope.Document != nil {
		return formAround(n) == nil
	}
	return scope.Contains(n) || n.Has("form") && n.Attr("form") == scope.Attr("id")
}

func around(n *dom.Node, test func(*dom.Node) bool) *dom.Node {
	for ; n != nil && n.Document == nil; n = n.Parent {
		if test(n) {
			return n
		}
	}
	return nil
}

func formAround(n *dom.Node) *dom.Node {
	return around(n, func(n *dom.Node) bool { return n.Tag == "form" })
}

func dialogAround(n *dom.Node) *dom.Node {
	return around(n, func(n *dom.Node) bool {
		return n.Tag == "dialog" || strings.HasSuffix(n.Attr("role"), "dialog") || n.Is(dom.Overlay)
	})
}

func documentOf(n *dom.Node) *dom.Node {
	for n.Document == nil && n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Fingerprint changes with the address of the fields' form, with where it is
// sent, and with any other field of it. It leaves out text, which may be a clock's.
func Fingerprint(fields ...*dom.Node) (sum [sha256.Size]byte) {
	hash, scope := sha256.New(), Scope(fields[0])
	_, _ = fmt.Fprintf(hash, "%q", fields[0].Owner().URL)
	for n := range documentOf(fields[0]).All() {
		switch {
		case n.Tag != "form" && !n.IsControl() && !n.Is(dom.Editable), !belongsTo(n, scope):
		case slices.Contains(fields, n):
			_, _ = fmt.Fprintf(hash, "\n%d %q", n.Ref, n.Attr("name"))
		case n.Tag == "form" || n.IsButton():
			if to := n.Attr("action") + n.Attr("formaction"); to != "" {
				_, _ = fmt.Fprintf(hash, "\n%q", to)
			}
		case n.InputType() != "hidden": // its value is never read
			_, _ = fmt.Fprintf(hash, "\n%q %q %q %d", n.Attr("name"), n.Value, n.VisibleText(dom.MaxBytes), n.Flags&(dom.Filled|dom.Checked))
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
