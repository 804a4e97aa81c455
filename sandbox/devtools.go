package sandbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
)

// tab is the least DevTools client with which Probe can look out from inside a
// browser. It is for one goroutine, and never sees a secret.
type tab struct {
	browser *Browser
	reader  *bufio.Reader
	session string
	target  string // the last that Chrome announced
	lastID  int
	loaded  string // the loader of the last document that finished loading
}

type fields map[string]string

// reply holds the result fields of every command that is used.
type reply struct {
	SessionID, LoaderID, ErrorText, Product string
	Result                                  struct{ Value string }
}

func openTab(b *Browser) (*tab, error) {
	t := &tab{browser: b, reader: bufio.NewReader(b.replies)}
	target, err := t.await("page")
	if err != nil {
		return nil, err
	}
	attached, err := t.send("Target.attachToTarget", fmt.Appendf(nil, `{"targetId":%q,"flatten":true}`, target))
	if err != nil {
		return nil, err
	}
	t.session = attached.SessionID
	if _, err = t.call("Page.enable", fields{}); err == nil {
		_, err = t.send("Page.setLifecycleEventsEnabled", []byte(`{"enabled":true}`))
	}
	return t, err
}

// await returns the id of a target of that kind, once there is one.
func (t *tab) await(kind string) (string, error) {
	t.target = ""
	_, err := t.send("Target.setDiscoverTargets", fmt.Appendf(nil, `{"discover":true,"filter":[{"type":%q}]}`, kind))
	for err == nil && t.target == "" {
		_, _, err = t.read()
	}
	return t.target, err
}

func (t *tab) call(method string, params fields) (reply, error) {
	encoded, _ := json.Marshal(params)
	return t.send(method, encoded)
}

func (t *tab) send(method string, params json.RawMessage) (reply, error) {
	t.lastID++
	command, _ := json.Marshal(struct {
		ID      int             `json:"id"`
		Session string          `json:"sessionId,omitempty"`
		Method  string          `json:"method"`
		Params  json.RawMessage `json:"params"`
	}{t.lastID, t.session, method, params})
	_, _ = t.browser.commands.Write(append(command, 0)) // the read reports a lost browser
	for {
		id, result, err := t.read()
		if err != nil || id == t.lastID {
			return result, err
		}
	}
}

func (t *tab) read() (id int, result reply, err error) {
	raw, err := t.reader.ReadBytes(0)
	if err != nil {
		<-t.browser.Done()
		if cause := t.browser.Err(); cause != nil {
			err = cause
		}
		return 0, reply{}, err
	}
	var message struct {
		ID     int
		Method string
		Params struct {
			Name, LoaderID string
			TargetInfo     struct{ TargetID string }
		}
		Result reply
		Error  *struct{ Message string }
	}
	if err := json.Unmarshal(raw[:len(raw)-1], &message); err != nil {
		return 0, reply{}, err
	}
	if message.Error != nil {
		err = errors.New(message.Error.Message)
	}
	if message.Method == "Target.targetCreated" {
		t.target = message.Params.TargetInfo.TargetID
	}
	if message.Method == "Page.lifecycleEvent" && message.Params.Name == "load" {
		t.loaded = message.Params.LoaderID
	}
	return message.ID, message.Result, err
}

// evaluate returns the string that a script gives or promises.
func (t *tab) evaluate(script string) (string, error) {
	quoted, _ := json.Marshal(script)
	got, err := t.send("Runtime.evaluate", fmt.Appendf(nil, `{"expression":%s,"awaitPromise":true}`, quoted))
	return got.Result.Value, err
}

// visit returns the text of a page, or Chrome's reason for not loading it.
func (t *tab) visit(address string) (string, error) {
	got, err := t.call("Page.navigate", fields{"url": address})
	for err == nil && t.loaded != got.LoaderID {
		_, _, err = t.read()
	}
	if err != nil {
		return "", err
	}
	if got.ErrorText != "" {
		return "", errors.New(got.ErrorText)
	}
	return t.evaluate("document.documentElement.textContent")
}
