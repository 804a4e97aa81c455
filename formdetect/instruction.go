package formdetect

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"

	"keyusher/dom"
)

//go:embed instructions.txt
var instructionWords string

// cue is the set of things that an instruction speaks of. Few forms have one,
// so its vocabulary is apart from that of the meanings, and seldom built.
type cue uint64

// In the order of cueNames, after the twelve ordinals.
const (
	cueLast cue = 1 << (12 + iota)
	cueCharacter
	cueAsking
	cueChoose
	cuePart
	cuePIN
	cueOtherSecret
	cueOr
	cueAnd
	cueFollowed
	cueAppended
	cuePrepended
	cueTogether
	cueComma
	cueLater
	cueOptional
	cueDefaulted
	cuePreference
	cueSetUp
	cueScan
	cueQR

	cueOrdinal = cueLast - 1
)

const cueNames = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth last character asking choose " +
	"part pin other or and followed appended prepended together comma later optional defaulted preference setup scan qr"

func (c cue) has(some cue) bool { return c&some != 0 }

var instructions = sync.OnceValue(func() *dom.Vocabulary {
	return compile(parseVocabulary[cue](instructionWords, cueNames))
})

func cuesIn(text string) cue { return cue(instructions().MatchName(text)) }

// passage is a run of visible text that no block, label or field interrupts.
type passage struct {
	text    string
	heading bool
}

// passages returns those between two places, but for links and buttons.
func (o *outline) passages(after, before int) (found []passage) {
	owner := -1
	for at := after + 1; at < min(before, len(o.spots)); at++ {
		n := o.node(at)
		switch {
		case n.Tag == "head" || n.Tag == "title" || n.Tag == "a" || n.IsButton():
			at = o.end(at) - 1
		case isField(n) || n.Tag == "br":
			owner = -1
		case n.IsText() && n.Visible():
			block := o.blockOf(at)
			if block != owner {
				found, owner = append(found, passage{heading: looksLikeHeading(o.node(block))}), block
			}
			if p := &found[len(found)-1]; len(p.text) < 2*maxText {
				p.text = strings.Join(strings.Fields(p.text+" "+n.Text), " ")
			}
		}
	}
	return found
}

func (o *outline) blockOf(at int) int {
	const maxClimb = 6
	at = o.parent(at)
	for range maxClimb {
		if n := o.node(at); at == 0 || n.Is(dom.Block) || n.Tag == "label" || n.Tag == "td" || n.Tag == "th" {
			break
		}
		at = o.parent(at)
	}
	return at
}

// textsBefore returns the few passages between a field and the one before it, the nearest first.
func (o *outline) textsBefore(f *field) (texts []string) {
	const most = 6
	all := o.passages(max(f.floor, f.at-reach), f.at)
	for i := len(all) - 1; i >= max(len(all)-most, 0); i-- {
		texts = append(texts, all[i].text)
	}
	return texts
}

// wording is what a person reads as a field's name.
func (o *outline) wording(f *field) string {
	if f.text == "" {
		if before := o.textsBefore(f); len(before) > 0 {
			return before[0]
		}
	}
	return f.text
}

// readSubject leaves out numbers: "your password: 2, 5" names no "password 2".
func readSubject(text string) meaning { return read(stem(text)) }

// namesPassword reports whether a text names the account's password, and no lesser or further secret.
func namesPassword(text string) bool {
	if !readSubject(text).has(mPassword) {
		return false
	}
	cues := cuesIn(text)
	return !cues.has(cueOtherSecret) && (!cues.has(cuePIN) || cues.has(cueOr))
}

// Joining says how a field takes a one-time code together with its secret.
type Joining struct {
	CodeFirst bool
	Separator string
	// IfAny says that an account with no code types its secret alone.
	IfAny bool
}

// joiningIn reads a request such as "your password followed by the code". The
// links are the words that may join the two: in prose, "and" alone proves nothing.
func joiningIn(text string, links cue) *Joining {
	const code = mOTP | mCode
	if said := read(text); !said.has(mPassword) || !said.has(code) {
		return nil
	}
	text = strings.NewReplacer("+", " plus ", "＋", " plus ", "&", " and ").Replace(text[:min(len(text), maxText)])
	cues := cuesIn(text)
	joining := &Joining{CodeFirst: cues.has(cuePrepended), IfAny: cues.has(cueOptional)}
	if cues.has(cueComma) {
		joining.Separator = ","
	}
	if cues.has(cueTogether) {
		links |= cueAnd
	}
	switch {
	case cues.has(cueLater):
		return nil
	case cues.has(cueAppended | cuePrepended):
		return joining
	}
	for end, next := range text {
		if withinWord := unicode.In(next, unicode.Ll, unicode.Lu); withinWord || !cuesIn(text[:end]).has(links) {
			continue
		}
		before, after := read(text[:end]), read(text[end:])
		if joining.CodeFirst = !before.has(mPassword); before.has(mPassword) && after.has(code) || before.has(code) && after.has(mPassword) {
			return joining
		}
	}
	return nil
}

// joiningAround reads such a request in the text around a form that has no field for a code.
func (o *outline) joiningAround(c *Candidate) *Joining {
	if len(c.codes) > 0 {
		return nil
	}
	at := c.password.at
	for _, p := range o.passages(max(c.group.floor, at-reach), min(c.group.ceiling, at+reach)) {
		if joining := joiningIn(p.text, cueFollowed); joining != nil && !read(p.text).has(mRecover) {
			return joining
		}
	}
	return nil
}
