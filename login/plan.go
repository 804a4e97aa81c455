package login

import (
	"cmp"
	"slices"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/scrub"
)

const addField = "the owner adds it to the entry; extra fields go by name or label, and the value \"-\" leaves one empty"

// plan accounts for each field of a form that a person would fill.
type plan struct {
	entries []Entry
	// codeBoxes are left for the one-time code.
	codeBoxes []formdetect.Field
	// obstacle is why the form cannot be completed, if it cannot.
	obstacle Verdict
}

func (r *reading) plan(form *formdetect.Form) plan { return r.planFields(form, form.Fields) }

func (r *reading) planFields(form *formdetect.Form, fields []formdetect.Field) (p plan) {
	for _, f := range fields {
		e, inVault := r.entryFor(form, f)
		holdsValue := f.Node.Is(dom.Filled) && !f.Unchosen && (!inVault || f.Node.Is(dom.Disabled) || f.Node.Has("readonly"))
		switch {
		case r.staysBlank(form, f):
		case e.Secret == scrub.Code:
			p.codeBoxes = append(p.codeBoxes, f)
		case holdsValue && e.Secret != scrub.Password && f.Part.Positions == nil, !inVault && !r.needs(f):
		case !inVault:
			return plan{obstacle: needsHuman(OtherObstacle, say(`the form has a field, "%s", for which the vault holds nothing`), nameOf(f)).fixedBy(addField)}
		case f.Joining != nil && !r.hasCode() && !f.Joining.IfAny:
			return plan{obstacle: needsHuman(SentCode, say(`the field "%s" takes a code too, and the vault has none for it`), nameOf(f))}
		default:
			p.entries = append(p.entries, e)
		}
	}
	return p
}

// staysBlank reports whether the owner has said that a field is not for this account.
func (r *reading) staysBlank(form *formdetect.Form, f formdetect.Field) bool {
	besidePassword := f.Role == formdetect.RoleCode && form.Kind.SignsIn()
	if f.Role != formdetect.RoleExtra && !besidePassword {
		return false
	}
	_, named := f.NamedBy(r.vault().Blank)
	return named
}

func nameOf(f formdetect.Field) string { return cmp.Or(f.Caption, formdetect.NameOf(f.Node)) }

func (r *reading) hasCode() bool { return r.Gate.PersonGaveCode || r.vault().Code }

// needs reports whether a field may not stay empty. A person who has seen the form knows better, but for a secret.
func (r *reading) needs(f formdetect.Field) bool {
	if f.Role == formdetect.RoleExtra {
		return f.Needed && (!r.Gate.PersonIsDone || f.Node.Is(dom.Masked))
	}
	return f.Role == formdetect.RoleUsername || f.Role == formdetect.RolePassword
}

// entryFor returns the secret for a field, and whether the vault has it.
func (r *reading) entryFor(form *formdetect.Form, f formdetect.Field) (e Entry, inVault bool) {
	vault := r.vault()
	e = Entry{Field: f.Node, Part: f.Part.Index, Widths: f.Part.Widths, Positions: f.Part.Positions, ByKeys: r.byKeys}
	if f.Joining != nil && r.hasCode() {
		e.Joining = f.Joining
	}
	name, isExtra := f.Match(vault.Fields)
	secret := f.Role == formdetect.RolePassword || f.Role == formdetect.RoleCode
	// A lone first field that is named like one of the vault's, such as a tenant, is no username.
	lone := f.Role == formdetect.RoleUsername && len(form.Fields) == 1 && r.last == nil
	switch {
	case isExtra && (f.Role == formdetect.RoleExtra || secret || lone):
		e.Secret, e.Name, inVault = scrub.Field, name, true
		e.Guarded = secret || f.Node.Is(dom.Masked) || e.Positions != nil
	case f.Role == formdetect.RolePassword:
		e.Secret, inVault = scrub.Password, vault.Password && !f.AsksForOtherSecret()
		e.ByKeys = e.ByKeys || r.Tab.Scripted && sendsCopy(form, f.Node)
	case f.Role == formdetect.RoleUsername || f.Part.Affixes != nil:
		e.Secret, e.Affixes, inVault = scrub.Username, f.Part.Affixes, vault.Username
	case f.Role == formdetect.RoleCode:
		e.Secret = scrub.Code
	}
	return e, inVault
}

// fill is the move that carries out a plan and adds the form's code. If the form
// cannot be completed it is a verdict, so that nothing is typed.
func (r *reading) fill(form *formdetect.Form, p plan) Move {
	m := Move{Kind: Fill, Entries: p.entries}
	switch {
	case p.obstacle.Outcome != "":
		m = p.obstacle.after(atOnce)
	case len(p.codeBoxes) == 0:
	case form.Enrols && !r.Gate.PersonGaveCode:
		m = newAuthenticator().after(atOnce)
	case r.hasCode():
		for i, box := range p.codeBoxes {
			m.Entries = append(m.Entries, Entry{Field: box.Node, Secret: scrub.Code, Part: i, Parts: len(p.codeBoxes)})
		}
	case !form.Kind.SignsIn() || p.codeBoxes[0].Needed: // else it is for accounts that have one
		m = needsHuman(SentCode, say(`the form asks for a code, "%s", and the vault has none for it`), nameOf(p.codeBoxes[0])).
			fixedBy(`the owner adds the TOTP key to the entry, gives a code in the console, or adds the field with the value "-" to leave it empty`).after(atOnce)
	}
	if r.Gate.AgentChosePage && m.Kind == Fill && (!r.Gate.PersonGaveCode || len(m.Entries) > len(p.codeBoxes)) {
		m = needsHuman(OtherObstacle, say("the agent has acted since the site got a secret, so this form is not filled")).
			fixedBy("run `keyusher login --session ID`, which starts from the entry's own address").after(atOnce)
	}
	m.Form = form
	return m
}

func newAuthenticator() Verdict {
	v := needsHuman(OtherObstacle, say("the site wants a new authenticator set up, which the vault's code is not from"))
	v.pastPassword = true
	return v.fixedBy("the owner sets it up, and stores its key in the entry")
}

// repeats reports whether a plan would try a second secret of the vault's again.
func (r *reading) repeats(p plan) bool {
	return slices.ContainsFunc(p.entries, func(e Entry) bool { return e.Guarded && slices.Contains(r.fieldsSent, e.Name) })
}

// onlyExtras reports whether a plan completes its form with the vault's extra fields alone.
func (p plan) onlyExtras() bool {
	return len(p.entries) > 0 && len(p.codeBoxes) == 0 && !slices.ContainsFunc(p.entries, func(e Entry) bool { return e.Secret != scrub.Field })
}
