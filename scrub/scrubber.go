package scrub

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"keyusher/origin"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
	"keyusher/secret"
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
	index      *match.Index
	known      []labelledSecret // the job's secrets and the site's shown ones
	shown      map[uint64]struct{}
	shownBytes int
	serial     int // of the last value learned from a page
	session    sessionStore
	fields     map[int32]*labelledField // by ref

	showsUsername bool
}

type labelledSecret struct {
	label  Label
	value  secret.Value
	serial int
}

// New returns a Scrubber that knows no secret yet. Approved says which origins
// may hold the password; it is never called with the Scrubber locked.
func New(approved func(origin.Origin) bool) *Scrubber {
	return &Scrubber{
		approved: approved, index: match.NewIndex(), session: newSessionStore(),
		shown: map[uint64]struct{}{}, fields: map[int32]*labelledField{},
	}
}

// Format keeps fmt from printing the matchers, which spell out the secrets.
func (*Scrubber) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[scrubber]") }

// Add scrubs a value from now on. An empty one is ignored, and so are an extra
// field of a few characters and a short or plain word that comes from a page.
func (s *Scrubber) Add(label Label, value secret.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if (label.Learned() || label == Kept) && strings.Contains(value.Reveal(), "-----") {
		value = secret.New(strings.TrimSpace(armour().ReplaceAllString(value.Reveal(), ""))) // its words are every key's
	}
	if label.Learned() {
		s.remember(label, value.Reveal())
		return
	}
	if label == Field && utf8.RuneCountInString(value.Reveal()) <= chars.Few {
		return
	}
	same := func(k labelledSecret) bool { return k.label == label && k.value.Reveal() == value.Reveal() }
	if chars.Fold(value.Reveal()).Text == "" || slices.ContainsFunc(s.known, same) {
		return
	}
	serial := 0
	if label == Kept { // it is searched for as a token is
		s.serial++
		serial = s.serial
	}
	s.keep(labelledSecret{label, value, serial})
}

// AddTyped scrubs what a person typed into one field. A few everyday words in a
// field that asks for no secret are left, or they would vanish from every page.
func (s *Scrubber) AddTyped(value secret.Value, inSecretField bool) {
	words := strings.Fields(value.Reveal())
	everyday := len(words) <= chars.Few && !slices.ContainsFunc(words, func(word string) bool { return !chars.Everyday(word) })
	isCode := len(words) > 1 && !slices.ContainsFunc(words, chars.Wordlike) // as in "482 913"
	if len(value.Reveal()) > 1 && (inSecretField || !everyday || isCode) {
		s.Add(Typed, value)
	}
}

// MayAskForSecret judges a field by its type, name and label. With none of them, it may.
func MayAskForSecret(description string) bool {
	return description == "" || shown.AsksForSecret(description)
}

// ShowUsername stops hiding the username, as the owner's grant allows. A Fixture still hides it.
func (s *Scrubber) ShowUsername() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.showsUsername = true
}

func (s *Scrubber) keep(secret labelledSecret) {
	s.known = append(s.known, secret)
	s.index.Add(secret.label, secret.value.Reveal(), secret.serial)
}

func (s *Scrubber) reindex() {
	s.index.Clear()
	for _, k := range s.known {
		s.index.Add(k.label, k.value.Reveal(), k.serial)
	}
	for _, key := range s.session.order {
		part := s.session.parts[key]
		if _, spared := s.session.spared[key]; !spared {
			s.index.Add(Session, part.value.Reveal(), part.serial)
		}
	}
}

// remember keeps a secret that a page has shown, to scrub it wherever it turns
// up without the words that gave it away.
func (s *Scrubber) remember(label Label, value string) {
	key := s.session.key(value)
	_, known := s.shown[key]
	if known || len(value) < shown.LeastPassword || len(value) > longestPart || s.shownBytes > maxShownBytes || chars.PlainWord(value) {
		return
	}
	s.shown[key], s.shownBytes, s.serial = struct{}{}, s.shownBytes+len(value), s.serial+1
	s.keep(labelledSecret{label, secret.New(strings.Clone(value)), s.serial})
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
