package signs

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// The vector file has a "# kind" line, then a text on each line.
func TestClassify(t *testing.T) {
	vectors, err := os.ReadFile("testdata/messages.txt")
	if err != nil {
		t.Fatal(err)
	}
	var want string
	for line := range strings.Lines(string(vectors)) {
		line = strings.TrimSpace(line)
		if name, isHeading := strings.CutPrefix(line, "# "); isHeading {
			want = name
		} else if got := Classify(line); line != "" && got.String() != want {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}

func TestWordFilesMatchTheirConstants(t *testing.T) {
	for _, c := range []struct {
		file, names string
		last        uint64
	}{{messageWords, ideaLists, uint64(approval)}, {controlWords, sayingLists, uint64(saysCancel)}, {markupWords, hintLists, uint64(hintMenu)}} {
		var headings []string
		for line := range strings.Lines(c.file) {
			if line[0] == '[' {
				headings = append(headings, strings.Trim(line, "[]\r\n"))
			}
		}
		if names := strings.Fields(c.names); !slices.Equal(headings, names) || c.last != 1<<(len(names)-1) {
			t.Errorf("the file has %v, the code %v, ending at bit %b", headings, names, c.last)
		}
	}
}

func TestFails(t *testing.T) {
	for reply, want := range map[string]bool{
		`{"success":false}`: true, `{"ok":false,"next":null}`: true, `{"error":"Nenosiri si sahihi"}`: true, "Login failed": true,
		`{"success":true,"locked":false}`: false, `{"error":null}`: false, `[1]`: false, "": false,
	} {
		if Fails(reply) != want {
			t.Errorf("Fails(%s) = %t", reply, !want)
		}
	}
}
