// Package shown holds the rules for secrets that nobody told us of: those that a
// site shows, known by their format or by the words around them, and those that
// it stores in the browser. The rules keep no state.
package shown

import (
	"iter"
	"strings"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// The least lengths of a secret, in bytes.
const (
	LeastPassword = 6
	LeastNamed    = 8  // of a token whose label says what it is
	LeastToken    = 16 // of any other
)

// Setting is what the page's structure says about a stretch of its text.
type Setting struct {
	Label   string // of the field or the column that holds it
	Above   string // the top of its column, where that may be no header
	Markup  string // ids and classes of the elements around it
	Heading string
	Link    string // the target of the link that it is in
	Alone   bool   // it is all that its element says
}

// Source is a text to search, and what is known of it.
type Source struct {
	Text  string
	Seams []int
	// Setting is nil for text that is not part of a page.
	Setting func(start, end int) Setting
	// Menu yields the start and end of each entry of a menu, in order. It may be nil.
	Menu iter.Seq2[int, int]
	// Paired reports whether two positions lie in a name and its value, in a table or a list of terms. It may be nil.
	Paired func(name, value int, hasColon bool) bool
	// Addresses says that the text is a list of link targets, with no prose.
	Addresses bool
	// Unrelated says that no line of the text speaks of another.
	Unrelated bool
}

type finder struct {
	Source
	hits  []match.Hit
	prose string // withoutMenu, once it is needed
}

// Find returns the secrets that a text shows.
func Find(source Source) []match.Hit { return (&finder{Source: source}).find() }

func (s *finder) find() []match.Hit {
	classes, text := &chars.Tables().Class, s.Text
	for at := 0; at < len(text); at++ {
		start := at
		var seen chars.Class // after the first byte, since any word may be capitalised
		if classes[text[at]] == 0 {
			continue
		}
		for at++; at < len(text) && classes[text[at]] != 0; at++ {
			seen |= classes[text[at]]
		}
		length := at - start
		if length >= 4 && !s.Addresses && (seen&chars.Digit != 0 || length == 4) {
			if end := s.grouped(start, at); end > 0 {
				at = end
				continue
			}
		}
		if length >= LeastToken && seen&chars.Base64 != 0 ||
			length >= LeastPassword && seen&(chars.Digit|chars.Upper|chars.Sign) != 0 && seen&(chars.Lower|chars.Upper) != 0 {
			s.word(start, at)
		}
		if last := text[at-1]; (last == ':' || last == '=') && !s.Addresses {
			s.assigned(at - 1)
		}
	}
	s.wifiPasswords()
	if !s.Addresses {
		s.statedPasswords()
		s.secretColumns()
		s.hits = recoveryCodes(privateKeys(s.hits, text), text)
	}
	return s.hits
}

func (s *finder) add(label match.Label, start, end int) {
	s.hits = append(s.hits, match.Exact(label, start, end))
}

func isTokenByte(c byte) bool {
	return chars.IsAlnum(c) || c == '-' || c == '_' || c == '+' || c == '/' || c == '.' || c == '~'
}

// word looks at a stretch between white space.
func (s *finder) word(start, end int) {
	word := s.Text[start:end]
	if s.isReference(start, end) {
		return
	}
	isAddress := s.Addresses || strings.Contains(word, "://") || isPath(word) ||
		strings.Contains(word, "?") && strings.Contains(word, "=")
	inConnection := !s.Addresses && s.connection(start, end)
	switch {
	case isAddress:
		for _, h := range addressSecrets(word, 0) {
			s.add(h.Label, start+h.Start, start+h.End)
		}
		if s.privateAddress(start, end); !s.Addresses && !strings.Contains(word, "://") && generated(strings.ReplaceAll(word, "/", "")) {
			s.password(start, end)
		}
	case passwordHash(word):
		s.add(match.Token, start, end)
		return
	case inConnection:
	case s.password(start, end), s.placedPassword(start, end):
		return
	default:
		if sign := strings.IndexByte(word, '='); sign > 0 && s.assigned(start+sign) {
			return
		}
	}
	s.tokens(start, end, isAddress)
}

// tokens masks the parts of a word that are credentials by their format or by what they are called.
func (s *finder) tokens(start, end int, isAddress bool) {
	inToken := func(c byte) bool { return isTokenByte(c) && (c != '/' || !isAddress) }
	for at := start; at < end; at++ {
		from, to := at, chars.Skip(s.Text[:end], at, inToken)
		if at = to; to-from < LeastPassword {
			continue
		}
		if padded := chars.Skip(s.Text[:end], to, func(c byte) bool { return c == '=' }); padded == end || !chars.IsAlnum(s.Text[padded]) && s.Text[padded] != '"' {
			to = padded
		}
		from, to = s.trim(from, to)
		if token := s.Text[from:to]; knownFormat(token) {
			if strings.HasPrefix(strings.TrimLeft(s.Text[to:end], "="), "_") { // its parts are padded
				at = chars.Skip(s.Text[:end], to, func(c byte) bool { return inToken(c) || c == '=' })
				to = at
			}
			s.add(match.Token, from, to)
		} else if followsAppNumber(s.Text[start:from], token) || !isAddress && s.isCalled(from, to) {
			s.add(match.Token, from, to)
		}
	}
}

// isPath tells a path from base64 that happens to start with a slash.
func isPath(word string) bool {
	end := chars.Skip(word, 1, chars.IsLower)
	return word[0] == '/' && end > 3 && end < len(word) && word[end] == '/'
}

// trim drops a sentence's full stop, and the words of neighbouring elements
// that touch a token, such as a "Copy" button's.
func (s *finder) trim(start, end int) (int, int) {
	end = start + len(strings.TrimRight(s.Text[start:end], "."))
	if len(s.Seams) == 0 {
		return start, end
	}
	for at := start + 3; at < min(end, start+chars.LongestWord); at++ {
		if chars.IsSeam(s.Seams, at) && chars.Wordlike(s.Text[start:at]) {
			start = at
			break
		}
	}
	for at := end - 4; at > max(start, end-chars.LongestWord); at-- {
		if chars.IsSeam(s.Seams, at) && chars.Wordlike(s.Text[at:end]) {
			return start, at
		}
	}
	return start, end
}

// context returns the text on each side of a stretch that may speak of it.
func (s *finder) context(start, end int) (before, after string) {
	const reachBack, reachOn, shortLine = 240, 120, 60
	from := max(0, start-reachBack)
	if line := strings.LastIndexByte(s.Text[max(0, from-shortLine):from], '\n'); line >= 0 { // half a line may say something else
		from = max(0, from-shortLine) + line + 1
	}
	if s.prose == "" {
		s.prose = s.withoutMenu()
	}
	before, after = s.prose[from:start], s.prose[end:min(len(s.Text), end+reachOn)]
	if s.Unrelated {
		after, _, _ = strings.Cut(after, "\n")
		before = before[strings.LastIndexByte(before, '\n')+1:]
	}
	return before, after
}

// labelled returns what the nearest label says of a stretch of text.
func (s *finder) labelled(start, end int) reading {
	before, _ := s.context(start, end)
	label, explicit := labelBefore(before, len(before))
	said := readLabel(label, explicit)
	// The line above may be a sentence, or another value, that only ends like a label.
	if said.firmness == denied && !explicit && start > 0 && s.Text[start-1] == '\n' && (chars.IsLower(label[0]) || strings.Count(label, " ") > 2) {
		said = reading{}
	}
	if s.Setting == nil || explicit && said.firmness != uncalled {
		return said
	}
	around := s.Setting(start, end)
	if own := readLabel(around.Label, true); own.firmness != uncalled {
		return own
	}
	if top := readLabel(around.Above, false); top.firmness == named && said.firmness == uncalled {
		return top
	}
	if around.Alone && said.firmness != denied && said.firmness != named {
		if far := labelAbove(before); far.firmness == named {
			return far
		}
	}
	return said
}

// isCalled reports whether the page calls a token-like stretch a credential.
// The more the stretch looks like something ordinary, the more it takes.
func (s *finder) isCalled(start, end int) bool {
	token := s.Text[start:end]
	if len(token) < LeastNamed || chars.IsFileName(token) || chars.IsDate(token) || end < len(s.Text) && s.Text[end] == '@' {
		return false
	}
	if s.continues(start) && s.hits[len(s.hits)-1].End-s.hits[len(s.hits)-1].Start == len(token) && !chars.Wordlike(token) {
		return true
	}
	random := len(token) >= LeastToken && (chars.RandomLooking(token) || chars.HashShaped(token))
	if !random && !chars.Unbroken(token) {
		if t := chars.TextureOf(token); t.Wordy() || t.Switches < 2 && (t.Digits < 4 || t.Gibberish < 4) {
			return false
		}
	}
	said := s.labelled(start, end)
	if !random {
		return said.firmness == named && said.cues&(cueSecret|cuePassword) != 0 && (said.explicit || chars.Some(token, chars.IsDigit))
	}
	if said.firmness == denied {
		return false
	}
	needs := nearby
	if compound := chars.Every(token[1:], chars.IsLower) && chars.HardSpots(token)*5 < len(token); compound || chars.HashShaped(token) {
		needs = announced
	}
	var around Setting
	if s.Setting != nil {
		around = s.Setting(start, end)
	}
	if path, _, _ := strings.Cut(around.Link, "?"); needs == announced && strings.Contains(path, token) {
		return false // a commit or a record, linked to its own page
	}
	called := said.firmness >= announced || s.continues(start) || s.surroundings(start, end, around) >= needs
	return called && !s.isCacheKey(start, end, said)
}

// continues reports whether only white space parts a position from the last
// secret found, as with the lines of a wrapped key.
func (s *finder) continues(start int) bool {
	if len(s.hits) == 0 {
		return false
	}
	last := s.hits[len(s.hits)-1]
	return last.Label == match.Token && last.End == chars.SkipBack(s.Text, start, chars.IsSpace)
}

func (s *finder) surroundings(start, end int, around Setting) firmness {
	called := readSurroundings(s.context(start, end))
	if before, after := s.context(start, end); inSentence(before, after) || setByCommand(before) || strings.HasSuffix(before, "_session=") {
		return announced
	}
	if called != uncalled {
		called = readSurroundings(speakingOf(s.context(start, end)))
	}
	if marked := readLabel(around.Markup, true); marked.firmness >= announced && marked.cues&(cueSecret|cuePassword) != 0 && around.Alone {
		return announced
	}
	heading := readLabel(around.Heading, false)
	if heading.firmness >= announced && around.Alone || heading.firmness == named && heading.cues&cueSecret != 0 && s.isListedKey(start, end) {
		return announced
	} else if heading.firmness >= nearby {
		return max(called, nearby)
	}
	return called
}

// isListedKey reports whether a value has no more than a name before it on its
// line. A UUID there is more often the key's id.
func (s *finder) isListedKey(start, end int) bool {
	before, _ := s.context(start, end)
	name := before[strings.LastIndexByte(before, '\n')+1:]
	return !chars.IsUUID(s.Text[start:end]) && strings.Count(name, " ") < labelWords && cueWords().Match(name)&(cueChange|cueOrdinary) == 0
}
