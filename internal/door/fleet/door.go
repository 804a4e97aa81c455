package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/httpapi"
	"keyusher/internal/worker"
)

// envelope is what one worker asks of another: one of its groups of fields.
type envelope struct {
	Caller  api.Caller  `json:"caller,omitzero"`
	Request api.Request `json:"request,omitzero"`
	// Token is a session's, to be checked.
	Token string `json:"token,omitempty"`
	// Lock is answered once the worker no longer has it.
	Lock  string `json:"lock,omitempty"`
	Hello string `json:"hello,omitempty"`
}

// fromClient is the NATS door. It takes what the HTTP one does.
func (m *Member) fromClient(ctx context.Context, message *nats.Msg) api.Reply {
	if len(message.Data) > m.maxRequest {
		return api.Failure(fault.New("request_too_large", fmt.Sprintf("the request is larger than %d bytes", m.maxRequest),
			"send less at a time, or have the owner raise limits.request_kib"))
	}
	// NATS keeps the letter case of a header's name.
	scheme, token, _ := strings.Cut(cmp.Or(message.Header.Get(tokenHeader), message.Header.Get(strings.ToLower(tokenHeader))), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return api.Failure(fault.New("unauthorized", "the message has no token", `give it the header "Authorization: Bearer TOKEN"`))
	}
	caller, err := m.Authenticate(strings.TrimSpace(token))
	if err != nil {
		return api.Failure(err)
	}
	req, err := httpapi.ParseRequest(message.Data)
	if err != nil {
		return api.Failure(err)
	}
	if req.SignedJob != "" {
		req.Op = cmp.Or(req.Op, api.Login)
	}
	return m.For(caller).Call(ctx, req)
}

// fromWorker never routes a call on, so none can go round in a circle.
func (m *Member) fromWorker(ctx context.Context, message *nats.Msg) api.Reply {
	var e envelope
	if err := json.Unmarshal(message.Data, &e); err != nil {
		return api.Failure(err)
	}
	switch {
	case e.Hello != "":
		m.peers.Store(e.Hello, true)
		return api.Reply{}
	case e.Lock != "":
		return orFailure(api.Reply{OK: true}, m.store.awaitUnlock(ctx, e.Lock))
	case e.Token != "":
		_, err := m.local.Authenticate(e.Token)
		return orFailure(api.Reply{OK: true}, err)
	}
	return m.callLocal(ctx, e.Caller, e.Request)
}

// fromFullWorker runs a job that another had no room for, or hands it back unused.
func (m *Member) fromFullWorker(ctx context.Context, message *nats.Msg) api.Reply {
	var e envelope
	if err := json.Unmarshal(message.Data, &e); err != nil {
		return api.Failure(err)
	}
	id, err := m.identify(e.Request.SignedJob)
	if err != nil {
		return api.Failure(err)
	}
	if reply, hadRoom := m.runIfRoom(ctx, e, id); hadRoom {
		return reply
	}
	return api.Failure(fault.New("busy", "the worker had no room left when the job arrived", "send it again"))
}

// Authenticate has a session's token checked by the worker that made it.
func (m *Member) Authenticate(token string) (api.Caller, error) {
	session := worker.SessionOf(token)
	if !m.elsewhere(session) {
		return m.local.Authenticate(token)
	}
	if reply := m.forward(context.Background(), workerOf(session), envelope{Token: token}); !reply.OK {
		if reply.Error == nil || reply.Error.Code == "outcome_unknown" {
			return api.Caller{}, errLost() // the call itself was not sent
		}
		return api.Caller{}, reply.Error
	}
	return api.Caller{Role: api.Agent, Session: session}, nil
}
