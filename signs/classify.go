package signs

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"keyusher/dom"
)

const (
	// maxClassified bounds the bytes that Classify reads.
	maxClassified = 16 << 10
	// maxSentenceWords is more than a report needs, and less than prose takes.
	maxSentenceWords = 40
)

// Classify returns what a text from outside a page reports: a dialog's, or a
// server's reply. Of JSON it reads the strings under keys such as "error" and
// "message", so that `"locked": false` reports nothing.
func Classify(text string) Kind {
	text = strings.TrimSpace(text[:min(len(text), maxClassified)])
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, `[{`) || strings.HasPrefix(text, `["`) {
		return classifyJSON(text)
	}
	return classifyText(text)
}

// Fails reports whether a server's reply to a scripted login says no, in words
// or by a flag.
func Fails(reply string) bool {
	var flags struct{ OK, Success *bool }
	_ = json.Unmarshal([]byte(reply), &flags) // any other shape has no flags
	if flags.OK != nil && !*flags.OK || flags.Success != nil && !*flags.Success {
		return true
	}
	return slices.Contains([]Kind{BadCredentials, LoginFailed, BadCode, Locked, Denied, Lapsed, Required, Error}, Classify(reply))
}

func classifyJSON(text string) Kind {
	kind, key := None, "message" // for a bare list of strings
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.Token()
		if err != nil {
			return kind
		}
		value, isString := token.(string)
		if !isString || value == "" {
			continue
		}
		if strings.HasPrefix(strings.TrimSpace(text[decoder.InputOffset():]), ":") {
			key = strings.ToLower(value)
			continue
		}
		if !strings.Contains(value, " ") { // a constant, such as InvalidCredentials
			value = dom.FoldName(value)
		}
		if isError := strings.HasPrefix(key, "err") || strings.Contains(key, "error"); isError || reportsUnder(key) {
			kind = graver(kind, classifyText(value))
			if isError && !slices.Contains([]string{"0", "ok", "none", "null", "false", "success"}, value) {
				kind = graver(kind, Error)
			}
		}
	}
}

func reportsUnder(key string) bool {
	return slices.ContainsFunc([]string{"message", "msg", "detail", "reason", "description", "title", "code", "status", "result", "type"},
		func(name string) bool { return strings.Contains(key, name) })
}

// gravity orders the kinds for a text that reports several, the weightiest last.
var gravity = [...]Kind{None, Success, Error, Required, SignedOut, Demand, Push, AppCode, SentCode, Denied, LoginFailed,
	ServerError, Lapsed, BadCredentials, BadCode, CaptchaFailed, BotWall, Expired, RateLimited, Locked}

func graver(a, b Kind) Kind {
	if slices.Index(gravity[:], b) > slices.Index(gravity[:], a) {
		return b
	}
	return a
}

// classifyText judges each sentence alone, so that "Wrong password. Forgot it?"
// reports and "Forgot your password? Wrong turn" does not.
func classifyText(text string) Kind {
	kind, refused := None, false
	text = withoutEchoes(text)
	whole := text
	for text != "" {
		var sentence string
		var question bool
		sentence, text, question = cutSentence(text)
		switch {
		case countWords(sentence) > maxSentenceWords:
		case !question:
			own := classifySentence(sentence)
			kind, refused = graver(kind, own), refused || own == BadCredentials || own == LoginFailed
		case ideasIn(sentence).has(botWall):
			kind = graver(kind, BotWall)
		default:
			kind = graver(kind, classifyLead(sentence))
		}
	}
	if kind == None && tellsOfSentLink(whole) {
		return Push
	}
	if kind == RateLimited && refused && onlyPauses(whole) {
		return BadCredentials
	}
	return kind
}

// tellsOfSentLink finds in two sentences what one usually says: "We sent you a message. Open its link."
func tellsOfSentLink(text string) bool {
	if countWords(text) > maxSentenceWords {
		return false
	}
	found := ideasIn(text)
	return found.has(sent) && found.has(link) && !found.has(aside|unreal|opener)
}

// onlyPauses reports whether a refusal that also asks for a wait is about the
// credentials, as "Wrong password. Try again in 5 seconds" is.
func onlyPauses(text string) bool {
	found := ideasIn(text)
	return found.has(wrong) || !found.has(tooMany) && !strings.ContainsFunc(text, unicode.IsDigit)
}

// withoutEchoes drops the addresses and quoted values that a site repeats back,
// whose words and full stops are not the site's own.
func withoutEchoes(text string) string {
	if !strings.ContainsAny(text, "@“«„\"") {
		return text
	}
	return echoes().ReplaceAllString(text, "")
}

var echoes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)+|“[^”]*\d[^”]*”|«[^»]*\d[^»]*»|„[^“]*\d[^“]*“|"[^" ]*\d[^" ]*"`)
})

func cutSentence(text string) (sentence, rest string, question bool) {
	for i, r := range text {
		switch r {
		case '.', '!', '?':
			if i+1 < len(text) && text[i+1] != ' ' { // within a number or an address
				continue
			}
		case '。', '！', '？', '؟', '।', '\n':
		default:
			continue
		}
		return text[:i], text[i+utf8.RuneLen(r):], r == '?' || r == '？' || r == '؟'
	}
	return text, "", false
}

func classifySentence(sentence string) Kind {
	found := ideasIn(sentence)
	switch {
	case found == 0 || found.has(aside):
		return None
	case found.has(opener) && opensGenerally(sentence):
		return None
	case found.has(unreal):
		return classifyLead(sentence)
	case found.has(attempts) && found.has(failed|wrong) && !found.has(tooMany|locked|remaining|throttled) &&
		strings.ContainsFunc(sentence, unicode.IsDigit):
		return None // a tally of earlier attempts
	}
	return judge(found)
}

// classifyLead judges the first clause of a sentence whose rest is unreal, as
// in "Wrong password, two more and you will be locked out".
func classifyLead(sentence string) Kind {
	if end := strings.IndexAny(sentence, ",;:(–—，、"); end > 0 && !opensGenerally(sentence) {
		return classifySentence(sentence[:end])
	}
	return None
}

func opensGenerally(sentence string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(sentence), " ")
	return ideasIn(first).has(opener)
}

// judge turns the ideas of one sentence into a kind. Earlier cases win.
func judge(s idea) Kind {
	s = resolve(s)
	if kind := cmp.Or(judgeBarrier(s), judgeFault(s)); kind != None {
		return kind
	}
	if s.has(rule) && s.has(password|user|required|wrong) {
		return Required
	}
	if kind := judgeRefusal(s); kind != None {
		return kind
	}
	switch {
	case s.has(code) && !s.has(authenticator) && (s.has(sent|texted) || s.has(email) && s.has(enter|recheck)):
		return SentCode
	case s.has(push) && !s.has(code|problem), s.has(link) && s.has(sent):
		return Push
	case s.has(authenticator) && s.has(code|enter):
		return AppCode
	case s.has(demand) && !s.has(code|locked|success), s.has(tooMany) && s.has(session):
		return Demand
	case s.has(denied):
		return Denied
	case s.has(required) && !s.has(code|feature):
		return Required
	case s.has(email|user) && s.has(wrong|recheck):
		return Required
	case s.has(problem | failed | wrong):
		return Error
	case s.has(negation | password | code | change | feature | sent | enter):
		return None
	case s.has(nowIn), s.has(success) && s.has(login):
		return Success
	}
	return None
}

// resolve works out what ideas mean together, as "not" and "active" do.
func resolve(s idea) idea {
	if s.has(otherCode) {
		s &^= code
	}
	if s.has(mishap) {
		s = s&^wrong | problem
	}
	switch negated := s.has(negation); {
	case negated && s.has(right):
		s |= wrong
	case negated && s.has(active):
		s |= locked
	case negated && s.has(permitted):
		s |= denied
	case s.has(right) && s.has(enter):
		s |= recheck
	}
	return s
}

// judgeBarrier finds what stops a login whatever the credentials are.
func judgeBarrier(s idea) Kind {
	// "Wrong password or locked account" hides which; the first is far likelier.
	hedged := s.has(wrong) && s.has(password) && !s.has(tooMany|attempts)
	switch {
	case s.has(botWall):
		return BotWall
	case s.has(captcha) && s.has(wrong|failed|required|expired|solve|problem):
		return CaptchaFailed
	case s.has(locked) && s.has(address):
		return RateLimited
	case s.has(locked) && s.has(account|user) && !s.has(feature) && !hedged:
		return Locked
	case s.has(throttled) && !hedged, s.has(tooMany) && s.has(attempts|login|failed|wrong):
		return RateLimited
	}
	return None
}

// judgeFault finds what a site says of its own trouble.
func judgeFault(s idea) Kind {
	const trouble = failed | problem | expired
	switch {
	case s.has(serverError):
		return ServerError
	case s.has(formToken) && s.has(trouble|wrong|unknown|required|locked|negation|must):
		return Lapsed
	case s.has(service) && s.has(down|problem) && !s.has(wrong|unknown|denied|feature):
		return ServerError
	case s.has(password|user|account|code) && s.has(wrong|unknown|expired), s.has(link | denied):
		return None
	case s.has(service) && s.has(trouble) && !s.has(login|feature), s.has(down) && s.has(failed|problem|login) && !s.has(nowIn|success|expired):
		return ServerError
	case s.has(session|form|login|attempts) && s.has(expired), s.has(session) && s.has(wrong|unknown) && !s.has(login):
		return Lapsed
	}
	return None
}

// judgeRefusal finds what a site says of the credentials or the session.
func judgeRefusal(s idea) Kind {
	switch {
	case s.has(session) && s.has(expired) && !s.has(password|code):
		return Lapsed
	case s.has(code) && s.has(wrong|expired|unknown) && (!s.has(user) || !s.has(password)):
		return BadCode
	case s.has(password) && !s.has(link|wrong) && (s.has(expired) || s.has(must) && s.has(change)):
		return Expired
	case s.has(account) && s.has(expired) && !s.has(link):
		return Locked
	case s.has(password|user|account|login) && s.has(wrong) && !s.has(otherCode|link):
		return BadCredentials
	case s.has(password|user|account|email) && s.has(unknown) && !s.has(otherCode):
		return BadCredentials
	case s.has(password) && s.has(recheck) && !s.has(link|sent) && (!s.has(push) || s.has(email) && !s.has(change)):
		return BadCredentials
	case s.has(code) && s.has(failed) && !s.has(sent):
		return BadCode
	case s.has(login) && s.has(failed) && !s.has(feature|otherCode|required|denied):
		if s.has(password | user) {
			return BadCredentials
		}
		return LoginFailed
	case s.has(signedOut):
		return SignedOut
	}
	return None
}

// countWords counts runs of anything but white space. Chinese and Japanese have
// no spaces, so two of their characters count as a word.
func countWords(text string) int {
	halves, inWord := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c <= ' ':
			inWord = false
		case c >= 0xe3 && c <= 0xe9: // the first of three bytes, U+3000 to U+9FFF
			halves++
			inWord = false
			i += 2
		case !inWord:
			halves += 2
			inWord = true
		}
	}
	return (halves + 1) / 2
}
