// Package botauthtest checks signatures with the npm package web-bot-auth,
// which `npm ci` installs.
package botauthtest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"net/http"
	"os/exec"
	"testing"
)

//go:embed verify.mjs
var script string

// Message is a request to an address, or the reply to one.
type Message struct {
	URL     string      `json:"url"`
	Header  http.Header `json:"headers"`
	IsReply bool        `json:"isReply"`
}

// Verify returns for each message why it fails with the directory's key, or "".
func Verify(t testing.TB, directory json.RawMessage, messages ...Message) (faults []string) {
	t.Helper()
	input, err := json.Marshal(struct {
		Directory json.RawMessage `json:"directory"`
		Messages  []Message       `json:"messages"`
	}{directory, messages})
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", script)
	node.Stdin, node.Stderr = bytes.NewReader(input), t.Output()
	output, err := node.Output()
	if err != nil || json.Unmarshal(output, &faults) != nil || len(faults) != len(messages) {
		t.Fatalf("the verifier gave %q (%v); `npm ci` installs it", output, err)
	}
	return faults
}
