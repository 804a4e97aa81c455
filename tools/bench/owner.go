package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"keyusher/internal/api"
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

// attended times logins that need the owner, who answers at once in the console.
func (b *bench) attended() {
	const approved, typed = "login: approved by the owner", "login: code typed in a take-over"
	b.ifWanted(func(t rig.T) {
		owner, target := b.openConsole(t), b.plain(t, b.worker, nil, "--ask")
		b.atOurDoors(approved, func(a *agent) {
			a.enterHelped(target, "waiting", func() { owner.ask(http.MethodPost, "call", `{"op": "approve"}`) })
		})
	}, approved)
	b.ifWanted(func(t rig.T) {
		shop := apps.StartTextingShop(t)
		owner, target := b.openConsole(t), b.store(b.worker, shop.App())
		b.atOurDoors(typed, func(a *agent) {
			a.enterHelped(target, "needs_human", func() {
				seat := owner.takeOver()
				defer seat.leave()
				seat.send(order{Kind: "click", X: apps.AnswerX, Y: apps.AnswerY}, order{Kind: "text", Text: shop.Answer}, order{Kind: "key", Key: "Enter"})
				seat.await("over")
			})
		})
	}, typed)
}

// enterHelped is enter for a login that stops with the code until it gets help.
func (a *agent) enterHelped(s site, code string, help func()) {
	a.open, a.view = true, ""
	if err := rig.Try(func() { a.view = a.login(s) }); !strings.Contains(fmt.Sprint(err, a.view), code) {
		a.t.Fatalf("the login did not answer %s: %v\n%s", code, err, a.view)
	}
	help()
	a.act(api.Request{Op: api.Wait, Text: s.Inside})
	a.sees(s.Inside)
}

func (b *bench) passkey() {
	const row = "login: passkey"
	b.ifWanted(func(t rig.T) {
		shop, _ := apps.StartPasskeyShop(t, false)
		a, target := b.sides[0].agent(t), b.store(b.worker, shop.App())
		a.enter(target)
		seat := b.openConsole(t).takeOver()
		seat.send(order{Kind: "enrol"})
		seat.await("enrolling")
		seat.send(order{Kind: "click", X: apps.ButtonX, Y: apps.ButtonY})
		seat.await("enrolled")
		seat.leave()
		a.act(api.Request{Op: api.Wait, Text: target.Inside})
		a.leave()
		b.atOurDoors(row, func(a *agent) {
			if a.enter(target); shop.Passwords.Load() != 1 {
				t.Fatalf("the login sent the password")
			}
		})
	}, row)
}

// console sends what the console's page does, with no browser to take the processor.
type console struct {
	t         rig.T
	url, pass string
}

func (b *bench) openConsole(t rig.T) console {
	link := rig.Extract(t, `(http\S+#\S+)`, rig.Output(t, b.worker.OwnerCommand("owner", "console")))
	c := console{t: t}
	c.url, c.pass, _ = strings.Cut(link, "#")
	c.pass = c.ask(http.MethodPost, "sign-in", "").Token
	return c
}

func (c console) ask(method, path, body string) (reply api.Reply) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"api/"+path, strings.NewReader(body))
	rig.Check(c.t, err)
	request.Header.Set("Authorization", "Bearer "+c.pass)
	response, err := http.DefaultClient.Do(request)
	rig.Check(c.t, err)
	defer func() { _ = response.Body.Close() }()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Error != nil {
		c.t.Fatalf("the console's %s: %v, %v", path, err, reply.Error)
	}
	return reply
}

type order struct {
	Kind, Pass, Session, Text, Key string
	X, Y                           int
}

type seat struct {
	t    rig.T
	conn *websocket.Conn
}

// takeOver returns once a picture of the only session has come.
func (c console) takeOver() seat {
	sessions := c.ask(http.MethodGet, "state", "").Sessions
	if len(sessions) != 1 {
		c.t.Fatalf("%d sessions are open, not one", len(sessions))
	}
	conn, _, err := websocket.Dial(c.t.Context(), c.url+"api/seat", nil)
	rig.Check(c.t, err)
	conn.SetReadLimit(-1)
	s := seat{c.t, conn}
	s.send(order{Kind: "take", Pass: c.pass, Session: sessions[0].ID}, order{Kind: "look"})
	s.await("seated")
	s.await("picture")
	return s
}

func (s seat) leave() { _ = s.conn.Close(websocket.StatusNormalClosure, "") }

func (s seat) send(orders ...order) {
	for _, o := range orders {
		rig.Check(s.t, wsjson.Write(s.t.Context(), s.conn, o))
	}
}

func (s seat) await(kind string) {
	ctx, cancel := lasting(s.t)
	defer cancel()
	var report struct {
		api.Reply
		Kind string
	}
	if err := wsjson.Read(ctx, s.conn, &report); err != nil || report.Kind != kind || report.Error != nil {
		s.t.Fatalf("the console sent %q, not %q: %v, %v", report.Kind, kind, err, report.Error)
	}
}
