package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"keyusher/testpages/apps"
	"keyusher/testpages/rig"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

func TestConsolePictureCaptcha(t *testing.T) {
	t.Parallel()
	site := pictureShop(t)
	w := site.attend(t, "/")
	if reply := w.expect("needs_human", "login", "shop"); reply.Obstacle != "captcha" {
		t.Fatalf("%+v", reply)
	}
	solve := func(owner *person) {
		owner.click(answerSpot)
		owner.do(chromedp.KeyEvent(site.Answer))
		owner.seesColour(obstacleSpot, 0x88, 0xee, 0x88)
	}

	// A take-over cuts in on whatever the agent is doing.
	busy := w.command(t.Context(), "click", "No such thing", "--timeout", "30m")
	if err := busy.Start(); err != nil {
		t.Fatal(err)
	}
	owner := openConsole(w)
	owner.sees("#trail", "No such thing")
	owner.takeOver("#waiting", site.URL)
	if busy.Wait() == nil {
		t.Error("the agent's click succeeded")
	}
	owner.seesColour(obstacleSpot, 0xff, 0xdd, 0x88)
	owner.photograph("take-over")
	solve(owner)
	for _, verb := range [][]string{{"view"}, {"tabs"}, {"press", "Enter"}, {"login"}, {"close"}} {
		w.expect("taken_over", verb...)
	}
	for _, more := range [][]string{nil, {"--text", "Harbour"}} {
		if reply := w.expect("waiting", append([]string{"wait", "--timeout", "200ms"}, more...)...); reply.View+reply.URL+reply.Title != "" {
			t.Errorf("wait shows the page during a take-over: %+v", reply)
		}
	}

	// The owner's browser goes away, and leaves nothing half-filled.
	owner.leave()
	w.expect("ok", "wait", "--text", "Harbour", "--timeout", "90s")
	owner = openConsole(w)
	owner.takeOver("#waiting", site.URL)
	owner.seesColour(obstacleSpot, 0x88, 0x88, 0xff)
	site.gotPasswords(t, 0)

	// The site's own button means "go on", and the vault fills the rest.
	solve(owner)
	owner.click(buttonSpot)
	owner.sees("#notice", "Logged in to shop")
	if reply := w.loggedIn(); !strings.Contains(reply.View, "<secret>typed</secret>") {
		t.Errorf("what the person typed has no label:\n%s", reply.View)
	}
	site.gotPasswords(t, 1)
}

func TestConsoleWidgetCaptcha(t *testing.T) {
	for _, kind := range []string{"box", "slider"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			site, widget := widgetShop(t)
			w := site.attend(t, "/?"+kind, "--reach", widget)
			w.expect("needs_human", "login", "shop")
			owner := openConsole(w)
			owner.takeOver("#waiting", site.URL)
			owner.seesColour(spot{800, 410}, 0xff, 0xdd, 0x88)
			if x, y := owner.onScreen(obstacleSpot); kind == "slider" {
				end, _ := owner.onScreen(spot{800, 0})
				owner.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
					chromedp.MouseEvent("mouseMoved", end, y, chromedp.ButtonLeft),
					chromedp.MouseEvent("mouseReleased", end, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
			} else {
				owner.click(obstacleSpot)
			}
			// No agent waits, and nobody says that they are done.
			owner.sees("#sessions", "logged in")
			w.loggedIn()
			site.gotPasswords(t, 1)
		})
	}
}

func TestFingerDragsASliderOnAZoomedPicture(t *testing.T) {
	t.Parallel()
	site, widget := widgetShop(t)
	w := site.attend(t, "/?slider", "--reach", widget)
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	owner.do(chromedp.EmulateViewport(390, 820, chromedp.EmulateTouch))
	owner.takeOver("#waiting", site.URL)
	owner.seesColour(spot{800, 410}, 0xff, 0xdd, 0x88)
	owner.press("#seat", "Drag")
	x, y := owner.onScreen(obstacleSpot)
	for i, kind := range []input.DispatchTouchEventType{"touchStart", "touchMove", "touchMove", "touchEnd"} {
		finger := []*input.TouchPoint{{X: x + 130*float64(min(i, 2)), Y: y}}
		_, err := chromedp.Call(owner.tab, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: finger})
		rig.Check(t, err)
	}
	w.loggedIn()
}

func TestTextedCode(t *testing.T) {
	t.Parallel()
	site := textingShop(t)
	w := site.attend(t, "/")
	owner := openConsole(w)
	logins := int32(0)
	round := func(give func()) {
		t.Helper()
		if reply := w.expect("needs_human", "login", "shop"); reply.Obstacle != "code" {
			t.Fatalf("%+v", reply)
		}
		give()
		if view := w.expect("ok", "view").View; !strings.Contains(view, "Open invoices <secret>") {
			t.Errorf("the code has no label:\n%s", view)
		}
		logins++
		site.gotPasswords(t, logins)
		w.expect("ok", "close")
		owner.until(`!document.querySelector("#sessions li")`)
	}
	round(func() {
		owner.sees("#waiting", "The site asks for a code")
		owner.do(chromedp.SendKeys(chromedp.CSS("#waiting input"), site.Answer[:5]+" "+site.Answer[5:]))
		owner.press("#waiting", "Send code")
		owner.sees("#notice", "Logged in to shop")
		w.loggedIn()
	})
	round(func() { // into the page itself
		owner.takeOver("#waiting", site.URL)
		owner.click(answerSpot)
		owner.do(chromedp.SendKeys(chromedp.CSS("#text"), site.Answer))
		owner.press("#keys", "Type")
		owner.press("#keys", "Enter")
		owner.sees("#notice", "Logged in to shop")
		w.loggedIn()
	})
	round(func() { // from a terminal, to an agent that has clicked and now waits for the inside
		w.expect("ok", "click", "Resend")
		waiting := w.command(t.Context(), "wait", "--text", "Open invoices", "--timeout", "30m")
		if err := waiting.Start(); err != nil {
			t.Fatal(err)
		}
		rig.Eventually(t, "the agent waits", func() bool { return lastRecord(t, w).Op == "wait" })
		rig.Extract(t, `(outcome: logged_in)`, w.asOwner(site.Answer+"\r\n", "code"))
		if err := waiting.Wait(); err != nil {
			t.Errorf("the agent's wait: %v", err)
		}
	})
}

// One take-over lasts through both obstacles, and the code's last key sends it.
func TestCaptchaThenCodeBoxes(t *testing.T) {
	t.Parallel()
	const code = "804613"
	site := newShop(t)
	site.ServeLogin(picture, "", func(w http.ResponseWriter, _ *http.Request) {
		boxes := ""
		for i := range len(code) {
			boxes += fmt.Sprintf(`<input class=answer maxlength=1 inputmode=numeric style="width: 50px; left: %dpx">`, 460+60*i)
		}
		apps.Show(w, `<p>Enter the code that we sent to your phone.</p><form method=post action=/code><input type=hidden name=otp>`+boxes+`</form>
			<script>oninput = ({target}) => { target.form.otp.value += target.value; target.nextElementSibling?.focus();
				if (target.form.otp.value.length == 6) target.form.submit() }</script>`)
	})
	site.HandleFunc("POST /code", site.Admit)
	w := site.attend(t, "/")
	w.expect("needs_human", "login", "shop")
	owner := openConsole(w)
	owner.takeOver("#waiting", site.URL)
	owner.click(answerSpot)
	owner.do(chromedp.KeyEvent(site.Answer + "\r"))
	for deadline := time.Now().Add(rig.Patience); w.ask("sessions").Sessions[0].Obstacle != "code"; {
		if w.expect("waiting", "wait", "--timeout", "200ms"); time.Now().After(deadline) {
			t.Fatal("the login never came to the code")
		}
	}
	owner.click(spot{480, answerSpot.y})
	owner.do(chromedp.KeyEvent(code))
	if reply := w.loggedIn(); strings.Contains(reply.URL+reply.View, code) || !strings.Contains(reply.View, "<secret>typed</secret>") {
		t.Errorf("the code has no label: %+v", reply)
	}
	site.gotPasswords(t, 1)
}

func TestPushNeedsNoConsole(t *testing.T) {
	t.Parallel()
	site, approved := newShop(t), make(chan struct{})
	site.ServeLogin("", "", func(w http.ResponseWriter, _ *http.Request) {
		apps.Show(w, `<p>We sent a notification to your phone. Approve the sign-in request to continue.</p>
			<script>const poll = async () => (await fetch("/poll")).ok ? location = "/" : setTimeout(poll, 200); poll()</script>`)
	})
	site.HandleFunc("GET /poll", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-approved:
			site.Admit(w, r)
		default:
			w.WriteHeader(http.StatusConflict)
		}
	})
	w := site.attend(t, "/")
	if reply := w.expect("needs_human", "login", "shop"); reply.Obstacle != "push" {
		t.Fatalf("%+v", reply)
	}
	w.expect("waiting", "wait", "--timeout", "200ms")
	close(approved)
	w.loggedIn()
	site.gotPasswords(t, 1)
}

func TestDispatcherPostsCode(t *testing.T) {
	t.Parallel()
	site, w, dir := textingShop(t), newWorker(t), t.TempDir()
	w.secrets["code"], w.secrets["password"] = site.Answer, site.Account.Password
	values, _ := json.Marshal(site.Account)
	rig.WriteFile(t, dir+"/shop", string(values))
	settings := fmt.Sprintf("[backends.command.files]\nrun = [\"cat\", \"%s/{path}\"]\nformat = \"json\"\n", dir)
	for _, name := range []string{"ours", "other"} {
		key := rig.Extract(t, `key = (".*")`, w.asOwner("", "keygen", dir+"/"+name))
		settings += fmt.Sprintf("[dispatchers.%s]\nkey = %s\nsecrets = [\"files:\"]\norigins = ['*']\n", name, key)
	}
	rig.WriteFile(t, w.path("home/config.toml"), settings)
	w.serve()
	w.expect("needs_human", "dispatch", "--key", dir+"/ours", "--id", "j1", "--agent", "local", "--url", site.URL, "--secret", "files:shop")

	post := func(dispatcher, code string) string {
		cmd := w.command(t.Context(), "code", "--key", dir+"/"+dispatcher, "--job", "j1")
		cmd.Stdin = strings.NewReader(code)
		printed, _ := cmd.CombinedOutput() // its result line is checked
		w.printed.Write(printed)
		return string(printed)
	}
	rig.Extract(t, `(FAILED \(not_waiting\))`, post("other", site.Answer))
	rig.Extract(t, `(FAILED \(usage\))`, post("ours", " \n"))
	rig.Extract(t, `(?s)(outcome: logged_in.*code ok)`, post("ours", site.Answer))
	rig.Extract(t, `(FAILED \(not_waiting\))`, post("ours", site.Answer))
	w.loggedIn()
	site.gotPasswords(t, 1)
}
