package match

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"iter"
	"strings"

	"keyusher/scrub/internal/chars"
)

const (
	// A file is read a window at a time. Neighbours share two margins, so that
	// each stretch is judged once with the text on both sides of it.
	windowBytes = 256 << 10
	marginBytes = 16 << 10
	// maxInflated bounds what is read of what a file packs.
	maxInflated = 16 << 20
)

// Window is a stretch of a long text.
type Window struct {
	Text     string
	offset   int64
	from, to int // the part between its margins
}

// Owns reports whether a hit is the window's to judge. One that lies in a
// margin may come of the cut, and is a neighbour's.
func (w Window) Owns(h Hit) bool { return h.End > w.from && h.Start < w.to }

func windows(source io.Reader) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		var held bytes.Buffer
		for w := (Window{}); ; w.offset, w.from = w.offset+windowBytes-2*marginBytes, marginBytes {
			_, err := held.ReadFrom(io.LimitReader(source, int64(windowBytes-held.Len())))
			last := err != nil || held.Len() < windowBytes
			if w.Text, w.to = held.String(), windowBytes-marginBytes; last {
				w.to = len(w.Text)
			}
			if w.Text == "" || !yield(w) || last {
				return
			}
			held.Next(windowBytes - 2*marginBytes)
		}
	}
}

// SearchFile reports whether a search succeeds on a file or on what it packs,
// each of which it gets as a series of windows. Memory does not grow with the file.
func SearchFile(file io.ReaderAt, size int64, search func(text iter.Seq[Window]) bool) (bool, error) {
	source := &failures{ReaderAt: file}
	from := func(offset int64) io.Reader { return io.NewSectionReader(source, offset, size-offset) }
	var attachments []attachment
	isPacked := false
	found := search(func(yield func(Window) bool) {
		for w := range windows(from(0)) {
			isPacked = isPacked || w.offset == 0 && packed([]byte(w.Text[:min(len(w.Text), shortestPacked)]))
			if cut, ok := w.cutAttachment(); ok {
				attachments = append(attachments, cut)
			}
			if !yield(w) {
				return
			}
		}
	})
	found = found || isPacked && search(windows(io.LimitReader(unpack(bufio.NewReader(from(0))), maxInflated)))
	inflated := &io.LimitedReader{N: max(maxInflated, inflationRatio*size)}
	for _, a := range attachments {
		inflated.R = unpack(bufio.NewReader(base64.NewDecoder(a.encoding, from(a.offset))))
		found = found || search(windows(inflated))
	}
	return found, source.first
}

// attachment is a run of base64 that is too long for its window. If its bytes
// are packed, no later window can read them, so it is decoded from its start.
type attachment struct {
	offset   int64
	encoding *base64.Encoding
}

func (w Window) cutAttachment() (a attachment, ok bool) {
	if w.to == len(w.Text) {
		return a, false
	}
	isBreak, inRun := func(c byte) bool { return c == '\r' || c == '\n' }, func(c byte) bool { return base64Value(c) >= 0 }
	start := chars.SkipBack(w.Text, chars.SkipBack(w.Text, len(w.Text), isBreak), inRun)
	for {
		end := chars.SkipBack(w.Text, start, isBreak)
		line := chars.SkipBack(w.Text, end, inRun)
		if end-line < wrappedLine || strings.Count(w.Text[end:start], "\n") > 1 {
			break
		}
		start = line
	}
	if a = (attachment{w.offset + int64(start), base64.StdEncoding}); strings.ContainsAny(w.Text[start:], "-_") {
		a.encoding = base64.URLEncoding
	}
	return a, start < w.to && (start > 0 || w.offset == 0)
}

// failures keeps the first error of a file, which the unpackers would pass over.
type failures struct {
	io.ReaderAt
	first error
}

func (f *failures) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	if err != io.EOF {
		f.first = cmp.Or(f.first, err)
	}
	return n, err
}
