package console

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"

	"keyusher/internal/audit"
)

const (
	shownRecords = 50
	tailBytes    = 128 << 10
)

// latestRecords reads the end of the audit trail, newest first. Its cost does not
// grow with the trail, so it leaves the chain to `keyusher audit verify`.
func latestRecords(path string) ([]audit.Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	tail := make([]byte, min(size, tailBytes))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	var records []audit.Record
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		// The first line may be cut short, and the last still being written.
		var record audit.Record
		if len(records) < shownRecords && json.Unmarshal(line, &record) == nil {
			records = append(records, record)
		}
	}
	return records, nil
}
