package agent

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/fault"
	"keyusher/internal/api"
)

// split cuts a line into words as a shell would, for single quotes only.
func split(line string) []string {
	var words []string
	for i, part := range strings.Split(line, "'") {
		if i%2 == 1 {
			words = append(words, part)
		} else {
			words = append(words, strings.Fields(part)...)
		}
	}
	return words
}

// summary writes a command as spellings.txt does.
func summary(c Command, err error) string {
	if err != nil {
		return fault.From(err).Error()
	}
	op := c.Op
	c.Op = ""
	fields, _ := json.Marshal(c.Request)
	text := string(op) + " " + strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(fields))
	if c.pause > 0 {
		text += " after " + c.pause.String()
	}
	if c.ask != "" {
		text += " asks " + string(c.ask)
	}
	if len(c.notes) > 0 {
		text += " with a note"
	}
	return text
}

func TestSpellings(t *testing.T) {
	vectors, err := os.ReadFile("testdata/spellings.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(vectors)) {
		written, want, ok := strings.Cut(strings.TrimSpace(line), " => ")
		if !ok {
			continue
		}
		for one := range strings.SplitSeq(written, " | ") {
			got := summary(Parse(split(one)))
			code, part, isError := strings.Cut(want, ": ")
			if isError && (!strings.HasPrefix(got, code+": ") || !strings.Contains(got, part)) || !isError && got != want {
				t.Errorf("%s\n got %s\nwant %s", one, got, want)
			}
		}
	}
}

func TestEveryAgentOperationHasAVerb(t *testing.T) {
	for _, op := range api.AgentOps() {
		if v := findVerb(string(op)); v == nil || v.op != op && op != api.SwitchTab {
			t.Errorf("no verb for %s", op)
		}
	}
}

func TestNoSpellingHasTwoMeanings(t *testing.T) {
	for i, v := range verbs {
		for name := range strings.FieldsSeq(v.names) {
			if findVerb(name) != &verbs[i] || refusal(name) != nil {
				t.Errorf("verb %s is taken", name)
			}
		}
	}
	for i, f := range flags {
		for name := range strings.FieldsSeq(f.names) {
			if findFlag(name) != &flags[i] {
				t.Errorf("flag %s is taken", name)
			}
		}
	}
}

func TestAnyTextCanBeEntered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`-{0,3}[a-z]{0,6}(=.*)?`)).Draw(t, "text")
		lines := [][]string{{"fill", "e7", "--", text}, {"fill", "e7", "--text=" + text}}
		if name, _, _ := strings.Cut(text, "="); text != "--" && findFlag(name) == nil {
			lines = append(lines, []string{"fill", "e7", text}, []string{"--json", "fill", "e7", text, "--submit"})
		}
		for _, args := range lines {
			if c, err := Parse(args); err != nil || c.Text != text || c.Target != "e7" {
				t.Fatalf("%q gave %s", args, summary(c, err))
			}
		}
	})
}

func TestAnyLineIsReadOrExplainedWithoutItsWords(t *testing.T) {
	const secret = "correct horse 7"
	vocabulary := []string{secret, "--", "", "e7", "2", "-5", "text", "new", "close", "role", "accept", "/a"}
	var verbNames []string
	for _, v := range verbs {
		verbNames = append(verbNames, v.name())
	}
	for _, f := range flags {
		vocabulary = append(vocabulary, "--"+f.name(), "--"+f.name()+"="+secret)
	}
	word := rapid.OneOf(rapid.SampledFrom(vocabulary[:12]), rapid.SampledFrom(vocabulary), rapid.SampledFrom(verbNames))
	rapid.Check(t, func(t *rapid.T) {
		args := append([]string{rapid.SampledFrom(verbNames).Draw(t, "verb")}, rapid.SliceOfN(word, 0, 5).Draw(t, "words")...)
		c, err := Parse(args)
		if err == nil && !c.Help && !api.Agent.May(c.Op) {
			t.Fatalf("%q gave the operation %q", args, c.Op)
		}
		if err != nil && (fault.From(err).Code == "internal" || strings.Contains(err.Error(), secret)) {
			t.Fatalf("%q gave %v", args, err)
		}
	})
}

func TestTheGuideIsShortAndItsExamplesAreRead(t *testing.T) {
	if lines := strings.Count(Guide, "\n"); lines >= 60 {
		t.Errorf("the guide has %d lines", lines)
	}
	examples := 0
	for line := range strings.Lines(Guide) {
		if example, ok := strings.CutPrefix(line, "    keyusher "); ok {
			example, _, _ = strings.Cut(example, "#")
			if _, err := Parse(split(strings.ReplaceAll(example, `"`, "'"))); err != nil {
				t.Errorf("%s: %v", strconv.Quote(example), err)
			}
			examples++
		}
	}
	if examples == 0 {
		t.Error("the guide has no examples")
	}
}
