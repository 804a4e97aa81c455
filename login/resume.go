package login

import "keyusher/scrub"

// The decisions between two calls.

// MustReopen reports whether a login that is carried on has to leave the present
// page. One that the agent typed into could forward whatever is filled beside its
// text, and once the site may be open, so may its other forms.
func MustReopen(gate Standing) bool { return gate.AgentTyped || gate.AgentChosePage }

// Waiting is a login that has ended with NeedsHuman, or short of success while a person has it.
type Waiting struct {
	// Obstacle is empty in the latter case, where the login goes on only when it is asked to.
	Obstacle Obstacle
	// Stalled says that going on unasked has led back to the same obstacle.
	Stalled bool
}

// StaysOnPage reports whether a waiting login goes on from a page that the agent
// chose, since reopening the job's URL would lose the site's question. It then
// fills nothing but a person's code.
func (s State) StaysOnPage(gate Standing) bool { return gate.AgentChosePage && s.passwordSent }

// MayResume reports whether a waiting login has something to do, or has its
// answer, given the move for the present page. A page that merely says nothing
// is a person halfway through their part.
func MayResume(s State, o Observation, m Move, w Waiting) bool {
	gate := o.Gate
	switch {
	case gate.AgentTyped && (s.StaysOnPage(gate) || !gate.PersonIsDone):
		return false // the login would leave the page, and lose the agent's work
	case m.Verdict.Outcome == LoggedIn:
		return true
	case w.Obstacle == "":
		return gate.PersonIsDone && !s.StaysOnPage(gate)
	case s.StaysOnPage(gate):
		// Such as after a click on "Send me a code".
		return gate.PersonGaveCode && m.Kind == Fill && m.fills(scrub.Code) && !m.Form.Kind.SignsIn()
	case gate.PersonIsDone, m.Verdict.Outcome == Rejected && m.After == atOnce, m.Form != nil && gate.PersonGaveCode:
		return true
	}
	return !w.Stalled && wentOnByItself(s, o, m, w.Obstacle)
}

func wentOnByItself(s State, o Observation, m Move, was Obstacle) bool {
	switch {
	case m.Form != nil && m.Kind != UsePasskey:
		// A form that the vault cannot complete is still the person's.
		return m.Verdict.Obstacle != OtherObstacle && (was != SentCode || newReading(s, o).codeForm != nil)
	case m.Verdict.Outcome == NeedsHuman:
		// The next obstacle, such as a code behind a CAPTCHA, is news for the owner.
		return m.Verdict.Obstacle == SentCode && was != SentCode
	}
	return m.Kind != End && (o.Page.signs.Skip != nil || o.Page.signs.Grant != nil)
}
