package executor

import (
	"context"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/scrub"
)

// Takeover is a person's hold on a session. While it lasts, the agent can
// neither see nor act. It is for the owner alone: it shows pixels.
type Takeover struct {
	s       *Session
	release sync.Once
	// The session's turn guards the rest.
	typed    string // since the focus last moved
	released bool
}

// ErrTakenOver answers the agent's calls while a person has the session.
var ErrTakenOver = errTakenOver

// Picture is the current tab as a person sees it. Gestures use its pixels.
type Picture struct {
	JPEG []byte
	// Origin is the browser's word on the page, which the page cannot forge.
	Origin   origin.Origin
	Approved bool
}

// GestureKind names what a person did.
type GestureKind string

// The gestures.
const (
	GestureClick  GestureKind = "click"  // X, Y
	GestureDown   GestureKind = "down"   // X, Y: the start of a drag
	GestureDrag   GestureKind = "drag"   // X, Y
	GestureUp     GestureKind = "up"     // X, Y
	GestureScroll GestureKind = "scroll" // X, Y, DeltaY
	GestureText   GestureKind = "text"   // Text
	GestureKey    GestureKind = "key"    // Key, such as Enter or Backspace
	GestureDone   GestureKind = "done"   // the person's part is done: the login goes on
)

// Gesture is one input of a person's.
type Gesture struct {
	Kind         GestureKind
	X, Y, DeltaY float64
	Text         scrub.Secret
	Key          string
}

const gestureTimeout = 10 * time.Second

// TakeOver gives the session to a person until Release.
func (s *Session) TakeOver(ctx context.Context) (*Takeover, error) {
	return inTurn(ctx, s, func(ctx context.Context) (*Takeover, error) {
		if !s.takenOver.CompareAndSwap(false, true) {
			return nil, errTakenOver
		}
		s.update(func() { s.changes++ }) // Resume looks more often from now on
		return &Takeover{s: s}, nil
	})
}

// Release empties the fields that the person typed into, and gives the session
// back to the agent.
func (t *Takeover) Release() {
	t.release.Do(func() {
		s := t.s
		_, _ = inTurn(context.Background(), s, func(context.Context) (struct{}, error) {
			ctx, cancel := s.aftermath(3 * time.Second)
			defer cancel()
			t.released = true
			t.learnTyped()
			s.dropAuthenticator()
			defer s.takenOver.Store(false)
			return struct{}{}, s.clearFields(ctx)
		})
	})
}

// Picture photographs the current tab. It takes no turn, so it also shows a
// login that is going on.
func (t *Takeover) Picture(ctx context.Context) (Picture, error) {
	s := t.s
	ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, errTimeout)
	defer cancel()
	for {
		var current *tab
		var doc *document
		var at origin.Origin
		if !s.until(ctx, forever, func() bool {
			current = s.current()
			doc, at = current.top.doc, origin.Of(current.top.url)
			return !current.top.moving()
		}) {
			return Picture{}, stopped(ctx)
		}
		shot, err := call(ctx, current.via, page.CaptureScreenshot, page.CaptureScreenshotParams{
			Format: "jpeg", Quality: new(int64(70)), OptimizeForSpeed: new(true),
		})
		// A picture of one document must not carry another's origin.
		if err == nil && !locked(s.browser, func() bool { return doc.gone }) {
			return Picture{shot.Data, at, s.trusts(at)}, nil
		}
		s.until(ctx, 100*time.Millisecond, func() bool { return ctx.Err() != nil })
		if ctx.Err() != nil || s.dead() {
			return Picture{}, stopped(ctx)
		}
	}
}

// Input passes a gesture to the page.
func (t *Takeover) Input(ctx context.Context, g Gesture) error {
	s := t.s
	_, err := inTurn(ctx, s, func(ctx context.Context) (struct{}, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, errTimeout)
		defer cancel()
		if t.released {
			return struct{}{}, errClosed
		}
		defer s.update(func() { s.changes++ })
		return struct{}{}, t.apply(ctx, g)
	})
	return err
}

func (t *Takeover) apply(ctx context.Context, g Gesture) error {
	s, at := t.s, aim{X: g.X, Y: g.Y}
	via := locked(s.browser, s.current).via
	if g.Kind != GestureText && g.Key != "Backspace" {
		t.learnTyped()
	}
	if g.Kind == GestureDone || (g.Kind == GestureClick || g.Key == "Enter") && s.waitsForHuman() && t.submitsEmptyLogin(ctx, g) {
		if s.waitsForHuman() {
			s.login.personal = true
		}
		return nil
	}
	event := mouse("mouseMoved", at, 1)
	switch g.Kind {
	case GestureClick:
		return clickAt(ctx, via, at, 1)
	case GestureText:
		return t.typeSecretly(ctx, via, g.Text.Reveal())
	case GestureKey:
		if _, size := utf8.DecodeLastRuneInString(t.typed); g.Key == "Backspace" {
			t.typed = t.typed[:len(t.typed)-size]
		} else if utf8.RuneCountInString(g.Key) == 1 {
			return t.typeSecretly(ctx, via, g.Key)
		}
		return pressNamed(ctx, via, g.Key)
	case GestureDown:
		event = mouse("mousePressed", at, 1)
	case GestureUp:
		event = mouse("mouseReleased", at, 1)
	case GestureDrag:
		event.Buttons, event.ClickCount = 1, 0
	case GestureScroll:
		event = mouse("mouseWheel", at, 0)
		event.DeltaY = g.DeltaY
	default:
		return fault.New("bad_request", "there is no such gesture", "use the console as the worker serves it")
	}
	return dispatched(ctx, start(via, input.DispatchMouseEvent, event))
}

// typeSecretly types a person's text, into fields that no view will read.
func (t *Takeover) typeSecretly(ctx context.Context, via *endpoint, text string) error {
	t.typed += text
	for _, r := range text {
		// Code boxes pass the focus on with each key.
		for _, doc := range locked(t.s.browser, t.s.documents) {
			if _, err := run[nothing](ctx, doc, "claimForPerson"); err == nil {
				doc.filled.Store(true)
			}
		}
		if err := typeText(ctx, via, string(r)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Takeover) learnTyped() {
	t.s.scrubber.Add(scrub.Typed, scrub.NewSecret(t.typed))
	t.typed = ""
}

// submitsEmptyLogin reports whether a gesture would send a login form that still
// lacks its password. The person means "go on", and would waste their CAPTCHA.
func (t *Takeover) submitsEmptyLogin(ctx context.Context, g Gesture) bool {
	snap, err := t.s.capture(ctx, captureOptions{Login: true})
	if err != nil {
		return false
	}
	form := formdetect.Detect(snap.page).Login()
	if form == nil || !form.Visible {
		return false
	}
	secret := form.Field(formdetect.RolePassword)
	if secret == nil {
		secret = form.Field(formdetect.RoleUsername)
	}
	if secret == nil || secret.Is(dom.Filled) || form.Submit == nil && g.Kind == GestureClick {
		return false
	}
	if g.Kind != GestureClick {
		// Enter on another button, or in a widget's own frame, is the widget's.
		for n := range snap.page.Root.All() {
			if n.Is(dom.Focused) && n.Owner() == secret.Owner() && (n.IsTextField() || n == form.Submit) {
				return true
			}
		}
		return false
	}
	button := snap.element(form.Submit)
	hit, _ := run[bool](ctx, button.doc, "isAt", arg(button.id), arg(g.X), arg(g.Y))
	return hit && button.doc == snap.top()
}
