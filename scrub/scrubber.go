package scrub

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"keyusher/origin"
)

const (
	// longestLine bounds what Text and URL return.
	longestLine = 4000
	// maxShownBytes bounds the shown secrets that are remembered. Later ones are
	// still masked where they are shown; none is ever forgotten to make room.
	maxShownBytes = 1 << 20
)

// Scrubber holds the secrets of one session, and makes Text and Views that
// show none of them. It is safe for concurrent use.
type Scrubber struct {
	approved func(origin.Origin) bool

	mu         sync.RWMutex
	index      *index
	known      []labelledSecret // the job's secrets and the site's shown ones
	shown      map[uint64]struct{}
	shownBytes int
	serial     int // of the last value learned from a page
	session    sessionStore
	middles    map[int][]uint64         // the pieces that got a label, by their token's serial
	fields     map[int32]*labelledField // by ref
}

type labelledSecret struct {
	label  Label
	value  Secret
	serial int
}

// New returns a Scrubber that knows no secret yet. Approved says which origins
// may hold the password; it is never called with the Scrubber locked.
func New(approved func(origin.Origin) bool) *Scrubber {
	return &Scrubber{
		approved: approved, index: newIndex(), session: newSessionStore(),
		shown: map[uint64]struct{}{}, middles: map[int][]uint64{}, fields: map[int32]*labelledField{},
	}
}

// Format keeps fmt from printing the matchers, which spell out the secrets.
func (*Scrubber) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[scrubber]") }

// Add scrubs a value from now on. An empty one is ignored, and so is a short
// or plain word that comes from a page, not from the job.
func (s *Scrubber) Add(label Label, value Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if label.learned() {
		s.remember(label, value.Reveal())
		return
	}
	same := func(k labelledSecret) bool { return k.label == label && k.value.Reveal() == value.Reveal() }
	if fold(value.Reveal()).text != "" && !slices.ContainsFunc(s.known, same) {
		s.keep(labelledSecret{label, value, 0})
	}
}

func (s *Scrubber) keep(secret labelledSecret) {
	s.known = append(s.known, secret)
	s.index.add(secret)
}

func (x *index) add(secret labelledSecret) {
	if secret.label.learned() {
		x.addToken(secret.label, secret.value.Reveal(), secret.serial)
	} else {
		x.addSecret(secret.label, secret.value.Reveal())
	}
}

func (s *Scrubber) reindex() {
	s.index = newIndex()
	for _, k := range s.known {
		s.index.add(k)
	}
	for _, key := range s.session.order {
		part := s.session.parts[key]
		if _, spared := s.session.spared[key]; !spared {
			s.index.addToken(Session, part.value.Reveal(), part.serial)
		}
	}
}

// remember keeps a secret that a page has shown, to scrub it wherever it turns
// up without the words that gave it away.
func (s *Scrubber) remember(label Label, value string) {
	key := s.session.key(value)
	_, known := s.shown[key]
	if known || len(value) < leastPassword || len(value) > longestPart || s.shownBytes > maxShownBytes || plainWord(value) {
		return
	}
	s.shown[key], s.shownBytes, s.serial = struct{}{}, s.shownBytes+len(value), s.serial+1
	s.keep(labelledSecret{label, NewSecret(strings.Clone(value)), s.serial})
}

// Text scrubs page text that stands apart from a view, such as a title, a
// dialog's message or an error. The result is one line.
func (s *Scrubber) Text(raw string) Text {
	text, _ := s.line(raw, stream{})
	return text
}

// TextFrom is Text for what a known origin wrote. If that is not approved, a
// short password gets no label, and a long one is ErrGuess.
func (s *Scrubber) TextFrom(from origin.Origin, raw string) (Text, error) {
	text, guessed := s.line(raw, stream{untrusted: !s.approved(from)})
	if guessed {
		return Text{}, ErrGuess
	}
	return text, nil
}

// URL scrubs an address, with the credentials in its query, fragment and user part.
func (s *Scrubber) URL(raw string) Text {
	text, _ := s.line(raw, stream{addresses: true})
	return text
}

func (s *Scrubber) line(raw string, line stream) (text Text, guessed bool) {
	var scrubbed string
	line.add(raw, &scrubbed, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	guessed = s.scrubStreams(Label.Tag, &line)
	return Text{clip(scrubbed, longestLine)}, guessed
}

// Sprintf puts our own words around scrubbed text. Each argument is a string to
// the format. The words are not scrubbed: a label in a known sentence would
// give its secret away. So the format must hold nothing from a page or an agent.
func (s *Scrubber) Sprintf(format string, args ...Text) Text {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.s
	}
	return Text{fmt.Sprintf(format, values...)}
}

func (s *Scrubber) finds(data string, wanted func(hit) bool) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.index.find(data, nil), func(h hit) bool { return h.middle == 0 && wanted(h) })
}

// Carries reports whether part of a request holds the password or a long
// fragment of it, in any encoding. A short password counts as a whole value only.
func (s *Scrubber) Carries(data string) bool {
	carries := func(h hit) bool { return h.provesPassword() || h.label == Password && h.delimit || h.stalled }
	return s.finds(data, carries) || s.finds(unpacked(data), carries)
}

// Holds reports whether a file, or one that it packs, holds a secret of the job,
// a session credential or a secret that the site shows. The username does not count.
func (s *Scrubber) Holds(data string) bool {
	holds := func(data string) bool {
		isText := !strings.Contains(data, "\x00") // in other bytes, words and tokens turn up by chance
		return s.finds(data, func(h hit) bool { return !h.label.private() && (isText || !h.word) }) ||
			isText && len((&showing{text: data}).find()) > 0
	}
	return holds(data) || holds(unpacked(data))
}

// Guessed reports whether text from the agent, or from an unapproved origin,
// holds as much of the password as would get a label. A short password is
// exempt, since ordinary words would trip it.
func (s *Scrubber) Guessed(text string) bool {
	return s.finds(text, hit.provesPassword) || s.finds(unpacked(text), hit.provesPassword)
}
