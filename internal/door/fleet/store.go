package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"keyusher/fault"
	"keyusher/internal/store/ledger"
)

// The ledger is two streams that keep the last message of each subject. They
// are no key-value buckets, since any replica may answer a bucket's reads, and
// a stale one would miss a hold.
const (
	keptStream, keptPrefix       = "KEYUSHER_KEPT", "keyusher.ledger.kept."
	passingStream, passingPrefix = "KEYUSHER_PASSING", "keyusher.ledger.passing."
	formatVersion                = 1
)

// record is a message in the ledger. One with no Value stands for none.
type record struct {
	Version int             `json:"v"`
	Key     string          `json:"key"`
	Value   json.RawMessage `json:"value,omitempty"`
	Until   time.Time       `json:"until,omitzero"`
	// Write tells a writer whose answer was lost that the record is its own.
	Write string `json:"write"`

	sequence uint64
}

func newRecord(key string, value []byte, until time.Time) record {
	return record{Version: formatVersion, Key: key, Value: value, Until: until, Write: rand.Text()}
}

func (r record) live() bool {
	return r.Value != nil && (r.Until.IsZero() || time.Now().Before(r.Until))
}

// store is the ledger.Store that a fleet shares.
type store struct {
	link          *link
	js            jetstream.JetStream
	kept, passing jetstream.Stream

	worker string
	// turns lets one goroutine of this worker at a time contend for a lock.
	turns *ledger.LocalStore
	held  sync.Map // by key, the Write of its lock
	// askHolder returns once the worker no longer has the lock, or is lost.
	askHolder func(ctx context.Context, worker, lock string) error
	unlocked  sync.Map // by the Write of a lock, a channel that closes with it
}

func openStore(l *link, replicas int, worker string, askHolder func(context.Context, string, string) error) (*store, error) {
	js, err := jetstream.New(l.Conn)
	if err != nil {
		return nil, err
	}
	s := &store{link: l, js: js, worker: worker, turns: ledger.InMemory(), askHolder: askHolder}
	if s.kept, err = s.openStream(keptStream, keptPrefix, 0, replicas); err == nil {
		s.passing, err = s.openStream(passingStream, passingPrefix, ledger.MaxKept, replicas)
	}
	return s, err
}

// place returns where the keys that start like this one are. The hash that
// ends a subject keeps names out of it, whatever characters they hold.
func (s *store) place(key string) (stream jetstream.Stream, kind, subject string) {
	stream, kind = s.kept, keptPrefix
	if ledger.Expires(key) {
		stream, kind = s.passing, passingPrefix
	}
	first, _, _ := strings.Cut(key, "/")
	kind += first
	return stream, kind, fmt.Sprintf("%s.%x", kind, sha256.Sum256([]byte(key)))
}

// try repeats a step, which must be safe to repeat, through a restart of the
// server or a cluster's election. A client is not told of an election, and gets
// errors of many kinds during one.
func (s *store) try(step func(context.Context) error) error {
	patience := silence
	if s.link.clustered {
		patience = election
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for first := true; ; first = false {
		bounded, cancel := context.WithTimeout(ctx, silence/4)
		err := step(bounded)
		cancel()
		if _, final := errors.AsType[*fault.Error](err); final || err == nil {
			return err
		}
		passing := first || s.link.clustered || s.link.unsettled() || errors.Is(err, context.DeadlineExceeded)
		if !passing || !pause(ctx) {
			return errUnreachable(err)
		}
	}
}

func read(ctx context.Context, stream jetstream.Stream, subject string) (r record, err error) {
	message, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if json.Unmarshal(message.Data, &r) != nil || r.Version != formatVersion {
		return r, fault.New("ledger_damaged", fmt.Sprintf("the record at %s is damaged or of a newer format", subject),
			"upgrade this worker, or purge that subject, which may forget one hold or one used job")
	}
	r.sequence = message.Sequence
	return r, nil
}

func (s *store) read(key string) (r record, err error) {
	stream, _, subject := s.place(key)
	err = s.try(func(ctx context.Context) (err error) {
		r, err = read(ctx, stream, subject)
		return err
	})
	return r, err
}

// replace writes a record if the key's last is still at that sequence, where
// zero stands for none. It returns whichever record the key has afterwards.
func (s *store) replace(sequence uint64, r record) (now record, err error) {
	stream, _, subject := s.place(r.Key)
	err = s.try(func(ctx context.Context) error {
		ack, err := s.js.Publish(ctx, subject, encode(r), jetstream.WithExpectLastSequencePerSubject(sequence))
		if refused, ok := errors.AsType[*jetstream.APIError](err); ok && (refused.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
			refused.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
			now, err = read(ctx, stream, subject)
		} else if err == nil {
			now = r
			now.sequence = ack.Sequence
		}
		return err
	})
	return now, err
}

// probe reports whether the ledger answers now.
func (s *store) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	for stream, prefix := range map[jetstream.Stream]string{s.kept: keptPrefix, s.passing: passingPrefix} {
		if _, err := read(ctx, stream, prefix+"probe"); err != nil {
			return errUnreachable(err)
		}
	}
	return nil
}

func (s *store) Get(key string) ([]byte, error) {
	r, err := s.read(key)
	if err != nil || !r.live() {
		return nil, err
	}
	return r.Value, nil
}

func (s *store) Put(key string, value []byte, until time.Time) error {
	_, _, subject := s.place(key)
	r := newRecord(key, value, until)
	err := s.try(func(ctx context.Context) error {
		_, err := s.js.Publish(ctx, subject, encode(r), jetstream.WithMsgID(r.Write))
		return err
	})
	if err != nil {
		return err
	}
	return s.stillLocked(key)
}

func (s *store) Create(key string, value []byte, until time.Time) (bool, error) {
	mine := newRecord(key, value, until)
	var now record
	for !now.live() && now.Write != mine.Write {
		var err error
		if now, err = s.replace(now.sequence, mine); err != nil {
			return false, err
		}
	}
	return now.Write == mine.Write, nil
}

func (s *store) List(prefix string) (map[string][]byte, error) {
	stream, kind, _ := s.place(prefix)
	found := map[string][]byte{}
	var info *jetstream.StreamInfo
	err := s.try(func(ctx context.Context) (err error) {
		// Info writes to its handle, which other goroutines use.
		own, err := s.js.Stream(ctx, stream.CachedInfo().Config.Name)
		if err == nil {
			info, err = own.Info(ctx, jetstream.WithSubjectFilter(kind+".*"))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for subject := range info.State.Subjects {
		if err := s.try(func(ctx context.Context) error {
			r, err := read(ctx, stream, subject)
			if r.live() && strings.HasPrefix(r.Key, prefix) {
				found[r.Key] = r.Value
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Sync has nothing to do: JetStream has acknowledged each write, and the
// server's settings say when it reaches a disk.
func (s *store) Sync() error { return nil }
