package act

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
	"keyusher/secret"
)

// withheld is a download that holds a secret. The agent may have it kept.
type withheld struct {
	name string // as the agent was told it
	kept secret.Kept
}

const mostWithheld = 8

// withhold sets a download aside, and tells the agent so.
func (s *Actor) withhold(d *chrome.Download, file *io.SectionReader) error {
	if file.Size() > secret.LargestKept {
		s.browser.Advise(scrub.Words("the download %s was withheld, since it holds a secret"), d.Name)
		return nil
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	latest := withheld{s.scrubber.Text(d.Name).String(), secret.Kept{Value: secret.New(string(content)), Kind: secret.KeptFile, Origin: d.From.String()}}
	s.withheld = append([]withheld{latest}, s.withheld[:min(len(s.withheld), mostWithheld-1)]...)
	s.browser.Advise(scrub.Words("the download %s was withheld, since it holds a secret; `keyusher keep download NAME` saves it for the owner"), d.Name)
	return nil
}

// keep saves the secret that a target holds or names, under the name in a.Text.
func (s *Actor) keep(ctx context.Context, a Action) (*chrome.Snapshot, error) {
	if !scrub.IsSecretName(a.Text) || strings.TrimSpace(a.Target) == "" {
		return nil, fault.New("bad_request", "keep needs what shows the secret, and a name of up to 64 letters, digits and . _ -", "write: keyusher keep e7 deploy-key")
	}
	snap, err := s.browser.Look(ctx, chrome.CaptureOptions{})
	if err == nil {
		err = s.saveDownloads()
	}
	if err != nil {
		return nil, err
	}
	var kept secret.Kept
	if i := slices.IndexFunc(s.withheld, func(w withheld) bool { return w.name == a.Target || strings.EqualFold(a.Target, "download") }); i >= 0 {
		kept = s.withheld[i].kept
	} else if kept, err = s.shownAt(ctx, snap, a.Target); err != nil {
		return nil, err
	}
	if err := s.gate.Keep(ctx, a.Text, kept); err != nil {
		return nil, err
	}
	s.browser.Advise(scrub.Words("kept: the owner gets it with `keyusher vault reveal NAME`, and you fill it with <secret>kept:NAME</secret>"))
	return snap, nil
}

func (s *Actor) shownAt(ctx context.Context, snap *chrome.Snapshot, target string) (kept secret.Kept, err error) {
	view, err := s.gate.View(ctx, snap)
	if err != nil {
		return kept, err
	}
	var elements []*dom.Node
	for _, m := range view.Locate(target) {
		elements = append(elements, m.Node)
	}
	showings, err := s.scrubber.Showings(snap.Page, elements, target)
	switch {
	case err != nil:
		return kept, s.gate.EndForGuess()
	case len(showings) > 1:
		return kept, fault.New("ambiguous_target", fmt.Sprintf("%d secrets stand there", len(showings)), "name the one field, or the words just before the one secret")
	case len(showings) == 0:
		return kept, errNothingToKeep
	}
	shown := showings[0]
	if shown.Value.Empty() {
		if shown.Value, err = s.gate.ReadMasked(ctx, snap.Element(shown.Node)); err != nil || shown.Value.Empty() {
			return kept, cmp.Or(err, error(errNothingToKeep))
		}
		shown.Partial = scrub.Blanked(shown.Value)
	}
	if shown.Partial {
		return kept, fault.New("not_usable", "the page shows only part of that secret", "have the site show all of it, or make a new one, then keep that")
	}
	if shown.BeforeStop {
		s.browser.Advise(scrub.Words("the full stop after the secret was taken for the sentence's, and left out"))
	}
	return secret.Kept{Value: shown.Value, Kind: secret.KeptShown, Origin: shown.Node.Owner().Origin.String()}, nil
}

var errNothingToKeep = fault.New("not_found", "no secret that the site has issued stands there",
	"name the field or the text beside a <secret> label in the view, or a download that was withheld")
