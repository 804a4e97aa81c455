package httpapi

import (
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"time"

	"keyusher/internal/api"
	"keyusher/internal/cli"
	"keyusher/internal/cli/agent"
	"keyusher/internal/cli/relay"
)

// runCommandLine serves relay.Route. What it declines, the command runs itself.
func runCommandLine(w http.ResponseWriter, r *http.Request, service api.Service) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(transferTimeout))
	body, err := io.ReadAll(r.Body)
	_ = control.SetReadDeadline(time.Time{})
	words := strings.Split(strings.TrimSuffix(string(body), "\x00"), "\x00")
	session, args := words[0], words[1:]
	if err != nil || !agent.NeedsNoFile(args) {
		w.WriteHeader(http.StatusNotAcceptable)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	out := cli.NewOutput(frames{w, control, relay.Stdout}, frames{w, control, relay.Stderr})
	code := agent.Relayed(r.Context(), out, args, session, service)
	_, _ = frames{w, control, relay.Exit}.Write([]byte{byte(code)})
}

// frames writes frames of one kind.
type frames struct {
	to      io.Writer
	control *http.ResponseController
	kind    byte
}

func (f frames) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	_ = f.control.SetWriteDeadline(time.Now().Add(transferTimeout))
	_, _ = f.to.Write(binary.BigEndian.AppendUint32([]byte{f.kind}, uint32(len(data))))
	n, err := f.to.Write(data)
	// A wait's progress must arrive as it is made, and the view goes out with the result line.
	if f.kind != relay.Stdout {
		_ = f.control.Flush()
	}
	return n, err
}
