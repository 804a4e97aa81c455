// Package audit keeps the trail of approvals, fills, refusals, actions and
// outcomes: one JSON record a line, each sealed with a hash over itself and the
// hash of the record before.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"keyusher/fault"
	"keyusher/internal/store/journal"
)

const formatVersion = 1

// Kind says what a record is about.
type Kind string

// The kinds of record.
const (
	Asked    Kind = "asked"    // a login, or Label for a form of Origin, waits for the owner
	Approved Kind = "approved" // Detail says by whom
	Fill     Kind = "fill"     // Label went into a page of Origin
	Ticked   Kind = "ticked"   // a login ticked the box Detail, which a form of Origin required
	Kept     Kind = "kept"     // a secret from Origin is about to be stored under the name Label
	Revealed Kind = "revealed"
	Rotated  Kind = "rotated" // Result says how the rotation ended
	Stopped  Kind = "stopped" // the guard stopped a request to Detail
	Outcome  Kind = "outcome"
	Action   Kind = "action"
	Used     Kind = "used" // the action before found this Element
	Refused  Kind = "refused"
	Held     Kind = "held"
	Released Kind = "released"
	Ended    Kind = "ended"
	Repaired Kind = "repaired" // an unfinished last line was cut off, or writing works again
)

// Kinds lists every kind.
func Kinds() []Kind {
	return []Kind{Asked, Approved, Fill, Ticked, Kept, Revealed, Rotated, Stopped, Outcome, Action, Used, Refused, Held, Released, Ended, Repaired}
}

// Event is what happened. Text from a page or an agent is scrubbed before it
// is put here.
type Event struct {
	Kind    Kind   `json:"kind"`
	Caller  string `json:"caller,omitempty"`
	Session string `json:"session,omitempty"`
	Job     string `json:"job,omitempty"`
	Name    string `json:"name,omitempty"` // the entry, or the reference to the secret
	Op      string `json:"op,omitempty"`
	Label   string `json:"label,omitempty"`
	Origin  string `json:"origin,omitempty"`
	Result  string `json:"result,omitempty"` // an outcome or an error's code
	Detail  string `json:"detail,omitempty"`
	Page    string `json:"page,omitempty"`    // where the agent was, without the query
	Element string `json:"element,omitempty"` // its role and name
	Reason  string `json:"reason,omitempty"`  // for a refusal
}

// Revealing is the event of the owner printing a secret that was kept with an entry.
func Revealing(entry, name string) Event {
	return Event{Kind: Revealed, Caller: "owner", Name: entry, Label: name}
}

// Record is an Event in its place in the chain.
type Record struct {
	Version int       `json:"v"`
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Event
	Prev string `json:"prev"`
	// Hash is the SHA-256 of the line up to this member, which comes last.
	Hash string `json:"hash,omitempty"`
}

const hashMember = `,"hash":"`

func digest(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:])
}

// seal returns the record's line, and sets its Hash.
func (r *Record) seal() ([]byte, error) {
	line, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	body := line[:len(line)-1]
	r.Hash = digest(body)
	return append(body, hashMember+r.Hash+`"}`...), nil
}

// unseal reads a line. Its error completes the sentence "line N ...".
func unseal(line []byte) (Record, error) {
	var r Record
	if json.Unmarshal(line, &r) != nil {
		return r, errors.New("is not a record")
	}
	if r.Version > formatVersion {
		return r, errors.New("was written by a newer keyusher")
	}
	body, sealed := bytes.CutSuffix(line, []byte(hashMember+r.Hash+`"}`))
	if !sealed || digest(body) != r.Hash {
		return r, errors.New("was changed")
	}
	return r, nil
}

// Log appends to a trail. A nil Log keeps nothing.
type Log struct {
	mu   sync.Mutex
	file *journal.File
	last Record
	// failed counts the writes that failed since the trail last said so.
	failed int
}

// Open continues the trail at path, or starts it.
func Open(path string) (*Log, error) {
	file, tail, err := journal.Open(path)
	if err != nil {
		return nil, unwritable(err)
	}
	log := &Log{file: file}
	if tail.Last != nil {
		if log.last, err = unseal(tail.Last); err != nil {
			_ = file.Close()
			return nil, damaged(path, "its last line", err)
		}
	}
	if tail.Dropped > 0 {
		err := log.Write(Event{Kind: Repaired, Detail: fmt.Sprintf("%d bytes of an unfinished record were dropped", tail.Dropped)})
		if err != nil {
			_ = file.Close()
			return nil, err
		}
	}
	return log, nil
}

// Write appends the event. What it records must not happen if this fails.
func (l *Log) Write(event Event) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.append(event)
	if err != nil {
		l.failed++
	}
	return err
}

// Writable returns why the next records would fail. After a failure, it passes
// only once a record of the gap is written.
func (l *Log) Writable() error {
	if l == nil {
		return nil
	}
	if err := l.file.CheckRoom(); err != nil {
		return unwritable(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failed > 0 {
		if err := l.append(Event{Kind: Repaired, Detail: fmt.Sprintf("%d records could not be written", l.failed)}); err != nil {
			return err
		}
		l.failed = 0
	}
	return nil
}

func (l *Log) append(event Event) error {
	record := Record{Version: formatVersion, Seq: l.last.Seq + 1, Time: time.Now().UTC(), Event: event, Prev: l.last.Hash}
	line, err := record.seal()
	if err == nil {
		err = l.file.Append(line)
	}
	if err != nil {
		return unwritable(err)
	}
	l.last = record
	return nil
}

// Head returns the hash of the last record. Kept elsewhere, it shows a trail
// that was cut short or written anew.
func (l *Log) Head() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last.Hash
}

// Close writes the trail to the disk and closes it.
func (l *Log) Close() error { return l.file.Close() }

func unwritable(err error) error {
	return fault.New("audit_unwritable", fmt.Sprintf("the audit trail cannot be written: %v", err),
		"free some disk space, or correct the file's permissions")
}

func damaged(path, where string, how error) error {
	return fault.New("audit_damaged", fmt.Sprintf("%s: %s %v", path, where, how),
		"keep the file as evidence and move it aside; the worker then starts a new trail")
}
