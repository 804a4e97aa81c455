package gate

import (
	"errors"
	"strings"
	"testing"

	"keyusher/login"
	"keyusher/scrub"
)

func TestSpread(t *testing.T) {
	for _, c := range []struct {
		text   string
		widths []int
		want   string
	}{
		{"12-345-6", []int{4, 4, 5}, "12|345|6"},
		{"1234 5678", []int{2, 2, 4}, "12|34|5678"},
		{"ada.k@example.test", []int{0, 0}, "ada.k|example.test"},
		{"ażółć", []int{2, 3}, "aż|ółć"},
		{"1234567", []int{4, 4}, "|"},
		{"123456789", []int{4, 4}, "|"},
		{"ada", []int{0, 0}, "|"},
	} {
		pieces := make([]string, len(c.widths))
		for i := range pieces {
			if piece, fits := spread(c.text, c.widths, i, true); fits {
				pieces[i] = piece
			}
		}
		if got := strings.Join(pieces, "|"); got != c.want {
			t.Errorf("%q over %v gives %q", c.text, c.widths, got)
		}
	}
	if _, fits := spread("12-34", []int{2, 2}, 0, false); fits {
		t.Error("a password lost a sign")
	}
}

func TestChosenCountsCharacters(t *testing.T) {
	if got, fits := chosen("aż🔑d", []int{2, 3, -1}); got != "ż🔑d" || !fits {
		t.Errorf("got %q", got)
	}
	for _, position := range []int{0, 5, -5} {
		if _, fits := chosen("aż🔑d", []int{position}); fits {
			t.Errorf("position %d fits", position)
		}
	}
}

func TestPasswordGoesOnceMoreOnlyBesideACodeThatWasAskedFor(t *testing.T) {
	w, stop := newWire()
	defer stop()
	w.BeginLogin()
	w.OpenJobURL(t.Context())
	w.taken()
	send := func(labels ...scrub.Label) error {
		snap, field := w.page()
		var entries []login.Entry
		for _, label := range labels {
			entries = append(entries, login.Entry{Field: field, Secret: label, Parts: 1})
		}
		fillings, err := w.Prepare(t.Context(), snap, entries)
		w.Submitted(fillings)
		return err
	}
	for i, step := range []struct {
		asked  bool
		labels []scrub.Label
		want   error
	}{
		{false, []scrub.Label{scrub.Password}, nil},
		{false, []scrub.Label{scrub.Password, scrub.Code}, errSpent},
		{true, []scrub.Label{scrub.Password}, errSpent},
		{true, []scrub.Label{scrub.Password, scrub.Code}, nil},
		{true, []scrub.Label{scrub.Password, scrub.Code}, errSpent},
	} {
		if step.asked {
			w.CodeAsked()
		}
		if err := send(step.labels...); !errors.Is(err, step.want) {
			t.Errorf("step %d: got %v, want %v", i+1, err, step.want)
		}
	}
}

func TestAttemptIsTakenBackOnlyIfNothingWasSent(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*wire)
		want bool
	}{
		"silence":            {func(*wire) {}, true},
		"a socket's frame":   {func(w *wire) { w.browser.Update(func() { w.browser.Traffic.SocketFrames++ }) }, false},
		"a newer record":     {func(w *wire) { w.browser.Mark() }, false},
		"taken back already": {func(w *wire) { w.TakeBack(); w.browser.Update(w.permit.spend) }, false},
	} {
		w, stop := newWire()
		w.browser.Mark()
		w.browser.Update(w.permit.spend)
		if c.then(w); w.TakeBack() != c.want {
			t.Errorf("after %s: want %t", name, c.want)
		}
		stop()
	}
}
