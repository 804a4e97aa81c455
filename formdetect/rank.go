package formdetect

import (
	"cmp"
	"math"
	"slices"

	"keyusher/dom"
)

// Rank weighs the candidates, and returns the forms among them, best first.
func (w Weights) Rank(candidates []Candidate) []Form {
	type ranked struct {
		Form
		rank float64
	}
	var found []ranked
	for i := range candidates {
		c := &candidates[i]
		score := w.Score(c)
		if kind := c.kind(score); kind != "" {
			found = append(found, ranked{w.form(c, kind, score), c.rank(kind, score)})
		}
	}
	slices.SortStableFunc(found, func(a, b ranked) int { return cmp.Compare(b.rank, a.rank) })
	var forms []Form
	for _, f := range found {
		forms = append(forms, f.Form)
	}
	return forms
}

// SignIn returns the form that the candidate is if it signs in.
func (c *Candidate) SignIn() Form {
	kind := c.kind(math.Inf(1))
	return Form{Kind: kind, Fields: c.roles(kind)}
}

// kind names the form, or returns "" for one that has nothing to do with an account.
func (c *Candidate) kind(score float64) Kind {
	if c.Shape == loneCode {
		return Code
	}
	if score > 0 {
		return [shapes]Kind{Login, PasswordOnly, FirstStep}[c.Shape]
	}
	said := c.button() | c.heading | c.markup | c.action
	switch {
	case c.Shape == LoneUsername && (said | c.intro).has(mRecover):
		return Reset
	case c.Shape == LoneUsername && said.only(mSignUp, mSubscribe) && !(c.intro | c.prose).has(mSubscribe):
		return SignUp
	case c.Shape == LoneUsername:
		return ""
	case c.secretWords().has(mCurrent | mService):
		return Change
	case said.has(mRecover):
		return Reset
	case c.button().has(mSignUp):
		return SignUp
	case said.has(mChange|mSave|mSettings|mService) || c.page.signedIn || c.Shape == LonePassword && !said.has(mSignUp):
		return Change
	}
	return SignUp
}

// rank orders a page's forms. On a live page what is on show comes first; a
// saved page has lost its style sheets, so there it only tips the balance.
func (c *Candidate) rank(kind Kind, score float64) (rank float64) {
	const tier = 1000
	switch {
	case kind.SignsIn():
		rank = 2*tier + score + [shapes]float64{8, 2, 0}[c.Shape]
	case kind == Code:
		rank = tier
	}
	if c.visible {
		rank += 2
	}
	if c.visible && c.live {
		rank += 3 * tier
		for n := c.rootNode; n != nil; n = n.Parent {
			if n.Is(dom.Overlay) {
				return rank + 6 // a dialog covers the forms behind it
			}
		}
	}
	return rank
}

func (w Weights) form(c *Candidate, kind Kind, score float64) Form {
	form := Form{Kind: kind, Fields: c.roles(kind), Root: c.rootNode, Visible: c.visible, FixedName: c.fixedName, Enrols: c.outline.enrols(c)}
	if kind.SignsIn() || kind == Code {
		form.Submit = signInButton(c.buttons)
	} else if submit := c.submit(); submit != nil {
		form.Submit = submit.node
	}
	for _, i := range c.Signals {
		form.Reasons = append(form.Reasons, Reason{w[i].Signal, w[i].ByShape[c.Shape]})
	}
	if kind == Code {
		form.Reasons = []Reason{codeReason(c)}
		score = form.Reasons[0].Weight
	}
	slices.SortStableFunc(form.Reasons, func(a, b Reason) int { return cmp.Compare(math.Abs(b.Weight), math.Abs(a.Weight)) })
	form.Confidence = 1 / (1 + math.Exp(-math.Abs(score)))
	return form
}

func codeReason(c *Candidate) Reason {
	switch {
	case len(c.codes) > 1:
		return Reason{"row-of-code-boxes", 3}
	case asksForCode(c.codes[0]):
		return Reason{"field-asks-for-code", 3}
	}
	return Reason{"setting-asks-for-code", 1.5}
}
