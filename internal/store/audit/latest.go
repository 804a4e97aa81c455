package audit

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"

	"keyusher/internal/store/journal"
)

// mostRead bounds one call's work, however long the trail and however rare the records sought.
const mostRead = 4 << 20

// Backward calls each for the records that end at or before an offset, newest
// first, until it returns false. Offset zero is the trail's end. It returns the
// offset to go on from, or zero at the trail's start. It leaves the chain to Verify.
func Backward(path string, from int64, each func(Record) bool) (next int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, unreadable(path, err)
	}
	if from <= 0 || from > size {
		from = size
	}
	buffer := make([]byte, min(from, journal.MaxLine+1))
	for next = from; next > 0 && from-next < mostRead; {
		block := buffer[:min(next, int64(len(buffer)))]
		start := next - int64(len(block))
		if _, err := file.ReadAt(block, start); err != nil {
			return 0, unreadable(path, err)
		}
		lines := bytes.SplitAfter(block, []byte("\n"))
		if start > 0 && len(lines[0]) < len(block) {
			lines = lines[1:] // it is cut short, and whole in the next block
		}
		for _, line := range slices.Backward(lines) {
			// The last line may still be being written.
			var record Record
			if json.Unmarshal(line, &record) == nil && !each(record) {
				return next, nil
			}
			next -= int64(len(line))
		}
	}
	return next, nil
}
