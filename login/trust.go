package login

import "keyusher/signs"

// trustDevice has the site trust the device, where the job keeps the cookie that says so.
func trustDevice(r *reading) (Move, bool) {
	if !r.Gate.Remembers || r.Gate.AgentChosePage {
		return Move{}, false
	}
	toFill := r.codeForm != nil && !r.codeSent && !r.codeFormIsInside() || r.form != nil && !r.passwordSent
	_, awaitsApproval := r.says(signs.Push)
	offered := r.last != nil && r.signs.Skip != nil
	if !toFill && !offered && !awaitsApproval {
		return Move{}, false
	}
	if toFill || awaitsApproval {
		return r.clickOnce(signs.TrustBox(r.Page.Page), atOnce)
	}
	return r.clickOnce(signs.TrustButton(r.Page.Page), atOnce)
}
