package chrome

import (
	"context"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// conn speaks the DevTools protocol over chromedp's pipe. chromedp's own
// Browser does not fit: the login needs all events in one order, popups held
// until they are guarded, and commands sent without waiting for each reply.
type conn struct {
	pipe *chromedp.PipeConn
	lost chan struct{}

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan *cdproto.Message
}

// read hands each event to handle, in order, until the pipe closes. A reply is
// delivered only after the events that came before it.
func (c *conn) read(handle func(*cdproto.Message)) {
	defer close(c.lost)
	for {
		message := new(cdproto.Message)
		if c.pipe.Read(context.Background(), message) != nil {
			return
		}
		if message.ID == 0 {
			handle(message)
		} else if reply := c.forget(message.ID); reply != nil {
			reply <- message
		}
	}
}

func (c *conn) forget(id int64) chan *cdproto.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.waiting[id]
	delete(c.waiting, id)
	return reply
}

// Endpoint is one protocol session: the browser, a tab, a cross-site frame or a worker.
type Endpoint struct {
	conn *conn
	id   target.SessionID
	// gone closes on detach, after which Chrome may never answer.
	gone chan struct{}
}

// Pending is a command that was sent.
type Pending[R any] struct {
	via   *Endpoint
	id    int64
	reply chan *cdproto.Message
}

func (e *Endpoint) write(method string, params jsonv2.Value, reply chan *cdproto.Message) int64 {
	c := e.conn
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	if reply != nil {
		c.waiting[id] = reply
	}
	c.mu.Unlock()
	// A failed write means a closed pipe, which the reader reports.
	_ = c.pipe.Write(context.Background(), &cdproto.Message{ID: id, SessionID: e.id, Method: cdproto.MethodType(method), Params: params})
	return id
}

// Send sends a command whose result does not matter.
func Send[P, R any](e *Endpoint, command cdp.Command[P, R], params P) {
	e.write(command.Method, Encode(params), nil)
}

// Start sends a command, and leaves the waiting to the caller.
func Start[P, R any](e *Endpoint, command cdp.Command[P, R], params P) Pending[R] {
	reply := make(chan *cdproto.Message, 1)
	return Pending[R]{e, e.write(command.Method, Encode(params), reply), reply}
}

// Call sends a command and waits for its result.
func Call[P, R any](ctx context.Context, e *Endpoint, command cdp.Command[P, R], params P) (R, error) {
	return Start(e, command, params).Wait(ctx)
}

// Wait returns the result, or gives up on it.
func (p Pending[R]) Wait(ctx context.Context) (R, error) {
	defer p.Ignore()
	return p.Peek(ctx)
}

// Peek is Wait, but may be tried again if the context ends first. Chrome's error texts can
// quote a page, so each becomes ErrMoved: in practice they all mean that the target has gone.
func (p Pending[R]) Peek(ctx context.Context) (result R, err error) {
	select {
	case message := <-p.reply:
		if message.Error != nil || jsonv2.Unmarshal(message.Result, &result, chromedp.DefaultUnmarshalOptions) != nil {
			return result, ErrMoved
		}
		return result, nil
	case <-p.via.gone:
		return result, ErrMoved
	case <-p.via.conn.lost:
		return result, ErrBrowserLost
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// Ignore gives up on the result.
func (p Pending[R]) Ignore() { p.via.conn.forget(p.id) }

func Encode[T any](value T) jsonv2.Value {
	// Only our own plain structs, strings and numbers come here.
	data, _ := jsonv2.Marshal(value, chromedp.DefaultMarshalOptions)
	return data
}

func Decode[T any](data jsonv2.Value) (value T, ok bool) {
	err := jsonv2.Unmarshal(data, &value, chromedp.DefaultUnmarshalOptions)
	return value, err == nil
}

// Sent reports whether there is a command at all.
func (p Pending[R]) Sent() bool { return p.via != nil }
