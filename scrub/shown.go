package scrub

import "strings"

const (
	leastPassword = 6
	leastNamed    = 8  // of a token whose label says what it is
	leastToken    = 16 // of any other
)

// setting is what the page's structure says about a stretch of its text.
type setting struct {
	label   string // of the field or the column that holds it
	above   string // the top of its column, where that may be no header
	markup  string // ids and classes of the elements around it
	heading string
	link    string // the target of the link that it is in
	alone   bool   // it is all that its element says
}

// showing finds the secrets that a site shows: layer 4.
type showing struct {
	text  string
	seams []int
	// setting is nil for text that is not part of a page.
	setting func(start, end int) setting
	// addresses says that the text is a list of link targets, with no prose.
	addresses bool
	// unrelated says that no line of the text speaks of another.
	unrelated bool
	hits      []hit
}

func shownHit(label Label, start, end int) hit {
	return hit{start: start, end: end, label: label, whole: true, fitted: true}
}

func (s *showing) find() []hit {
	classes, text := &tables().class, s.text
	for at := 0; at < len(text); at++ {
		start := at
		var seen class // after the first byte, since any word may be capitalised
		if classes[text[at]] == 0 {
			continue
		}
		for at++; at < len(text) && classes[text[at]] != 0; at++ {
			seen |= classes[text[at]]
		}
		length := at - start
		if length >= 4 && !s.addresses && (seen&digit != 0 || length == 4) {
			if end := s.grouped(start, at); end > 0 {
				at = end
				continue
			}
		}
		if length >= leastToken && seen&^other != 0 || length >= leastPassword && seen&(digit|upper) != 0 && seen&(lower|upper) != 0 {
			s.word(start, at)
		}
		if last := text[at-1]; (last == ':' || last == '=') && !s.addresses {
			s.assigned(at - 1)
		}
	}
	if !s.addresses {
		s.hits = recoveryCodes(privateKeys(s.hits, text), text)
	}
	return s.hits
}

func (s *showing) add(label Label, start, end int) {
	s.hits = append(s.hits, shownHit(label, start, end))
}

func isTokenByte(c byte) bool {
	return isAlnum(c) || c == '-' || c == '_' || c == '+' || c == '/' || c == '.' || c == '~'
}

// word looks at a stretch between white space.
func (s *showing) word(start, end int) {
	word := s.text[start:end]
	isAddress := s.addresses || strings.Contains(word, "://") || isPath(word) ||
		strings.Contains(word, "?") && strings.Contains(word, "=")
	if isAddress {
		for _, h := range addressSecrets(word, 0) {
			s.add(h.label, start+h.start, start+h.end)
		}
		if s.privateAddress(start, end); !s.addresses && !strings.Contains(word, "://") && generated(strings.ReplaceAll(word, "/", "")) {
			s.password(start, end)
		}
	} else if passwordHash(word) {
		s.add(Token, start, end)
		return
	} else if s.password(start, end) || s.placedPassword(start, end) {
		return
	} else if sign := strings.IndexByte(word, '='); sign > 0 && s.assigned(start+sign) {
		return
	}
	inToken := func(c byte) bool { return isTokenByte(c) && (c != '/' || !isAddress) }
	for at := start; at < end; at++ {
		from, to := at, skip(s.text[:end], at, inToken)
		if at = to; to-from < leastPassword {
			continue
		}
		if padded := skip(s.text[:end], to, func(c byte) bool { return c == '=' }); padded == end || !isAlnum(s.text[padded]) && s.text[padded] != '"' {
			to = padded
		}
		from, to = s.trim(from, to)
		if token := s.text[from:to]; knownFormat(token) || botToken(s.text[start:from], token) || !isAddress && s.isCalled(from, to) {
			s.add(Token, from, to)
		}
	}
}

// isPath tells a path from base64 that happens to start with a slash.
func isPath(word string) bool {
	end := skip(word, 1, isLower)
	return word[0] == '/' && end > 3 && end < len(word) && word[end] == '/'
}

// trim drops a sentence's full stop, and the words of neighbouring elements
// that touch a token, such as a "Copy" button's.
func (s *showing) trim(start, end int) (int, int) {
	end = start + len(strings.TrimRight(s.text[start:end], "."))
	if len(s.seams) == 0 {
		return start, end
	}
	for at := start + 3; at < min(end, start+longestWord); at++ {
		if isSeam(s.seams, at) && wordlike(s.text[start:at]) {
			start = at
			break
		}
	}
	for at := end - 4; at > max(start, end-longestWord); at-- {
		if isSeam(s.seams, at) && wordlike(s.text[at:end]) {
			return start, at
		}
	}
	return start, end
}

// context returns the text on each side of a stretch that may speak of it.
func (s *showing) context(start, end int) (before, after string) {
	const reachBack, reachOn, shortLine = 240, 120, 60
	from := max(0, start-reachBack)
	if line := strings.LastIndexByte(s.text[max(0, from-shortLine):from], '\n'); line >= 0 { // half a line may say something else
		from = max(0, from-shortLine) + line + 1
	}
	before, after = s.text[from:start], s.text[end:min(len(s.text), end+reachOn)]
	if s.unrelated {
		after, _, _ = strings.Cut(after, "\n")
		before = before[strings.LastIndexByte(before, '\n')+1:]
	}
	return before, after
}

// labelled returns what the nearest label says of a stretch of text.
func (s *showing) labelled(start, end int) naming {
	before, _ := s.context(start, end)
	label, explicit := labelBefore(before, len(before))
	said := readLabel(label, explicit)
	// The line above may be a sentence, or another value, that only ends like a label.
	if said.calling == denied && !explicit && start > 0 && s.text[start-1] == '\n' && (isLower(label[0]) || strings.Count(label, " ") > 2) {
		said = naming{}
	}
	if s.setting == nil || explicit && said.calling != uncalled {
		return said
	}
	around := s.setting(start, end)
	if own := readLabel(around.label, true); own.calling != uncalled {
		return own
	}
	if top := readLabel(around.above, false); top.calling == named && said.calling == uncalled {
		return top
	}
	if around.alone && said.calling != denied && said.calling != named {
		if far := labelAbove(before); far.calling == named {
			return far
		}
	}
	return said
}

// isCalled reports whether the page calls a token-like stretch a credential.
// The more the stretch looks like something ordinary, the more it takes.
func (s *showing) isCalled(start, end int) bool {
	token := s.text[start:end]
	if len(token) < leastNamed || isFileName(token) || isDate(token) || end < len(s.text) && s.text[end] == '@' {
		return false
	}
	if s.continues(start) && s.hits[len(s.hits)-1].end-s.hits[len(s.hits)-1].start == len(token) && !wordlike(token) {
		return true
	}
	random := len(token) >= leastToken && (randomLooking(token) || hashShaped(token))
	if !random && !unbroken(token) {
		if t := textureOf(token); t.wordy() || t.switches < 2 && (t.digits < 4 || t.gibberish < 4) {
			return false
		}
	}
	said := s.labelled(start, end)
	if !random {
		return said.calling == named && said.cues&(cueSecret|cuePassword) != 0 && (said.explicit || some(token, isDigit))
	}
	if said.calling == denied {
		return false
	}
	needs := nearby
	if compound := every(token[1:], isLower) && stumbles(token)*5 < len(token); compound || hashShaped(token) {
		needs = announced
	}
	var around setting
	if s.setting != nil {
		around = s.setting(start, end)
	}
	if path, _, _ := strings.Cut(around.link, "?"); needs == announced && strings.Contains(path, token) {
		return false // a commit or a record, linked to its own page
	}
	return said.calling >= announced || s.continues(start) || s.surroundings(start, end, around) >= needs
}

// continues reports whether only white space parts a position from the last
// secret found, as with the lines of a wrapped key.
func (s *showing) continues(start int) bool {
	if len(s.hits) == 0 {
		return false
	}
	last := s.hits[len(s.hits)-1]
	return last.label == Token && last.end == skipBack(s.text, start, isSpace)
}

func (s *showing) surroundings(start, end int, around setting) calling {
	called := readSurroundings(s.context(start, end))
	if inSentence(s.context(start, end)) {
		return announced
	}
	if called != uncalled {
		called = readSurroundings(speakingOf(s.context(start, end)))
	}
	if marked := readLabel(around.markup, true); marked.calling >= announced && marked.cues&(cueSecret|cuePassword) != 0 && around.alone {
		return announced
	}
	heading := readLabel(around.heading, false)
	if heading.calling >= announced && around.alone || heading.calling == named && heading.cues&cueSecret != 0 && s.isListedKey(start, end) {
		return announced
	} else if heading.calling >= nearby {
		return max(called, nearby)
	}
	return called
}

// isListedKey reports whether a value has no more than a name before it on its
// line. A UUID there is more often the key's id.
func (s *showing) isListedKey(start, end int) bool {
	before, _ := s.context(start, end)
	name := before[strings.LastIndexByte(before, '\n')+1:]
	return !isUUID(s.text[start:end]) && strings.Count(name, " ") < labelWords && cueWords().Match(name)&(cueChange|cueOrdinary) == 0
}

// grouped masks a card number, or a key written in groups of four, that starts
// with the given word. It returns the end of what it masked, or 0.
func (s *showing) grouped(start, wordEnd int) int {
	const group, leastGroups, mostGroups = 4, 4, 32
	text := s.text
	if first := skip(text[:wordEnd], start, func(c byte) bool { return !isAlnum(c) }); first < wordEnd && text[first]-'2' < 5 {
		if end := cardAt(text, first); end > 0 && s.mayBeCard(first, end) {
			s.add(Card, first, end)
			return end
		}
	}
	groups, gibberish, end := 0, 0, start
	for at := start; at+group <= len(text) && skip(text[:min(len(text), at+group+1)], at, isAlnum) == at+group; at = end + 1 {
		groups, end = groups+1, at+group
		if end == len(text) || !isSpace(text[end]) || groups == mostGroups {
			break
		}
	}
	if groups < leastGroups {
		return 0
	}
	for at := start; at < end; at += group + 1 {
		if word := text[at : at+group]; !wordlike(word) && !every(word, isDigit) {
			gibberish++
		} else if at == start && isUpper(word[0]) != isUpper(word[1]) && wordlike(word) {
			return 0 // the last word of the label
		}
	}
	if gibberish*2 < groups {
		return 0
	}
	if said := s.labelled(start, end).calling; said == denied || said == uncalled && readSurroundings(s.context(start, end)) == uncalled {
		return 0
	}
	s.add(Token, start, end)
	return end
}

// mayBeCard is false for a number that the page calls an order or the like.
func (s *showing) mayBeCard(start, end int) bool {
	said := s.labelled(start, end)
	return said.calling != denied || said.cues&cueCard != 0
}
