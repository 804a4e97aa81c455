package match

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"io"
)

const (
	shortestPacked = 12
	inflationRatio = 8 // of encoded data; within the scan's bound on work

	gzipStart, zipEntryStart, zipEntryEnd = "\x1f\x8b\x08", "PK\x03\x04", "PK\x07\x08"
)

// packed reports whether data starts as gzip, zlib or zip data does.
func packed(data []byte) bool {
	return len(data) >= shortestPacked &&
		(string(data[:3]) == gzipStart || data[0] == 0x78 && (0x7800+int(data[1]))%31 == 0 || string(data[:4]) == zipEntryStart)
}

// unpacker reads what packed data holds, one member after another. A damaged
// member leaves its start and the others readable, so errors are passed over.
type unpacker struct {
	source *bufio.Reader
	member io.Reader
	// next opens the member that follows, or returns nil.
	next     func() io.Reader
	inflater io.Reader // kept, since it is large
}

// unpack returns what a source packs, which may be nothing.
func unpack(source *bufio.Reader) io.Reader {
	u := &unpacker{source: source, next: func() io.Reader { return nil }}
	switch start, _ := source.Peek(shortestPacked); {
	case !packed(start):
	case start[0] == gzipStart[0]:
		member := new(gzip.Reader)
		u.next = func() io.Reader {
			if start, _ := source.Peek(len(gzipStart)); string(start) != gzipStart || member.Reset(source) != nil {
				return nil
			}
			member.Multistream(false)
			return member
		}
	case start[0] == zipEntryStart[0]:
		u.inflater, u.next = flate.NewReader(source), u.nextInZip
	default:
		if member, err := zlib.NewReader(source); err == nil {
			u.member = member
		}
	}
	return u
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 {
		if u.member == nil {
			if u.member = u.next(); u.member == nil {
				return 0, io.EOF
			}
		}
		if n, err = u.member.Read(p); err != nil {
			u.member = nil
		}
	}
	return n, nil
}

// nextInZip goes by the header before each entry. archive/zip would load the
// directory at the end, which takes memory for each entry and cannot be streamed.
func (u *unpacker) nextInZip() io.Reader {
	const stored, deflated, sizeFollows = 0, 8, 1 << 3
	var header struct {
		_                       [6]byte
		Flags, Method           uint16
		_                       [8]byte
		Size, _                 uint32
		NameLength, ExtraLength uint16
	}
	_, _ = io.Copy(io.Discard, upTo{u.source, zipEntryStart})
	if binary.Read(u.source, binary.LittleEndian, &header) != nil {
		return nil
	}
	_, _ = u.source.Discard(int(header.NameLength) + int(header.ExtraLength))
	entry := io.LimitReader(u.source, int64(header.Size))
	switch {
	case header.Method == deflated:
		_ = u.inflater.(flate.Resetter).Reset(u.source, nil) // it cannot fail
		entry = u.inflater
	case header.Method == stored && header.Flags&sizeFollows != 0:
		entry = upTo{u.source, zipEntryEnd}
	}
	return io.MultiReader(bytes.NewReader([]byte{'\n'}), entry)
}

// upTo reads a source until a marker is next in it.
type upTo struct {
	source *bufio.Reader
	marker string
}

func (r upTo) Read(p []byte) (int, error) {
	_, err := r.source.Peek(len(r.marker))
	ahead, _ := r.source.Peek(r.source.Buffered())
	length := bytes.Index(ahead, []byte(r.marker))
	if err != nil || length == 0 {
		return 0, io.EOF
	}
	if length < 0 {
		length = len(ahead) - len(r.marker) + 1
	}
	return r.source.Read(p[:min(len(p), length)])
}

// inflate returns up to limit bytes of what packed data holds, and where that data ends.
func inflate(data []byte, limit int) (text string, end int) {
	source := bytes.NewReader(data)
	buffered := bufio.NewReader(source)
	inflated, _ := io.ReadAll(io.LimitReader(unpack(buffered), int64(limit)))
	return string(inflated), len(data) - source.Len() - buffered.Buffered()
}

// inPacked scans what bytes inflate to. A hit stands for all that were read.
func (s *scan) inPacked(data []byte, depth int) (hits []Hit) {
	limit := 4<<10 + inflationRatio*len(data)
	var text string
	var end int
	if packed(data) {
		text, end = inflate(data, limit)
	}
	if text == "" {
		text, end = s.inflateBare(data, limit)
	}
	if len(text) >= s.leastBytes() {
		hits = s.layer(text, nil, depth)
	}
	for i := range hits {
		hits[i].Start, hits[i].End = 0, end
	}
	return hits
}

// mayBeDeflated reports whether data starts with a last, compressed block, as
// a SAML message does. Such data has no header, and one noise in four passes.
func mayBeDeflated(data []byte) bool {
	const shortest = 20
	return len(data) >= shortest && (data[0]&7 == 0b011 || data[0]&7 == 0b101)
}

func (s *scan) inflateBare(data []byte, limit int) (text string, end int) {
	source := bytes.NewReader(data)
	if s.inflater == nil {
		s.inflater = flate.NewReader(source)
	}
	_ = s.inflater.(flate.Resetter).Reset(source, nil) // it cannot fail
	inflated, _ := io.ReadAll(io.LimitReader(s.inflater, int64(limit)))
	return string(inflated), len(data) - source.Len()
}
