package executor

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

// endpoint is one protocol session: the browser, a tab, a cross-site frame or a worker.
type endpoint struct {
	conn *conn
	id   target.SessionID
	// gone closes on detach, after which Chrome may never answer.
	gone chan struct{}
}

// pending is a command that was sent.
type pending[R any] struct {
	via   *endpoint
	id    int64
	reply chan *cdproto.Message
}

func (e *endpoint) write(method string, params jsonv2.Value, reply chan *cdproto.Message) int64 {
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

// send sends a command whose result does not matter.
func send[P, R any](e *endpoint, command cdp.Command[P, R], params P) {
	e.write(command.Method, encode(params), nil)
}

// start sends a command, and leaves the waiting to the caller.
func start[P, R any](e *endpoint, command cdp.Command[P, R], params P) pending[R] {
	reply := make(chan *cdproto.Message, 1)
	return pending[R]{e, e.write(command.Method, encode(params), reply), reply}
}

// call sends a command and waits for its result.
func call[P, R any](ctx context.Context, e *endpoint, command cdp.Command[P, R], params P) (R, error) {
	return start(e, command, params).wait(ctx)
}

// wait returns the result. Chrome's error texts can quote a page, so each one
// becomes errMoved: in practice they all mean that the target has gone.
func (p pending[R]) wait(ctx context.Context) (result R, err error) {
	defer p.ignore()
	select {
	case message := <-p.reply:
		if message.Error != nil || jsonv2.Unmarshal(message.Result, &result, chromedp.DefaultUnmarshalOptions) != nil {
			return result, errMoved
		}
		return result, nil
	case <-p.via.gone:
		return result, errMoved
	case <-p.via.conn.lost:
		return result, errBrowserLost
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// ignore gives up on the result.
func (p pending[R]) ignore() { p.via.conn.forget(p.id) }

func encode[T any](value T) jsonv2.Value {
	// Only our own plain structs, strings and numbers come here.
	data, _ := jsonv2.Marshal(value, chromedp.DefaultMarshalOptions)
	return data
}

func decode[T any](data jsonv2.Value) (value T, ok bool) {
	err := jsonv2.Unmarshal(data, &value, chromedp.DefaultUnmarshalOptions)
	return value, err == nil
}
