package login

// The signs of a session that several rules ask for.

// showsSignOut reports whether the page has a way to sign out that means it.
// One-page applications keep theirs, hidden, on the login page too.
func (r *reading) showsSignOut() bool {
	now := r.signs.SignOut
	if now == nil || !r.Gate.Trusted.Has(now.Owner().Origin) && now.Owner() != r.Root.Document {
		return false
	}
	if r.last == nil || !r.last.hadSignOut || r.codeSent && r.last.shownSignOut && r.codeForm == nil {
		return now.Visible() || r.last != nil && !r.offersSignIn()
	}
	return now.Visible() && (!r.last.shownSignOut || r.form == nil && !r.offersSignIn())
}

// signOutIsNew reports whether a way to sign out is on show that the form's page lacked.
func (r *reading) signOutIsNew() bool { return r.signs.SignOut.Visible() && !r.last.shownSignOut }

// admitted reports whether the site, whatever its page says, treats the browser
// as having a session.
func (r *reading) admitted() bool {
	if r.httpAuth {
		return !r.failing()
	}
	credential := r.gotCredential()
	if r.showsSignOut() && (credential || r.answeredInPlace()) {
		return true
	}
	view := r.strangersView()
	return view == closedToStrangers || credential && view != openToStrangers && !r.Reply.Posted
}

// siteConfirms reports whether the site has served the browser what it refuses to strangers.
func (r *reading) siteConfirms() bool {
	return r.Reply.BearerAccepted || r.strangersView() == closedToStrangers
}

// answeredInPlace reports whether a script sent the form, and got a reply that
// is no error, in the document that is still there.
func (r *reading) answeredInPlace() bool {
	question := r.Reply.Question
	return r.Reply.FormOnTop && (question.ByScript && question.Status/100 == 2 || r.Reply.Socket)
}

// answerUndrawn reports whether the page was read before the form's script has
// had time to show the reply to the login.
func (r *reading) answerUndrawn() bool {
	question := r.Reply.Question
	return question.ByScript && r.Reply.FormOnTop && question.Status != 0 && question.SinceAnswer < soon
}

// atProvider reports whether the page belongs to a sign-in provider that has
// yet to send the browser back.
func (r *reading) atProvider() bool {
	return r.origin() != r.Gate.home() && (r.Gate.Providers.Has(r.origin()) || r.Tab.Popup)
}
