package fleet

import (
	"context"
	"errors"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/config"
)

// Client is an api.Service that calls a fleet through NATS, as the bearer of a token.
type Client struct {
	link  *link
	token string
}

// Dial connects a client. Close ends it.
func Dial(cfg config.NATS, token string) (*Client, error) {
	l, err := dial(cfg, "keyusher client")
	if err != nil {
		return nil, err
	}
	return &Client{l, token}, nil
}

// Close sends what is left to send, and disconnects.
func (c *Client) Close() { c.link.Close() }

// Call delivers the request to one worker, once. A job that no worker has room
// for waits in the queue of any of them.
func (c *Client) Call(ctx context.Context, req api.Request) api.Reply {
	subjects := []string{callsSubject}
	if isJob(req) {
		subjects = []string{jobsSubject, callsSubject}
	}
	for _, subject := range subjects {
		if reply, err := c.link.ask(ctx, subject, c.token, encode(req)); !errors.Is(err, errNobody) {
			return orFailure(reply, err)
		}
	}
	return api.Failure(fault.New("no_worker", "no worker is connected to this NATS account", "start one with `keyusher serve --nats URL`"))
}

func isJob(req api.Request) bool { return req.Op == api.Login && req.SignedJob != "" }
