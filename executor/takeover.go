package executor

import (
	"context"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/executor/internal/gate"
	"keyusher/fault"
	"keyusher/login"
	"keyusher/secret"
)

// Takeover is a person's hold on a session. While it lasts, the agent can
// neither see nor act.
type Takeover struct {
	// Start is where on the page the person's part begins, or zero.
	Start Spot

	s        *Session
	release  sync.Once
	released bool // guarded by the session's turn
}

// Spot is a place in a Picture.
type Spot struct{ X, Y float64 }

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
	Text         secret.Value
	Key          string
}

const gestureTimeout = 10 * time.Second

var (
	errLoggedIn    = fault.New("not_waiting", "the login has already succeeded", "hand the session back")
	errNothingSent = fault.New("not_waiting", "the page sent nothing", "check your answer, and press the site's own button")
	errChosenPage  = fault.New("refused", "the agent has acted since the site got the password, so the vault fills nothing on this page",
		"finish the site's steps yourself, or end the session and have the agent log in again")
)

// TakeOver gives the session to a person until Release.
func (s *Session) TakeOver(ctx context.Context) (*Takeover, error) {
	return inTurn(ctx, s, func(ctx context.Context) (*Takeover, error) {
		if !s.gate.TakeOver() {
			return nil, ErrTakenOver
		}
		s.browser.Update(func() { s.browser.Changes++ }) // Resume looks more often from now on
		s.browser.DrawAll(ctx)
		t := &Takeover{s: s}
		if s.waitsForHuman() {
			t.Start = s.showPersonsPlace(ctx)
		}
		return t, nil
	})
}

func (s *Session) readForPerson(ctx context.Context) (*chrome.Snapshot, *login.Page, error) {
	snap, err := s.browser.Capture(ctx, chrome.CaptureOptions{Login: true})
	if err != nil {
		return nil, nil, err
	}
	return snap, login.Read(snap.Page), nil
}

// showPersonsPlace scrolls to the obstacle, and focuses it if it takes text. A page that hinders this is shown as it is.
func (s *Session) showPersonsPlace(ctx context.Context) Spot {
	ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, chrome.ErrTimeout)
	defer cancel()
	snap, page, err := s.readForPerson(ctx)
	if err != nil {
		return Spot{}
	}
	place := page.PersonsPlace()
	if place != nil && page.IsFreeForPerson(place) {
		_ = snap.Element(place).Run(ctx, "focusOn")
	}
	// A frame in another process has coordinates of its own, so the frame stands for it.
	for place != nil && snap.Element(place).Doc.Via != snap.Tab.Via {
		place = place.Parent
	}
	if place == nil {
		return Spot{}
	}
	at, _ := s.browser.PointAt(ctx, snap.Element(place))
	return Spot{at.X, at.Y}
}

// Release empties the fields that the person typed into, and gives the session
// back to the agent.
func (t *Takeover) Release() {
	t.release.Do(func() {
		_ = t.s.withTurn(context.Background(), func(context.Context) error {
			ctx, cancel := t.s.aftermath(3 * time.Second)
			defer cancel()
			t.released = true
			return t.s.gate.HandBack(ctx)
		})
	})
}

// Input passes a gesture to the page.
func (t *Takeover) Input(ctx context.Context, g Gesture) error {
	s := t.s
	return s.withTurn(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeoutCause(ctx, gestureTimeout, chrome.ErrTimeout)
		defer cancel()
		if t.released {
			return errClosed
		}
		defer s.browser.Update(func() { s.browser.Changes++ })
		return t.apply(ctx, g)
	})
}

func (t *Takeover) apply(ctx context.Context, g Gesture) error {
	s, at := t.s, chrome.Aim{X: g.X, Y: g.Y}
	via := chrome.Locked(s.browser, s.browser.Current).Via
	if g.Kind != GestureText && g.Key != "Backspace" {
		s.gate.PersonLeftField()
	}
	if g.Kind == GestureDone || (g.Kind == GestureClick || g.Key == "Enter") && s.waitsForHuman() && t.submitsEmptyLogin(ctx, g) {
		return t.goOn(ctx)
	}
	event := chrome.Mouse("mouseMoved", at, 1)
	switch g.Kind {
	case GestureClick:
		return chrome.ClickAt(ctx, via, at, 1)
	case GestureText:
		return s.gate.TypeForPerson(ctx, via, g.Text)
	case GestureKey:
		if g.Key == "Backspace" {
			s.gate.PersonErased()
		} else if utf8.RuneCountInString(g.Key) == 1 {
			return s.gate.TypeForPerson(ctx, via, secret.New(g.Key))
		}
		return chrome.PressNamed(ctx, via, g.Key)
	case GestureDown:
		event = chrome.Mouse("mousePressed", at, 1)
	case GestureUp:
		event = chrome.Mouse("mouseReleased", at, 1)
	case GestureDrag:
		event.Buttons, event.ClickCount = 1, 0
	case GestureScroll:
		return chrome.TurnWheel(ctx, via, Place{X: g.X, Y: g.Y}, Place{Y: g.DeltaY}, 0)
	default:
		return fault.New("bad_request", "there is no such gesture", "use the console as the worker serves it")
	}
	return chrome.Dispatched(ctx, chrome.Start(via, input.DispatchMouseEvent, event))
}

// goOn sends the person's answer if the page needs no more, and else has the login go on.
func (t *Takeover) goOn(ctx context.Context) error {
	s := t.s
	if !s.waitsForHuman() {
		return errLoggedIn
	}
	if snap, page, err := s.readForPerson(ctx); err == nil {
		if field, button := page.PersonsAnswer(); field != nil {
			return t.sendAnswer(ctx, snap, field, button)
		}
	}
	if s.loop.state.StaysOnPage(s.gate.Standing()) {
		return errChosenPage
	}
	s.gate.PersonIsDone()
	return nil
}

// sendAnswer clicks the form's button, or presses Enter in the field.
func (t *Takeover) sendAnswer(ctx context.Context, snap *chrome.Snapshot, field, button *dom.Node) error {
	b := t.s.browser
	sent := b.Mark()
	if button == nil || b.Click(ctx, snap.Element(button), 1) != nil {
		if err := snap.Element(field).Run(ctx, "focusOn"); err != nil {
			return err
		}
		if err := chrome.PressNamed(ctx, snap.Tab.Via, "Enter"); err != nil {
			return err
		}
	}
	if !b.Until(ctx, buttonPatience, func() bool { return !sent.Silent() }) {
		return errNothingSent
	}
	return nil
}

// submitsEmptyLogin reports whether a gesture would send a login form that still
// lacks its password. The person means "go on", and would waste their CAPTCHA.
func (t *Takeover) submitsEmptyLogin(ctx context.Context, g Gesture) bool {
	snap, page, err := t.s.readForPerson(ctx)
	if err != nil {
		return false
	}
	form, field := page.AwaitsVault()
	if form == nil || form.Submit == nil && g.Kind == GestureClick {
		return false
	}
	if g.Kind != GestureClick {
		// Enter on another button, or in a widget's own frame, is the widget's.
		for n := range snap.Page.Root.All() {
			if n.Is(dom.Focused) && n.Owner() == field.Owner() && (n.IsTextField() || n == form.Submit) {
				return true
			}
		}
		return false
	}
	button := snap.Element(form.Submit)
	hit, _ := chrome.Run[bool](ctx, button.Doc, "isAt", chrome.Arg(button.ID), chrome.Arg(g.X), chrome.Arg(g.Y))
	return hit && button.Doc == snap.Top()
}

// EnrolPasskey lets the site create one passkey, while the person drives it
// there, and returns the passkey for the vault. It calls ready once the site may ask.
func (t *Takeover) EnrolPasskey(ctx context.Context, ready func()) (secret.Passkey, error) {
	// In turn, so that no authenticator is added after Release has taken it away.
	if err := t.s.withTurn(ctx, func(ctx context.Context) error {
		if t.released {
			return gate.ErrNoPasskey
		}
		return t.s.gate.BeginEnrolment(ctx)
	}); err != nil {
		return secret.Passkey{}, err
	}
	ready()
	return t.s.gate.AwaitEnrolment(ctx)
}
