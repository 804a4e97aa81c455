package audit

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"keyusher/fault"
	"keyusher/internal/store/journal"
)

// Filter picks records. A field left empty picks all.
type Filter struct {
	Kinds                      []Kind
	Caller, Session, Job, Name string
	Since, Until               time.Time
}

func (f Filter) picks(r Record) bool {
	is := func(want, have string) bool { return cmp.Or(want, have) == have }
	return (len(f.Kinds) == 0 || slices.Contains(f.Kinds, r.Kind)) &&
		is(f.Caller, r.Caller) && is(f.Session, r.Session) && is(f.Job, r.Job) && is(f.Name, r.Name) &&
		!r.Time.Before(f.Since) && (f.Until.IsZero() || !r.Time.After(f.Until))
}

// Summary describes the part of a trail that verified.
type Summary struct {
	Records int64  `json:"records"`
	Head    string `json:"head"`
	// Torn is set if the last line is unfinished, as after a power cut.
	Torn bool `json:"torn,omitempty"`
}

// Verify checks the whole chain.
func Verify(path string) (Summary, error) {
	return Read(path, Filter{}, func(Record) error { return nil })
}

// Read verifies the trail, and calls each for the records that the filter
// picks. It stops at the first break in the chain.
func Read(path string, filter Filter, each func(Record) error) (Summary, error) {
	var summary Summary
	for _, kind := range filter.Kinds {
		if !slices.Contains(Kinds(), kind) {
			return summary, fault.New("bad_request", fmt.Sprintf("%q is not a kind of record", kind), fmt.Sprintf("use one of %v", Kinds()))
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return summary, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()

	lines := bufio.NewReaderSize(file, journal.MaxLine)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			summary.Torn = len(line) > 0
			return summary, nil
		}
		record, err := summary.next(line, err)
		if err != nil {
			return summary, damaged(path, fmt.Sprintf("line %d", summary.Records+1), err)
		}
		summary.Records, summary.Head = record.Seq, record.Hash
		if filter.picks(record) {
			if err := each(record); err != nil {
				return summary, err
			}
		}
	}
}

// next returns the record on a line, if it follows those in the summary.
func (s Summary) next(line []byte, readErr error) (Record, error) {
	if readErr != nil {
		return Record{}, fmt.Errorf("cannot be read: %w", readErr)
	}
	record, err := unseal(line[:len(line)-1])
	if err == nil && (record.Seq != s.Records+1 || record.Prev != s.Head) {
		err = errors.New("does not follow the line before: records were removed, added or moved")
	}
	return record, err
}

func unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New("audit_missing", fmt.Sprintf("there is no audit trail at %s", path), "check KEYUSHER_HOME; `keyusher serve` starts the trail")
	}
	return fault.New("audit_missing", fmt.Sprintf("the audit trail cannot be read: %v", err), "run this as the worker's user")
}
