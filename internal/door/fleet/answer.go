package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"keyusher/fault"
	"keyusher/internal/api"
)

const (
	// firstWait is short, so that the caller soon knows which worker to watch.
	firstWait = 50 * time.Millisecond
	partWait  = time.Second
	// abandoned is when a caller who asks for no more parts counts as gone.
	abandoned = 2*silence + settle
	// headerRoom is left in each message for its headers.
	headerRoom = 512
	maxCalls   = 4096
)

type handler func(context.Context, *nats.Msg) api.Reply

// answerer is the far end of link.ask.
type answerer struct {
	link  *link
	parts string   // the subject of a call's parts, less its secret
	calls sync.Map // by that subject, of *call
	slots chan struct{}
}

type call struct {
	next   string
	done   chan struct{}
	reply  []byte // set once done is closed
	hangUp func()
	idle   *time.Timer
}

// with returns the NATS handler that runs each request in a goroutine of its own.
func (a *answerer) with(handle handler) nats.MsgHandler {
	return func(request *nats.Msg) {
		// A reply goes out with the worker's rights, so a client must not aim it
		// at the ledger, at a worker, or at an inbox that all can read.
		if request.Reply != "" && !strings.HasPrefix(request.Reply, inboxPrefix) {
			if strings.HasPrefix(request.Reply, nats.InboxPrefix) {
				refuse(request, fault.New("usage", "other clients could read a reply in "+nats.InboxPrefix, "set the client's inbox prefix to "+inboxPrefix+"USER"))
			}
			return
		}
		select {
		case a.slots <- struct{}{}:
		default:
			refuse(request, fault.New("busy", fmt.Sprintf("the worker has %d calls from NATS under way", maxCalls), "try again later"))
			return
		}
		go func() {
			defer func() { <-a.slots }()
			if request.Header.Get(partsHeader) == "" {
				_ = request.Respond(a.whole(handle(context.Background(), request)))
			} else {
				a.inParts(request, handle)
			}
		}()
	}
}

func refuse(request *nats.Msg, why error) { _ = request.Respond(encode(api.Failure(why))) }

func encode[T api.Reply | api.Request | envelope | record](value T) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // these types always marshal
	return data.Bytes()
}

func (a *answerer) partSize() int { return int(a.link.MaxPayload()) - headerRoom }

// whole fits a reply into one message. The outcome and the token matter more than the view.
func (a *answerer) whole(reply api.Reply) []byte {
	data := encode(reply)
	if len(data) > a.partSize() {
		reply.View = ""
		reply.Notes = append(reply.Notes, "the view is too large for one NATS message; ask for one page of it, or for the reply in parts")
		data = encode(reply)
	}
	return data
}

// inParts returns when the work is over and the caller has hung up.
func (a *answerer) inParts(request *nats.Msg, handle handler) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c := &call{next: a.parts + rand.Text(), done: make(chan struct{}), hangUp: cancel, idle: time.AfterFunc(abandoned, cancel)}
	defer c.idle.Stop()
	a.calls.Store(c.next, c)
	defer a.calls.Delete(c.next)
	go func() {
		defer close(c.done)
		c.reply = encode(handle(ctx, request))
	}()
	if last := a.sendPart(request, c, 0, firstWait); !last {
		<-ctx.Done()
	}
	<-c.done
}

func (a *answerer) onPart(request *nats.Msg) {
	found, known := a.calls.Load(request.Subject)
	offset, err := strconv.Atoi(string(request.Data))
	switch {
	case known && string(request.Data) == hangUp:
		found.(*call).hangUp()
	case !strings.HasPrefix(request.Reply, inboxPrefix):
	case !known || err != nil || offset < 0:
		_ = request.Respond(nil) // which leaves the caller's JSON unfinished
	default:
		found.(*call).idle.Reset(abandoned)
		go a.sendPart(request, found.(*call), offset, partWait)
	}
}

func (a *answerer) sendPart(request *nats.Msg, c *call, offset int, wait time.Duration) (last bool) {
	part := &nats.Msg{}
	select {
	case <-c.done:
		rest := c.reply[min(offset, len(c.reply)):]
		part.Data = rest[:min(len(rest), a.partSize())]
		last = len(part.Data) == len(rest)
	case <-time.After(wait):
	}
	if !last {
		part.Header = nats.Header{nextHeader: {c.next}}
	}
	_ = request.RespondMsg(part) // the caller asks again, or reports that it does not know
	return last
}

// finish gives callers a moment to fetch their last replies.
func (a *answerer) finish(ctx context.Context) {
	for range cap(a.slots) {
		select {
		case a.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
	}
}
