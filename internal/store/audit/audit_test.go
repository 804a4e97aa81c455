package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyusher/fault"
)

func write(t rapid.TB, path string, events ...Event) {
	log, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range events {
		if err := log.Write(event); err != nil {
			t.Fatal(err)
		}
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
}

func save(t rapid.TB, path string, content []byte) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func sample(t *testing.T) []byte {
	content, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestAnyTextStaysOneRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "audit")
	texts := rapid.OneOf(rapid.String(), rapid.Just("\n{\"v\":1}\n"), rapid.Just(hashMember+`00"}`))
	rapid.Check(t, func(t *rapid.T) {
		save(t, path, nil)
		var want, got []Event
		for _, text := range rapid.SliceOfN(texts, 1, 4).Draw(t, "texts") {
			want = append(want, Event{Kind: Action, Detail: text})
		}
		write(t, path, want...)
		_, err := Read(path, Filter{}, func(r Record) error { got = append(got, r.Event); return nil })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("read %v, %v", got, err)
		}
	})
}

func TestAnyChangeIsFound(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "audit"), sample(t)
	rapid.Check(t, func(t *rapid.T) {
		changed := bytes.Clone(content)
		if rapid.Bool().Draw(t, "whole line") {
			lines := slices.Collect(bytes.Lines(changed))
			at := rapid.IntRange(0, len(lines)-2).Draw(t, "line")
			changed = bytes.Join(slices.Delete(lines, at, at+1), nil)
		} else {
			changed[rapid.IntRange(0, len(changed)-2).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		}
		save(t, path, changed)
		if _, err := Verify(path); err == nil || fault.From(err).Code != "audit_damaged" {
			t.Fatalf("verified: %v", err)
		}
	})
}

func TestATrailCutAnywhereGoesOn(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "audit"), sample(t)
	rapid.Check(t, func(t *rapid.T) {
		kept := content[:rapid.IntRange(1, len(content)).Draw(t, "kept")]
		whole, torn := int64(bytes.Count(kept, []byte("\n"))), kept[len(kept)-1] != '\n'
		save(t, path, kept)
		if summary, err := Verify(path); err != nil || summary.Records != whole || summary.Torn != torn {
			t.Fatalf("before: %+v, %v", summary, err)
		}
		write(t, path, Event{Kind: Ended})
		if torn {
			whole++ // the record of the repair
		}
		if summary, err := Verify(path); err != nil || summary.Records != whole+1 || summary.Torn {
			t.Fatalf("after: %+v, %v", summary, err)
		}
	})
}

func TestFilters(t *testing.T) {
	for name, c := range map[string]struct {
		filter Filter
		want   []int64
	}{
		"none":    {Filter{}, []int64{1, 2, 3, 4}},
		"kinds":   {Filter{Kinds: []Kind{Fill, Refused}}, []int64{2, 4}},
		"session": {Filter{Session: "s1", Name: "crm"}, []int64{1, 2, 3}},
		"since":   {Filter{Since: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}, nil},
		"until":   {Filter{Until: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}, nil},
	} {
		var got []int64
		_, err := Read("testdata/v1.jsonl", c.filter, func(r Record) error { got = append(got, r.Seq); return nil })
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}
