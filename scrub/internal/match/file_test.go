package match

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func inFile(t *testing.T, secret, data string) bool {
	t.Helper()
	x := NewIndex()
	x.Add(Password, secret, 0)
	found, err := SearchFile(strings.NewReader(data), int64(len(data)), func(text iter.Seq[Window]) bool {
		return slices.ContainsFunc(slices.Collect(text), func(w Window) bool { return len(w.Text) > windowBytes || x.Has(w.Text, w.Owns) })
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestCutsBetweenWindowsChangeNothing(t *testing.T) {
	for _, cut := range []int{windowBytes - 2*marginBytes, windowBytes - marginBytes, windowBytes} {
		for _, before := range []int{0, 3, 6, 9} {
			around := func(text string) string {
				return strings.Repeat(" ", cut-before) + text + strings.Repeat(" ", 2*marginBytes)
			}
			if !inFile(t, password, around(password)) || !inFile(t, "cat", around("a cat")) || inFile(t, "cat", around("concatenate")) {
				t.Errorf("wrong answer %d bytes before %d", before, cut)
			}
		}
		if !inFile(t, "cat", strings.Repeat(" ", cut-3)+"cat") {
			t.Errorf("missed at the end of %d bytes", cut)
		}
	}
}

// noise is more than a window even when packed.
func noise() string {
	data := make([]byte, windowBytes+marginBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func zipped(method uint16, entries ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i, entry := range entries {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: fmt.Sprint(i), Method: method})
		_, _ = io.WriteString(w, entry)
	}
	_ = archive.Close()
	return out.String()
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func mailed(data string) string {
	lines := slices.Collect(slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(data))), 76))
	return "Content-Transfer-Encoding: base64\r\n\r\n" + string(bytes.Join(lines, []byte("\r\n"))) + "\r\n--end--"
}

func TestLongPackedFiles(t *testing.T) {
	for name, pack := range map[string]func(last string) string{
		"zip":          func(last string) string { return zipped(zip.Deflate, noise(), "", last) },
		"stored zip":   func(last string) string { return zipped(zip.Store, noise(), "", last) },
		"gzip members": func(last string) string { return gzipped(noise()) + gzipped(last) },
		"mailed zip":   func(last string) string { return mailed(zipped(zip.Deflate, noise(), last)) },
		"gzip in JSON": func(last string) string {
			return `{"data":"` + base64.URLEncoding.EncodeToString([]byte(gzipped(noise()+last))) + `"}`
		},
	} {
		filler := strings.Repeat("one more line\n", 40)
		if !inFile(t, password, pack(filler+password+filler)) || inFile(t, password, pack(filler)) {
			t.Errorf("wrong answer for a %s", name)
		}
	}
}

func TestZipEntriesAreReadApart(t *testing.T) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		if got, _ := inflate([]byte(zipped(method, "one", "", "PK two")), 100); got != "\none\n\nPK two" {
			t.Errorf("method %d: %q", method, got)
		}
	}
}

type broken struct{}

func (broken) ReadAt([]byte, int64) (int, error) { return 0, io.ErrClosedPipe }

func TestUnreadableFileIsAnError(t *testing.T) {
	_, err := SearchFile(broken{}, 10, func(text iter.Seq[Window]) bool { return len(slices.Collect(text)) > 0 })
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
