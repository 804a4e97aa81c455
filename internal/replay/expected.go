package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"keyusher/fault"
	"keyusher/formdetect"
)

const expectedSuffix = ".expected.json"

// ExpectedName returns where the expected result of a page or a trace is kept.
func ExpectedName(file string) string {
	name, _ := pageName(file)
	return name + expectedSuffix
}

const expectedVersion = 1

// expectation is a file of expected results. A key that it lacks is not checked.
type expectation struct {
	Version  int                       `json:"version"`
	Login    optional[bool]            `json:"login"`
	Username optional[*int]            `json:"username"`
	Password optional[*int]            `json:"password"`
	Kind     optional[formdetect.Kind] `json:"kind"`
}

// optional tells a key that is null from one that is absent.
type optional[T bool | *int | formdetect.Kind] struct {
	value T
	given bool
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.given = true
	return json.Unmarshal(data, &o.value)
}

type difference struct {
	Key      string `json:"key"`
	Expected string `json:"expected"`
	Found    string `json:"found"`
}

// check compares the result with the file beside its page, and sets the status.
func (r *result) check(update bool) (expectation, error) {
	name := ExpectedName(r.File)
	data, err := os.ReadFile(name)
	var want expectation
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.Status = unchecked
	case err != nil:
		return want, badExpected(name, "cannot be read: "+cause(err))
	default:
		if want, err = parseExpected(name, data); err != nil {
			return want, err
		}
		r.Status, r.Notes = matches, misspelt(name, data)
		if r.Differences = want.compare(r.choice); r.Differences != nil {
			r.Status = differs
		}
	}
	if update && r.Status != matches {
		r.Status = updated
		return want, writeExpected(name, data, expectedChoice{expectedVersion, r.choice})
	}
	return want, nil
}

func parseExpected(name string, data []byte) (want expectation, err error) {
	text := part{data: data}.text()
	err = json.Unmarshal(text, &want)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(string(text[:syntax.Offset]), "\n")
		return want, badExpected(name, "is not JSON at line "+strconv.Itoa(line))
	}
	switch mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); {
	case ok && mistyped.Field != "":
		return want, badExpected(name, "has a value of the wrong type for "+strconv.Quote(mistyped.Field))
	case err != nil:
		return want, badExpected(name, "is not a JSON object")
	case want.Version > expectedVersion:
		return want, errNewerExpected(name, want.Version)
	case !want.Login.given && !want.Username.given && !want.Password.given && !want.Kind.given:
		return want, badExpected(name, strings.Join(append([]string{"expects nothing"}, misspelt(name, data)...), "; "))
	}
	want.Kind.value = cmp.Or(formdetect.Kind(strings.TrimSpace(string(want.Kind.value))), noForm)
	return want, nil
}

// misspelt warns of keys that are nearly ours, since a user's own keys are not checked.
func misspelt(name string, data []byte) (warnings []string) {
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(part{data: data}.text(), &keys) // checked already
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		for _, ours := range []string{"login", "username", "password", "kind"} {
			if distance := levenshtein.ComputeDistance(strings.ToLower(key), ours); distance > 0 && distance <= max(1, (len(ours)+1)/3) {
				warnings = append(warnings, fmt.Sprintf("the key %q in %s is not checked; did you mean %q?", key, printable(name), ours))
			}
		}
	}
	return warnings
}

func errNewerExpected(name string, version int) error {
	return fault.New("bad_expected", fmt.Sprintf("%s is in format %d, and this version knows %d", printable(name), version, expectedVersion), "upgrade keyusher")
}

func badExpected(name, why string) error {
	return fault.New("bad_expected", printable(name)+" "+why,
		`write it like {"login": true, "username": 0, "password": 1, "kind": "login"}, or delete it and run with --update`)
}

func (e expectation) compare(got choice) (differences []difference) {
	add := func(given bool, key, expected, found string) {
		if given && !strings.EqualFold(expected, found) {
			differences = append(differences, difference{key, expected, found})
		}
	}
	add(e.Login.given, "login", strconv.FormatBool(e.Login.value), strconv.FormatBool(got.Login))
	add(e.Username.given, "username", numberText(e.Username.value), numberText(got.Username))
	add(e.Password.given, "password", numberText(e.Password.value), numberText(got.Password))
	add(e.Kind.given, "kind", printable(string(e.Kind.value)), string(got.Kind))
	return differences
}

func numberText(number *int) string {
	if number == nil {
		return "none"
	}
	return strconv.Itoa(*number)
}

// Expect writes the expected result of a capture: the kind of form that the
// live run found, if any, and that form's inputs as the saved page numbers them.
// If the saved page reads otherwise, the live kind stands and a replay differs.
func Expect(file string, live formdetect.Kind) error {
	want := choice{Login: live.SignsIn(), Kind: cmp.Or(live, noForm)}
	if l, err := load(context.Background(), file, Options{}); err == nil {
		if saved, _ := l.choose(formdetect.Detect(l.page)); saved.Kind == want.Kind {
			want = saved
		}
	}
	return writeExpected(ExpectedName(file), nil, expectedChoice{expectedVersion, want})
}

type expectedChoice struct {
	Version int `json:"version"`
	choice
}

// writeExpected keeps any other keys of the old file, such as a note.
func writeExpected[T expectedChoice | expectedMoves](name string, old []byte, got T) error {
	var keys, others map[string]json.RawMessage
	data, err := json.Marshal(got)
	if err == nil {
		err = json.Unmarshal(data, &keys)
	}
	_ = json.Unmarshal(part{data: old}.text(), &others) // checked already, or absent
	for key, value := range others {
		if err == nil && keys[strings.ToLower(key)] == nil {
			keys[key] = value
		}
	}
	if err == nil {
		data, err = json.MarshalIndent(keys, "", "  ")
	}
	if err != nil {
		return fmt.Errorf("encoding an expected result: %w", err)
	}
	return writeFile(name, append(data, '\n'))
}

func writeFile(name string, data []byte) error {
	if err := os.WriteFile(name, data, 0o644); err != nil {
		return fault.New("unwritable_file", "cannot write "+printable(name)+": "+cause(err), "check that its folder exists and is yours to write in")
	}
	return nil
}
