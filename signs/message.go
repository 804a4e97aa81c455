package signs

import (
	"strings"
	"unicode"
)

const (
	maxMessageWords = 80
	// maxPlainWords is the length from which a refusal in plain type is help text.
	maxPlainWords   = 30
	maxMessageBytes = 1000
	maxMessages     = 32
	// maxAlertWords is the size past which an "alert" is a region of the page.
	maxAlertWords = 120
)

func (r *reader) messages(s Signs) (messages, notices []Message) {
	// On a signed-in page a title names content, such as a ticket about logins.
	if title := r.title(); r.words <= focusedPage && s.SignOut == nil && len(title) <= maxMessageBytes {
		if kind := classifyText(title); kind != None && kind != Required && (kind != Error || r.words <= tinyPage) {
			messages = append(messages, Message{Node: r.page.Root, Text: title, Kind: kind, Prominent: true, Beside: r.content != nil})
		}
	}
	for i := range r.passages {
		p := &r.passages[i]
		switch message := r.message(p, s); {
		case message.Kind != None:
			if messages = append(messages, message); len(messages) == maxMessages {
				return messages, notices
			}
		case message.Text != "" && p.announced() && p.style&inLabel == 0 && len(notices) < maxMessages:
			notices = append(notices, message)
		}
	}
	return messages, notices
}

// announced reports whether the text is in an alert, and not in a region that
// happens to be named like one.
func (p *passage) announced() bool {
	return p.alert != nil && p.alert.words <= maxAlertWords && (!p.alert.fields || p.style&inLabel == 0 && p.alert.words <= reach/2)
}

func (r *reader) message(p *passage, s Signs) Message {
	alone := r.words <= tinyPage && len(r.fields) == 0 && s.SignOut == nil && s.Account == nil
	announced, red := p.announced(), p.style&inRed != 0
	switch {
	case p.own == 0 || p.words > maxMessageWords || p.style&inRecord != 0:
		return Message{}
	case p.style&inLiteral != 0 && !announced && (!alone || len(r.controls) > 0):
		return Message{}
	case !announced && r.words > focusedPage && !near(r.secrets, p.at) && (!red || !near(r.fields, p.at)):
		return Message{}
	case !announced && !red && p.style&inItem != 0 && !near(r.secrets, p.at):
		return Message{}
	}
	text := r.textOf(p)
	if len(text) > maxMessageBytes {
		return Message{}
	}
	alarm := p.style&inLabel == 0 && (red || announced && p.alert.alarm && !p.alert.fields)
	kind := Classify(text)
	subject := r.isSubject(p, kind)
	if alarm {
		kind = r.alarmed(kind, text, p, s)
	} else if !subject && !r.believable(kind, p, announced, alone, s) {
		kind = None
	}
	if kind == BadCode && s.Captcha != nil && r.password {
		kind = CaptchaFailed // many languages have one word for both
	}
	return Message{
		Node: p.holder, Text: text, Kind: kind, Subject: subject,
		Prominent: announced || red || alone || p.style&inHeading != 0,
		Beside:    r.content != nil && (announced || red || p.at > r.content.at && kind != Push && kind != SentCode),
	}
}

// alarmed judges text that is shown as an error, whose words may be unknown.
func (r *reader) alarmed(kind Kind, text string, p *passage, s Signs) Kind {
	if kind == Required && strings.HasPrefix(text, "*") { // the key to a form's asterisks
		return None
	}
	if kind != None {
		return kind
	}
	found := ideasIn(text)
	switch {
	case found.has(aside|unreal|success) || found.has(attempts) && strings.ContainsFunc(text, unicode.IsDigit):
		return None
	// Asking for both at once is how some sites say that they were wrong.
	case found.has(enter) && found.has(password|user|email|code) && (!found.has(password) || !found.has(user|email)):
		return Required
	case p.own < 2 && len(text) < 20 || !strings.ContainsFunc(text, unicode.IsLetter):
		return None // an asterisk, a count or a badge
	case s.SignOut != nil && !near(r.secrets, p.at):
		return None // an application's own warning, such as a failed build
	case p.alert != nil && p.alert.alarm && p.alert.words <= reach, near(r.fields, p.at) && p.style&inHeading == 0:
		return Error
	}
	return None // red is also a brand's colour
}

// believable reports whether text that is not shown as an error still means
// what its words say, and is not ordinary content that mentions them.
func (r *reader) believable(kind Kind, p *passage, announced, alone bool, s Signs) bool {
	signedIn := s.SignOut != nil || s.Account != nil
	if !announced && p.words > maxPlainWords && (kind == BadCredentials || kind == LoginFailed || kind == Locked || kind == Expired) && !alone {
		return false
	}
	switch kind {
	case Required:
		return announced && p.style&inLabel == 0
	case Error:
		return announced || alone || (!signedIn || len(r.controls) <= 4) && p.style&inHeading != 0 && r.words <= tinyPage
	case Demand:
		return p.style&inLabel == 0 && r.words <= tinyPage && r.visibleControls() <= 6
	case BadCredentials, LoginFailed, BadCode, CaptchaFailed:
		// A page's template may hide a way to sign out from everyone.
		onlyTemplate := s.Account == nil && s.SignOut != nil && !s.SignOut.Visible() && !s.Content && r.words <= tinyPage
		return announced || !signedIn || onlyTemplate || near(r.secrets, p.at)
	case SentCode, AppCode:
		return !signedIn || near(r.fields, p.at) || r.words <= tinyPage && p.style&inHeading != 0
	case Push:
		// A half-finished login offers to sign out too, but little else.
		return !signedIn || r.words <= tinyPage && len(r.controls) <= 4
	case BotWall:
		return !r.password || announced // beside a form, it is a CAPTCHA's label
	}
	return announced || !signedIn || near(r.secrets, p.at) || r.words <= tinyPage && len(r.controls) <= 4
}
