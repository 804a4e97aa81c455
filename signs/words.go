package signs

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"keyusher/dom"
)

var (
	//go:embed words/messages.txt
	messageWords string
	//go:embed words/controls.txt
	controlWords string
	//go:embed words/markup.txt
	markupWords string
)

// idea is a set of the lists in words/messages.txt, which are in this order.
type idea uint64

const (
	password idea = 1 << iota
	user
	account
	email
	login
	code
	otherCode
	captcha
	solve
	wrong
	unknown
	recheck
	failed
	locked
	feature
	address
	expired
	must
	change
	session
	signedOut
	tooMany
	attempts
	remaining
	throttled
	botWall
	sent
	texted
	authenticator
	enter
	push
	link
	demand
	denied
	serverError
	service
	down
	form
	formToken
	required
	rule
	problem
	mishap
	success
	nowIn
	negation
	right
	active
	permitted
	aside
	unreal
	opener
	approval
)

const ideaLists = `password user account email login code otherCode captcha solve wrong unknown recheck failed locked
	feature address expired must change session signedOut tooMany attempts remaining throttled botWall sent texted
	authenticator enter push link demand denied serverError service down form formToken required rule problem
	mishap success nowIn negation right active permitted aside unreal opener approval`

// saying is a set of the lists in words/controls.txt, which are in this order.
type saying uint64

const (
	saysSignOut saying = 1 << iota
	isSignOut
	saysSignIn
	isSignIn
	saysAbout
	saysAccountMenu
	saysSignedInAs
	isGreeting
	saysStranger
	saysChallenge
	saysWaiting
	saysCookies
	saysPromotion
	saysRefuse
	saysAccept
	saysAllow
	isYes
	isNo
	saysClose
	saysLater
	saysJump
	saysInterruption
	saysGrantRequest
	saysOtherRequest
	saysPasskey
	saysSetUp
	saysUseCode
	saysOtherFactor
	saysAnotherWay
	saysOnward
	isStepButton
	saysCancel
)

const sayingLists = `signOut =signOut signIn =signIn about accountMenu signedInAs =greeting stranger challenge waiting
	cookies promotion refuse accept allow =yes =no close later jump interruption grantRequest otherRequest passkey setUp
	useCode otherFactor anotherWay onward =stepButton cancel`

// hint is a set of the lists in words/markup.txt, which are in this order.
type hint uint64

const (
	hintAlert hint = 1 << iota
	hintAlarm
	hintCalm
	hintSpinner
	hintIdle
	hintDialog
	hintBanner
	hintSignOut
	hintReading
	hintAccount
	hintCaptcha
	hintChallenge
	hintPassive
	hintResponse
	hintClose
	hintHandover
	hintStep
	hintSearch
	hintOAuth
	hintMenu
)

const hintLists = `alert alarm calm spinner idle dialog banner signOut reading account captcha challenge passive
	response close handover step search oauth menu`

func (set idea) has(some idea) bool     { return set&some != 0 }
func (set saying) has(some saying) bool { return set&some != 0 }
func (set hint) has(some hint) bool     { return set&some != 0 }

var (
	messageLexicon = sync.OnceValue(func() lexicon { return compile(messageWords, ideaLists) })
	controlLexicon = sync.OnceValue(func() lexicon { return compile(controlWords, sayingLists) })
	markupLexicon  = sync.OnceValue(func() lexicon { return compile(markupWords, hintLists) })
)

// Warm compiles the vocabularies, which the first Read would else wait for.
func Warm() { _, _, _ = messageLexicon(), controlLexicon(), markupLexicon() }

func ideasIn(text string) idea { return idea(messageLexicon().phrases.Match(text)) }

func hintsIn(name string) hint { return hint(markupLexicon().phrases.MatchName(name)) }

// longestWhole bounds, in bytes, a text that may be one of the whole captions.
const longestWhole = 48

func sayingsIn(text string) saying {
	words := controlLexicon()
	found := words.phrases.Match(text)
	if text != "" && len(text) <= longestWhole {
		found |= words.wholes[dom.Fold(text)]
	}
	return saying(found)
}

// lexicon is a compiled word file.
type lexicon struct {
	phrases *dom.Vocabulary
	wholes  map[string]uint64 // by folded text
}

// compile gives each [list] of a word file the bit of its place among names.
func compile(file, names string) lexicon {
	order := strings.Fields(names)
	lists, wholes := make([]string, len(order)), map[string]uint64{}
	at := 0
	for line := range strings.Lines(file) {
		switch {
		case line[0] == '#' || line[0] == '\n':
		case line[0] == '[':
			at = slices.Index(order, strings.Trim(line, "[]\r\n"))
		case order[at][0] == '=':
			for caption := range strings.SplitSeq(line, "|") {
				wholes[dom.Fold(caption)] |= 1 << at
			}
		default:
			lists[at] += line
		}
	}
	delete(wholes, "")
	return lexicon{dom.NewVocabulary(lists...), wholes}
}
