package scrub

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
)

// maxInflated bounds what is read of a compressed request or file.
const maxInflated = 16 << 20

// packed reports whether data starts as gzip, zlib or zip data does.
func packed[T string | []byte](data T) bool {
	const shortest = 12
	return len(data) >= shortest &&
		(string(data[:3]) == "\x1f\x8b\x08" || data[0] == 0x78 && (0x7800+int(data[1]))%31 == 0 || string(data[:4]) == "PK\x03\x04")
}

// inflate returns up to limit bytes of what packed data holds, and where that
// data ends. A damaged end leaves the start readable, so errors are passed over.
func inflate(data string, limit int) (text string, end int) {
	var out strings.Builder
	source := strings.NewReader(data)
	read := func(from io.Reader, err error) {
		if err == nil {
			_, _ = io.CopyN(&out, from, int64(limit-out.Len()))
			end = len(data) - source.Len()
		}
	}
	switch {
	case !packed(data):
	case data[0] == 0x1f:
		for member := new(gzip.Reader); out.Len() < limit && member.Reset(source) == nil; {
			member.Multistream(false)
			read(member, nil)
		}
	case data[0] == 0x78:
		read(zlib.NewReader(source))
	default:
		archive, _ := zip.NewReader(source, source.Size())
		for i := 0; archive != nil && i < len(archive.File) && out.Len() < limit; i++ {
			out.WriteByte('\n')
			read(archive.File[i].Open())
		}
		end = len(data)
	}
	return out.String(), end
}

// unpacked is inflate for a whole request or file.
func unpacked(data string) string {
	text, _ := inflate(data, maxInflated)
	return text
}

// inPacked scans what bytes inflate to. A hit stands for all that were read.
func (s *scan) inPacked(data []byte, depth int) (hits []hit) {
	const ratio, least = 8, 4 << 10 // within the scan's bound on work
	text, end := inflate(string(data), least+ratio*len(data))
	if end == 0 {
		text, end = s.inflateBare(data, least+ratio*len(data))
	}
	if len(text) >= s.leastBytes() {
		hits = s.layer(text, nil, depth)
	}
	for i := range hits {
		hits[i].start, hits[i].end = 0, end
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
