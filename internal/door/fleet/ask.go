package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"keyusher/fault"
	"keyusher/internal/api"
)

// A request with partsHeader is answered in parts. Each but the last names in
// nextHeader where to ask for more, by offset. A part is empty while the work
// goes on, so silence means a lost worker, and asking again repeats no work.
const (
	partsHeader = "Keyusher-Parts"
	nextHeader  = "Keyusher-Next"
	tokenHeader = "Authorization"
	// hangUp, in place of an offset, ends the call and frees its reply.
	hangUp = "end"
)

// errNobody means that no worker heard a request, so it can be sent elsewhere.
var errNobody = errors.New("no worker hears the subject")

// ask delivers a request at most once, and returns its whole reply.
func (l *link) ask(ctx context.Context, subject, token string, body []byte) (reply api.Reply, err error) {
	request := &nats.Msg{Subject: subject, Data: body, Header: nats.Header{partsHeader: {"1"}}}
	if token != "" {
		request.Header.Set(tokenHeader, "Bearer "+token)
	}
	part, err := l.send(ctx, request, silence)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return reply, errNobody
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return reply, errUnreachable(err)
	case errors.Is(err, nats.ErrMaxPayload):
		return reply, fault.New("request_too_large", fmt.Sprintf("the request is larger than the %d bytes that NATS carries", l.MaxPayload()), "send less at a time")
	case err != nil:
		return reply, l.errUnknown()
	}
	data, next := part.Data, part.Header.Get(nextHeader)
	if strings.HasPrefix(next, partsPrefix) {
		defer func() { _ = l.Publish(next, []byte(hangUp)) }() // or else the worker gives up by itself
		for part.Header.Get(nextHeader) != "" {
			if part, err = l.part(ctx, next, len(data)); err != nil {
				return reply, l.errUnknown()
			}
			data = append(data, part.Data...)
		}
	}
	if json.Unmarshal(data, &reply) != nil {
		return api.Reply{}, l.errUnknown()
	}
	return reply, nil
}

// send tries again, while a restart of the server lasts, only what nobody got.
// No room for a job is no reason to wait.
func (l *link) send(ctx context.Context, request *nats.Msg, limit time.Duration) (*nats.Msg, error) {
	forJob := request.Subject == jobsSubject || request.Subject == spillSubject
	for first, started := true, time.Now(); ; first = false {
		bounded, cancel := context.WithTimeout(ctx, limit)
		reply, err := l.RequestMsgWithContext(bounded, request)
		cancel()
		unsent := errors.Is(err, nats.ErrReconnectBufExceeded)
		// A break is marked a moment after it shows, hence the first retry.
		again := unsent && (first || l.unsettled())
		if errors.Is(err, nats.ErrNoResponders) && !forJob {
			// In a cluster the other side's server can fail while ours stands.
			again = l.unsettled() || l.clustered && time.Since(started) < moveOver
		}
		if !again || !pause(ctx) {
			return reply, err
		}
	}
}

func (l *link) part(ctx context.Context, subject string, offset int) (part *nats.Msg, err error) {
	request := &nats.Msg{Subject: subject, Data: []byte(strconv.Itoa(offset))}
	for started := time.Now(); ; {
		part, err = l.send(ctx, request, partWait+time.Second)
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || time.Since(started) > silence {
			return part, err
		}
	}
}

func (l *link) errUnknown() error {
	message := "the worker stopped answering, so the call may or may not have taken effect; it was not repeated"
	if denied := l.denied(); denied != nil {
		message += "; " + fault.From(denied).Message
	}
	return fault.New("outcome_unknown", message, "view the page, or read the job's state with `keyusher job ID`, before you repeat it")
}

// pause waits before another try, and reports whether to make it.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryEvery):
		return true
	case <-ctx.Done():
		return false
	}
}

func orFailure(reply api.Reply, err error) api.Reply {
	if err != nil {
		return api.Failure(err)
	}
	return reply
}
