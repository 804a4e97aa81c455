package gate

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/origin"
	"keyusher/sandbox"
	"keyusher/scrub"
	"keyusher/secret"
)

const (
	jobURL       = "https://app.example.test/login"
	testUser     = "ada.k@example.test"
	testPassword = "Vq7-plum-Harbour-58"
	vaultCode    = "481516"
	personsCode  = "902210"
)

// wire stands at the browser's end of the DevTools pipe, where every secret
// that enters a browser must pass. It is the vault and the audit trail too.
type wire struct {
	*Gate
	browser *chrome.Browser

	mu       sync.Mutex
	out      io.Writer
	commands []command
	pages    int
	address  string
	failing  string // a script function that throws
	records  int
	ended    error
}

type command struct {
	ID     int
	Method string
	Params json.RawMessage
}

func newWire() (w *wire, stop func()) {
	replies, out := io.Pipe()
	in, commands := io.Pipe()
	w = &wire{out: out, browser: chrome.Connect(replies, commands, chrome.Limits{Tabs: 4, Nodes: 100})}
	queue := make(chan command, 1000) // a real pipe has a buffer too
	go func() {
		defer close(queue)
		for reader := bufio.NewReader(in); ; {
			data, err := reader.ReadBytes(0)
			var c command
			if err != nil || json.Unmarshal(data[:len(data)-1], &c) != nil {
				return
			}
			queue <- c
		}
	}()
	go func() {
		for c := range queue {
			w.answer(c)
		}
	}()
	w.emit("", "Target.attachedToTarget", `{"sessionId":"tab","targetInfo":{"targetId":"top","type":"page"}}`)
	w.load(chrome.BlankPage)
	w.Gate = New(w.browser, Config{
		URL: jobURL, Approved: origin.Set{origin.Of(jobURL)}, Secrets: w, Attempts: ledger{}, Recorder: w, Egress: w,
		OffClock: func(wait func()) { wait() }, End: func(cause error) { w.ended = cause },
	})
	return w, func() { _, _ = out.Close(), in.Close() }
}

func (w *wire) emit(session, method, params string) {
	_, _ = fmt.Fprintf(w.out, `{"sessionId":%q,"method":%q,"params":%s}`+"\x00", session, method, params)
}

func (w *wire) answer(c command) {
	w.mu.Lock()
	w.commands = append(w.commands, c)
	result, failing := `{"result":{"value":{"state":"ok"}}}`, w.failing
	w.mu.Unlock()
	var navigation struct{ URL string }
	if c.Method == "Page.navigate" && json.Unmarshal(c.Params, &navigation) == nil {
		w.load(navigation.URL)
	}
	if failing != "" && strings.Contains(string(c.Params), failing) {
		result = `{"exceptionDetails":{"text":"Uncaught"}}`
	}
	_, _ = fmt.Fprintf(w.out, `{"id":%d,"result":%s}`+"\x00", c.ID, result)
}

// load replaces the tab's document.
func (w *wire) load(address string) {
	w.mu.Lock()
	w.pages++
	w.address = address
	id := w.pages
	w.mu.Unlock()
	w.emit("tab", "Page.frameNavigated", fmt.Sprintf(`{"frame":{"id":"top","url":%q}}`, address))
	w.emit("tab", "Runtime.executionContextCreated",
		fmt.Sprintf(`{"context":{"id":%d,"uniqueId":"page-%d","name":%q,"auxData":{"frameId":"top"}}}`, id, id, chrome.WorldName))
	for _, news := range []string{"started", "parsed"} {
		w.emit("tab", "Runtime.bindingCalled", fmt.Sprintf(`{"executionContextId":%d,"payload":%q}`, id, news))
	}
}

// taken returns the commands since it was last called, once both ends have caught up.
func (w *wire) taken() (commands []command) {
	_, _ = w.browser.Cookies(context.Background())
	w.mu.Lock()
	defer w.mu.Unlock()
	commands, w.commands = w.commands, nil
	return commands
}

// page returns the tab's document as a capture would, with one field.
func (w *wire) page() (*chrome.Snapshot, *dom.Node) {
	tab := chrome.Locked(w.browser, w.browser.Current)
	doc := chrome.Locked(w.browser, func() *chrome.Document { return tab.Top.Doc })
	doc.Origin = origin.Of(w.address)
	root, field := &dom.Node{Tag: dom.DocumentTag, Document: &dom.Document{URL: w.address, Origin: doc.Origin}}, &dom.Node{Tag: "input"}
	root.Append(field)
	return &chrome.Snapshot{Page: &dom.Page{Root: root}, Tab: tab, Docs: map[*dom.Document]*chrome.Document{root.Document: doc}}, field
}

func (*wire) Credential(context.Context) (secret.Credential, error) {
	return secret.Credential{Username: secret.New(testUser), Password: secret.New(testPassword), HasCode: true}, nil
}

func (*wire) Code(context.Context, time.Duration) (secret.Code, error) {
	return secret.Code{Value: secret.New(vaultCode), Expires: time.Now().Add(time.Hour)}, nil
}

func (w *wire) Fill(scrub.Label, origin.Origin) error { w.records++; return nil }
func (*wire) Stopped(scrub.Text)                      {}
func (*wire) SendOnce(bool)                           {}
func (*wire) Restrict(func(sandbox.Connection) bool)  {}

// ledger allows everything, so that only the gate stands between an order and the wire.
type ledger struct{}

func (ledger) Begin(context.Context) (func(secret.Attempt), error) {
	return func(secret.Attempt) {}, nil
}
func (ledger) HasWorked() bool { return false }

func (l ledger) BeginCode(ctx context.Context) (func(secret.Attempt), error) { return l.Begin(ctx) }
func (ledger) ClaimCode(secret.Code) bool                                    { return true }
func (ledger) Hold(string)                                                   {}

func (*wire) Ticked(scrub.Text, origin.Origin) error { return nil }
