package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/formdetect"
)

// label is one line of a labels.jsonl file.
type label struct {
	File     string
	Site     string
	HasLogin bool `json:"has_login"`
	// Logins holds the inputs that are acceptable for each login form of the page.
	Logins              []struct{ Username, Password []int }
	UnlabelledPasswords int `json:"unlabelled_passwords"`
}

// sample is a labelled page and what the detector sees in it.
type sample struct {
	label
	path       string
	inputs     []*dom.Node
	candidates []formdetect.Candidate
}

// scored is false for a login page that may hold a second, unlabelled right answer.
func (s *sample) scored() bool { return !s.HasLogin || s.UnlabelledPasswords == 0 }

// accepts reports whether the form, or nil for none, is a right answer for the page.
func (s *sample) accepts(form *formdetect.Form) bool {
	if form == nil || !s.HasLogin {
		return form == nil && !s.HasLogin
	}
	for _, login := range s.Logins {
		if s.among(form.Field(formdetect.RoleUsername), login.Username) && s.among(form.Field(formdetect.RolePassword), login.Password) {
			return true
		}
	}
	return false
}

func (s *sample) among(n *dom.Node, wanted []int) bool {
	if n == nil {
		return len(wanted) == 0
	}
	return slices.Contains(wanted, slices.Index(s.inputs, n))
}

func readCorpus(folder string) ([]*sample, error) {
	lists, err := filepath.Glob(filepath.Join(folder, "*", "labels.jsonl"))
	if err != nil {
		return nil, err
	}
	var samples []*sample
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
			if strings.TrimSpace(line) == "" {
				continue
			}
			s := &sample{}
			if err := json.Unmarshal([]byte(line), &s.label); err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", list, i+1, err)
			}
			s.path = filepath.Join(filepath.Dir(list), s.File)
			page, err := readPage(s.path)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.path, err)
			}
			s.inputs, s.candidates = page.Inputs(), formdetect.Survey(page)
			samples = append(samples, s)
		}
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("no labelled pages in %s: it needs folders that each hold a labels.jsonl", folder)
	}
	return samples, nil
}

func readPage(path string) (*dom.Page, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var source io.Reader = bytes.NewReader(content)
	if strings.HasSuffix(path, ".gz") {
		if source, err = gzip.NewReader(source); err != nil {
			return nil, err
		}
	}
	return dom.Parse(source)
}
