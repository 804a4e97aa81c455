package mailbox

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"keyusher/dom"
)

// NewTexts returns the Box of a program that prints the latest texted messages,
// one on each line and the newest last.
func NewTexts(name string, list func(context.Context) ([]byte, error), wait time.Duration) *Box {
	return &Box{name: name, place: name, wait: wait, overdue: &Overdue{}, unaddressed: true, newFeed: func() feed { return &textFeed{list: list} }}
}

// textFeed takes a line for new if the program has not printed it that often before.
type textFeed struct {
	list func(context.Context) ([]byte, error)
	seen map[string]int
}

func (t *textFeed) skip(ctx context.Context) error {
	_, err := t.next(ctx, filter{})
	return err
}

func (t *textFeed) next(ctx context.Context, f filter) (messages []message, err error) {
	output, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	if t.seen == nil {
		t.seen = map[string]int{}
	}
	printed := map[string]int{}
	for line := range strings.Lines(string(output)) {
		line = strings.TrimSpace(line)
		if printed[line]++; line != "" && printed[line] > t.seen[line] {
			t.seen[line]++
			messages = append(messages, f.readText(line))
		}
	}
	return messages, nil
}

func (*textFeed) close() {}

var bareCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-Z][0-9A-Z -]{3,13}$`) })

// readText takes a text that names the site or one of the owner's senders. A
// code alone is taken too: the program has then done the choosing.
func (f filter) readText(line string) message {
	folded := " " + dom.Fold(line) + " "
	names := slices.Clone(f.named)
	for _, site := range f.sites {
		name, _, _ := strings.Cut(site, ".")
		names = append(names, name)
	}
	if !bareCode().MatchString(line) && !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(folded, " "+dom.Fold(name)+" ") }) {
		return message{passed: otherSender}
	}
	return message{bodies: []body{readPlain(line)}}
}
