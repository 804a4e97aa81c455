package console

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyusher/executor"
	"keyusher/fault"
	"keyusher/internal/worker"
	"keyusher/secret"
)

// A take-over lasts as long as one WebSocket, so a closed tab ends it.
const (
	// heartbeat finds a connection that dropped without a word, within twice its length.
	heartbeat = 10 * time.Second
	// longestPause gives the agent back a session that its owner has walked away from.
	longestPause = 10 * time.Minute
)

// order is a message from the page: "take" first, then "look", "enrol" or a gesture.
type order struct {
	Kind          string
	Pass, Session string
	X, Y, DeltaY  float64
	Text, Key     string
}

// report is a message to the page. It is Report in page/worker.js.
type report struct {
	Kind     string `json:"kind"` // seated, picture, enrolling, enrolled, problem or over
	JPEG     []byte `json:"jpeg,omitempty"`
	Origin   string `json:"origin,omitempty"`
	Approved bool   `json:"approved,omitempty"`
	MayEnrol bool   `json:"may_enrol,omitempty"`
	// X and Y are where the person's part begins.
	X     float64      `json:"x,omitempty"`
	Y     float64      `json:"y,omitempty"`
	Why   string       `json:"why,omitempty"`
	Error *fault.Error `json:"error,omitempty"`
}

func pictureReport(p executor.Picture) report {
	return report{Kind: "picture", JPEG: p.JPEG, Origin: p.Origin.String(), Approved: p.Approved}
}

// sitting is one take-over, on the console's side.
type sitting struct {
	worker.Seat
	conn      *websocket.Conn
	looks     chan struct{}
	enrolling atomic.Bool
	helpers   sync.WaitGroup
}

func (c *Console) seat(w http.ResponseWriter, r *http.Request) {
	options := &websocket.AcceptOptions{}
	if !c.public.Opaque() {
		options.OriginPatterns = []string{c.public.String()}
	}
	conn, err := websocket.Accept(w, r, options) // it refuses other origins
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(websocket.StatusNormalClosure, "") }()
	conn.SetReadLimit(maxMessage)
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	s := &sitting{conn: conn, looks: make(chan struct{}, 1)}

	// A browser cannot set a WebSocket's headers, so the pass is in the first message.
	first, err := s.read(ctx, heartbeat)
	signedIn := func() bool { return c.passes.valid(signIn, first.Pass) }
	if err != nil || !signedIn() {
		s.send(ctx, report{Kind: "over", Error: errSignedOut()})
		return
	}
	if s.Seat, err = c.desk.TakeOver(ctx, first.Session); err != nil {
		s.send(ctx, report{Kind: "over", Error: fault.From(err)})
		return
	}
	defer s.Release()
	s.send(ctx, report{Kind: "seated", X: s.Start().X, Y: s.Start().Y})
	s.helpers.Go(func() { s.show(ctx, c.desk, first.Session) })
	s.helpers.Go(func() {
		defer cancel()
		s.supervise(ctx, signedIn)
	})
	s.obey(ctx, signedIn)
	cancel()
	s.helpers.Wait()
}

func (s *sitting) read(ctx context.Context, limit time.Duration) (o order, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err = wsjson.Read(ctx, s.conn, &o)
	return o, err
}

// send needs no result: a failed write closes the connection, which ends obey.
func (s *sitting) send(ctx context.Context, r report) {
	ctx, cancel := context.WithTimeout(ctx, 2*heartbeat)
	defer cancel()
	_ = wsjson.Write(ctx, s.conn, r)
}

// obey carries out the page's orders, in their order, until it has gone.
func (s *sitting) obey(ctx context.Context, signedIn func() bool) {
	// Gestures queue, since one may wait for the login, and a reader must answer pings.
	gestures := make(chan executor.Gesture, 1024)
	defer close(gestures)
	s.helpers.Go(func() {
		for g := range gestures {
			if err := s.Input(ctx, g); err != nil && ctx.Err() == nil {
				s.send(ctx, report{Kind: "problem", Error: fault.From(err)})
			}
		}
	})
	for touched := time.Now(); ; {
		o, err := s.read(ctx, longestPause-time.Since(touched))
		if err != nil || !signedIn() {
			return
		}
		if o.Kind == "look" {
			select {
			case s.looks <- struct{}{}:
			default:
			}
			continue
		}
		if touched = time.Now(); o.Kind == "enrol" {
			s.helpers.Go(func() { s.enrol(ctx) })
			continue
		}
		select {
		case gestures <- executor.Gesture{Kind: executor.GestureKind(o.Kind), X: o.X, Y: o.Y, DeltaY: o.DeltaY, Text: secret.New(o.Text), Key: o.Key}:
		case <-ctx.Done():
		}
	}
}

// show takes a picture for each look, so a hidden tab costs nothing and a slow
// line gets no backlog.
func (s *sitting) show(ctx context.Context, desk worker.Desk, session string) {
	var last executor.Picture
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.looks:
		}
		// While a page loads there is no picture, and the last one stands.
		r := report{Kind: "picture"}
		if p, err := desk.Picture(ctx, session); err == nil && (p.Origin != last.Origin || !bytes.Equal(p.JPEG, last.JPEG)) {
			last, r = p, pictureReport(p)
			r.MayEnrol = s.MayEnrol(p)
		}
		s.send(ctx, r)
	}
}

// supervise returns when the person is no longer needed, or no longer there.
func (s *sitting) supervise(ctx context.Context, signedIn func() bool) {
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case why := <-s.Over():
			s.send(ctx, report{Kind: "over", Why: why})
			_ = s.conn.Close(websocket.StatusNormalClosure, "")
			return
		case <-beats.C:
			brief, cancel := context.WithTimeout(ctx, heartbeat)
			err := s.conn.Ping(brief)
			if cancel(); err != nil || !signedIn() {
				return
			}
		}
	}
}

func (s *sitting) enrol(ctx context.Context) {
	if !s.enrolling.CompareAndSwap(false, true) {
		return
	}
	result := report{Kind: "enrolled"}
	if err := s.EnrolPasskey(ctx, func() { s.send(ctx, report{Kind: "enrolling"}) }); err != nil {
		result = report{Kind: "problem", Error: fault.From(err)}
	}
	s.enrolling.Store(false)
	s.send(ctx, result)
}
