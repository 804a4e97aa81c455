// Package journal is a file of lines that only grows, and that a crash or a
// full disk cannot leave with half a line in its middle.
package journal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// MaxLine bounds a line, its line break included.
const MaxLine = 256 << 10

// ErrLongLine is returned for a line past MaxLine.
var ErrLongLine = errors.New("a line is too long")

// syncDelay is the most that a power cut can lose. A killed process loses
// nothing, since each line is with the kernel when Append returns.
const syncDelay = 500 * time.Millisecond

// File is an open journal with one writer.
type File struct {
	mu      sync.Mutex
	file    *os.File
	size    int64
	torn    bool // a failed write may have left bytes past size
	pending *time.Timer
}

// Tail is how a journal ended when it was opened.
type Tail struct {
	Last    []byte // the last whole line, without its line break
	Dropped int    // bytes of an unfinished line that were cut off
}

// Open opens or creates the journal, private to its user.
func Open(path string) (*File, Tail, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, Tail{}, err
	}
	size, tail, err := readTail(file)
	if err == nil && tail.Dropped > 0 {
		err = file.Truncate(size)
	}
	if err != nil {
		return nil, Tail{}, errors.Join(err, file.Close())
	}
	return &File{file: file, size: size}, tail, nil
}

func readTail(file *os.File) (whole int64, tail Tail, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, tail, err
	}
	end := make([]byte, min(size, 2*MaxLine))
	if _, err := file.ReadAt(end, size-int64(len(end))); err != nil {
		return 0, tail, err
	}
	lineEnd := bytes.LastIndexByte(end, '\n')
	if tail.Dropped = len(end) - lineEnd - 1; tail.Dropped > MaxLine {
		return 0, tail, ErrLongLine
	}
	if lineEnd >= 0 {
		tail.Last = bytes.Clone(end[bytes.LastIndexByte(end[:lineEnd], '\n')+1 : lineEnd])
	}
	return size - int64(tail.Dropped), tail, nil
}

// Append adds a line whole, or not at all. It reaches the disk soon after.
func (f *File) Append(line []byte) error {
	if len(line) >= MaxLine {
		return ErrLongLine
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.torn {
		if err := f.file.Truncate(f.size); err != nil {
			return err
		}
	}
	n, err := f.file.Write(append(line, '\n'))
	if f.torn = err != nil; f.torn {
		return err
	}
	f.size += int64(n)
	if f.pending == nil {
		f.pending = time.AfterFunc(syncDelay, func() { _ = f.Sync() })
	}
	return nil
}

// headroom is enough for the records of several logins.
const headroom = 32 << 10

// CheckRoom tries the disk with a file beside the journal. A count of free
// blocks would miss a quota, and a disk that has turned read-only.
func (f *File) CheckRoom() error {
	trial, err := os.CreateTemp(filepath.Dir(f.file.Name()), ".room")
	if err != nil {
		return err
	}
	removeErr := os.Remove(trial.Name())
	_, err = trial.Write(make([]byte, headroom))
	return errors.Join(err, removeErr, trial.Close())
}

// Sync returns once every line is on the disk.
func (f *File) Sync() error {
	f.mu.Lock()
	if f.pending != nil {
		f.pending.Stop()
		f.pending = nil
	}
	f.mu.Unlock()
	return f.file.Sync()
}

// Close syncs and closes the file.
func (f *File) Close() error { return errors.Join(f.Sync(), f.file.Close()) }
