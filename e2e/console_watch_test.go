package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"keyusher/internal/api"
	"keyusher/testpages/flows"
	"keyusher/testpages/rig"

	"github.com/chromedp/chromedp"
)

const orders = `<input class=answer aria-label=Note><button onclick="document.body.style.background = '#f88'">Delete all orders</button>`

func ordersShop(t *testing.T) *shop {
	s := newShop(t)
	s.ServeLogin("", orders, s.Admit)
	s.HandleFunc("GET /logout", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", MaxAge: -1})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	return s
}

func TestSessionHasAPageOfItsOwn(t *testing.T) {
	t.Parallel()
	site := ordersShop(t)
	w := site.attend(t, "/")
	first, other := w.expect("ok", "login", "shop"), w.expect("ok", "login", "shop").Session
	watched, button := first.Session, rig.Extract(t, `orders" \[ref=(e\d+)`, first.View)
	w.secrets["agent's note"] = "Quarterly figures follow"
	w.expect("ok", "reload", "--session", other)
	owner := openConsole(w)
	owner.sees("#sessions", watched)
	owner.sees("#sessions", other)
	owner.press("#trail", watched)
	owner.sees("#summary", "agent:local")
	owner.sees("#session-page", site.URL)

	// The agent works on while it is watched.
	door := w.Socket()
	for _, req := range []api.Request{
		{Op: api.Fill, Target: "Note", Text: w.secrets["agent's note"]}, {Op: api.Click, Target: button}, {Op: api.Click, Target: "e999"},
	} {
		req.Session = watched
		if reply := door.Call(t.Context(), req); reply.OK == (req.Target == "e999") {
			t.Fatalf("%s %s: %v", req.Op, req.Target, reply.Error)
		}
	}
	owner.until(`document.querySelector("#live").getContext("2d").getImageData(200, 200, 1, 1).data[2] < 160`)
	owner.sees("#trail", `button "Delete all orders"`)
	owner.sees("#trail", "on "+site.URL+"/")
	owner.sees("#trail .why", "ref")
	if trail := evaluate[string](owner, `document.querySelector("#trail").textContent`); strings.Contains(trail, "reload") || strings.Contains(trail, "by owner") {
		t.Errorf("the timeline has another session's action, or an approval that the owner never gave: %s", trail)
	}
	owner.photograph("session")

	w.expect("ok", "click", "Sign out", "--session", watched)
	owner.sees("#summary", "signed out")

	owner.press("#summary", "End")
	owner.sees("#trail", "the owner closed it")
	owner.until(`document.querySelector("#watch").hidden`)
	owner.press("#session", "← Overview")
	owner.counts("#sessions li", 1)
}

func TestTrailIsFilteredAndPaged(t *testing.T) {
	t.Parallel()
	site, w := ordersShop(t), newWorker(t)
	w.add("shop", site.URL, site.Account)
	w.Configure("limits.calls_per_second = 1000")
	w.serve()
	w.expect("ok", "login", "shop")
	w.expect("ok", "click", "Delete all orders")
	for range 60 {
		if reply := w.Socket().Call(t.Context(), api.Request{Op: api.View}); !reply.OK {
			t.Fatal(reply.Error)
		}
	}
	owner := openConsole(w)
	owner.sees("#trail li:first-child", "Delete all orders")
	choose := func(choice string) {
		evaluate[bool](owner, fmt.Sprintf(`((s) => (s.value = %q, s.dispatchEvent(new Event("input", {bubbles: true}))))(document.querySelector("#show"))`, choice))
	}
	choose("all")
	owner.counts("#trail li", 50)
	owner.press("#activity", "Older")
	owner.sees("#trail", "Delete all orders")
	owner.until(`document.querySelector("#older").disabled`)
	owner.press("#activity", "Newer")
	owner.counts("#trail li", 50)
	owner.do(chromedp.SendKeys(chromedp.CSS("#find"), "DELETE orders"))
	owner.counts("#trail li", 1)
	choose("refusals")
	owner.counts("#trail li", 0)
}

func TestConsoleShowsAConfirmationAndAKeptSecret(t *testing.T) {
	const token = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d"
	s := newStage(t)
	site := s.site(flows.Plain(flows.Pages{
		"/mirror": flows.HTML(`<a href="/signout">Log out</a><h1>Mirror</h1><form method="post" action="/save"><label>Server <input name="to"></label>
<label>Password <input name="pw" type="password" autocomplete="current-password"></label><button>Confirm</button></form>`),
		"/save": flows.HTML(`<h1>Mirror saved</h1><p>API key: ` + token),
	}))
	s.secrets["token"] = token
	s.want(site.login, "logged_in")
	s.gets("ok", "open", "/mirror")
	owner := openConsole(s.worker)
	for _, server := range []string{"https://first.test", "https://second.test"} {
		s.gets("ok", "fill", "Server", server)
		s.gets("waiting", "confirm")
		owner.sees("#waiting pre", "fill Server: "+server)
	}
	owner.sees("#waiting", "wants the password of "+site.login.Name)
	owner.sees("#waiting pre", `textbox "Server"`)
	owner.photograph("confirmation")
	owner.press("#waiting", "Approve")
	rig.Extract(t, `(Mirror saved)`, s.gets("ok", "wait", "--timeout", "90s"))

	s.gets("ok", "keep", "API key", "deploy")
	owner.sees("#kept", "deploy")
	s.printed.WriteString(evaluate[string](owner, `fetch("api/state?show=all", {headers: {Authorization: "Bearer " + localStorage.pass}}).then((r) => r.text())`))
}

func TestConsoleShowsARotation(t *testing.T) {
	w, site := serveEmpty(t), startClub(t)
	w.add("club", site.url, site.account)
	owner := openConsole(w)
	w.asOwner("", "vault", "rotate", "club")
	owner.sees("#rotations", "The new password works")
	owner.photograph("rotation")
}
