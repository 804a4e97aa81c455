package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"
)

// formatVersion 2 ends each line with a checksum. Version 1 has none.
const formatVersion = 2

const sumMember = `,"sum":"`

// line is one change in a LocalStore's file.
type line struct {
	Version int             `json:"v"`
	Key     string          `json:"key"`
	Value   json.RawMessage `json:"value,omitempty"`
	Until   time.Time       `json:"until,omitzero"`
}

func (l line) live() bool { return l.Value != nil && (l.Until.IsZero() || time.Now().Before(l.Until)) }

// seal closes an object with the checksum of all that is before it.
func seal(body []byte) []byte {
	return fmt.Appendf(bytes.Clone(body), `%s%08x"}`, sumMember, crc32.ChecksumIEEE(body))
}

func (l line) encode() ([]byte, error) {
	l.Version = formatVersion
	text, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	return seal(text[:len(text)-1]), nil
}

// decodeLine takes a line without its break, and reports whether it is sound.
func decodeLine(text []byte) (l line, sound bool) {
	if json.Unmarshal(text, &l) != nil {
		return l, false
	}
	at := bytes.LastIndex(text, []byte(sumMember))
	if at < 0 {
		return l, l.Version == 1
	}
	return l, l.Version == formatVersion && bytes.Equal(text, seal(text[:at]))
}
