package scrub

import (
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
	"keyusher/scrub/internal/shown"
)

func (s *Scrubber) finds(data string, wanted func(match.Hit) bool) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.Has(data, wanted)
}

func (s *Scrubber) findsInFile(file io.ReaderAt, size int64, wanted func(match.Hit) bool) (bool, error) {
	return match.SearchFile(file, size, func(text iter.Seq[match.Window]) bool {
		for w := range text {
			if s.finds(w.Text, func(h match.Hit) bool { return w.Owns(h) && wanted(h) }) {
				return true
			}
		}
		return false
	})
}

// MentionsUsername reports whether a text has the username, even where it would get no label.
func (s *Scrubber) MentionsUsername(text string) bool {
	return s.finds(text, func(h match.Hit) bool { return h.Label == Username })
}

// Carries reports whether part of a request holds the password, a kept secret that
// was filled, or a long fragment, in any encoding. A short password counts as a whole value only.
func (s *Scrubber) Carries(data string) bool {
	carries := func(h match.Hit) bool {
		return (h.Label == Password || h.Label == Kept && !h.Inner()) && (!h.Word || h.Delimited) || h.Stalled
	}
	found, _ := s.findsInFile(strings.NewReader(data), int64(len(data)), carries) // a string cannot fail
	return found
}

// Knows is Holds for code, in which much looks like a key: it finds only the
// secrets of the job and those that pages have shown.
func (s *Scrubber) Knows(data string) bool {
	known := func(h match.Hit) bool { return !h.Label.Private() }
	found, _ := s.findsInFile(strings.NewReader(data), int64(len(data)), known) // a string cannot fail
	return found
}

// Guessed reports whether text from the agent, or from an unapproved origin,
// holds as much of the password as would get a label. A short password is
// exempt, since ordinary words would trip it.
func (s *Scrubber) Guessed(text string) bool {
	found, _ := s.GuessedFile(strings.NewReader(text), int64(len(text))) // a string cannot fail
	return found
}

// GuessedFile is Guessed for a file, which it reads in a few megabytes of memory.
func (s *Scrubber) GuessedFile(file io.ReaderAt, size int64) (bool, error) {
	return s.findsInFile(file, size, match.Hit.ProvesPassword)
}

// HoldsFile reports whether a file, or one that it packs, holds a secret of the
// job, a session credential or a secret that the site shows. The username does
// not count. It takes a few megabytes of memory, whatever the size.
func (s *Scrubber) HoldsFile(file io.ReaderAt, size int64) (bool, error) {
	return match.SearchFile(file, size, func(text iter.Seq[match.Window]) bool {
		// In bytes that are no text, words and tokens turn up by chance.
		isText, holdsIfText := true, false
		for w := range text {
			sure := s.finds(w.Text, func(h match.Hit) bool {
				counts := w.Owns(h) && !h.Label.Private()
				holdsIfText = holdsIfText || counts
				return counts && !h.Word
			})
			if sure {
				return true
			}
			isText = isText && !strings.Contains(w.Text, "\x00")
			holdsIfText = holdsIfText || isText && slices.ContainsFunc(shown.Find(shown.Source{Text: w.Text}), w.Owns)
		}
		return isText && holdsIfText
	})
}

// dataParts finds a tag, an address, or as its group a run that could be a key.
var dataParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]*>|\w+://[^\s"]*|([\w+/-]+)`) })

// BeyondIdentifiers returns the words of a page's data that are too long to be its name for something, such as "card-" and a UUID.
func BeyondIdentifiers(data string) string {
	var words []string
	for _, found := range dataParts().FindAllStringSubmatch(data, -1) {
		id := found[1]
		if at := strings.IndexAny(id, "-_"); at > 0 && chars.Wordlike(id[:at]) {
			id = id[at+1:]
		}
		if !shown.IdentifierShaped(id) && !shown.IdentifierShaped(found[1]) {
			words = append(words, found[1])
		}
	}
	return strings.Join(words, " ")
}
