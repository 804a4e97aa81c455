package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"keyusher/internal/api"
	"keyusher/internal/store/audit"
	"keyusher/sandbox"
	"keyusher/testpages/rig"
)

// person is the owner at the console, in a browser of their own.
type person struct {
	t   *testing.T
	tab context.Context
	// leave closes the browser.
	leave func()
}

// asOwner runs one of the owner's verbs, which must succeed.
func (w *worker) asOwner(input string, args ...string) string {
	w.t.Helper()
	var stderr strings.Builder
	cmd := w.ownerCommand(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("%v: %v\n%s%s", args, err, stdout, stderr.String())
	}
	return strings.TrimSpace(string(stdout))
}

// expect runs an agent's verb that must end with the error's code, or with "ok".
func (w *worker) expect(code string, args ...string) api.Reply {
	w.t.Helper()
	reply, got := w.ask(args...), "ok"
	if !reply.OK {
		got = reply.Error.Code
	}
	if got != code {
		w.t.Fatalf("%v: got %s, want %s: %+v, %v", args, got, code, reply, reply.Error)
	}
	return reply
}

// loggedIn waits for the login as an agent does.
func (w *worker) loggedIn() api.Reply {
	w.t.Helper()
	reply := w.expect("ok", "wait", "--timeout", "90s")
	if reply.Outcome != "logged_in" || !strings.Contains(reply.View, "Open invoices") {
		w.t.Fatalf("wait does not answer as the login: %+v", reply)
	}
	return reply
}

func lastRecord(t *testing.T, w *worker) (last audit.Record) {
	_, err := audit.Backward(w.Home().AuditLog(), 0, func(r audit.Record) bool { last = r; return false })
	rig.Check(t, err)
	return last
}

func openConsole(w *worker, more ...chromedp.ExecAllocatorOption) *person {
	w.t.Helper()
	link := w.asOwner("", "owner", "console")
	_, w.secrets["console ticket"], _ = strings.Cut(link, "#")
	// chromedp would not find Debian's headless shell, which may be the only browser.
	program, err := sandbox.FindBrowser(os.Getenv("KEYUSHER_BROWSER"))
	rig.Check(w.t, err)
	temp, err := os.MkdirTemp("", "ku-owner-") // for what a killed browser leaves
	rig.Check(w.t, err)
	w.t.Cleanup(func() { _ = os.RemoveAll(temp) })
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1180, 820),
		chromedp.UserDataDir(temp), chromedp.Env("TMPDIR="+temp), chromedp.WSURLReadTimeout(rig.Patience))
	limited, stop := context.WithTimeout(w.t.Context(), 2*rig.Patience)
	allocator, free := chromedp.NewExecAllocator(limited, append(options, more...)...)
	tab, closeTab := chromedp.NewContext(allocator)
	p := &person{w.t, tab, func() { closeTab(); free(); stop() }}
	w.t.Cleanup(p.leave)
	p.do(chromedp.Navigate(link))
	p.sees("#overview", "Audit trail")
	w.secrets["console pass"] = evaluate[string](p, `localStorage.pass`)
	return p
}

func (p *person) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.tab, actions...); err != nil {
		p.t.Fatal(err)
	}
}

func evaluate[T any](p *person, script string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.tab, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

// until waits for a condition in the console's page. chromedp.Poll would need eval.
func (p *person) until(condition string) {
	p.t.Helper()
	if !evaluate[bool](p, fmt.Sprintf(`(async () => {
		for (const end = Date.now() + %d; Date.now() < end; await new Promise((go) => setTimeout(go, 50))) if (%s) return true;
		return false })()`, rig.Patience.Milliseconds()/2, condition)) {
		p.photograph("failure")
		p.t.Fatalf("the console never came to %s:\n%s", condition, evaluate[string](p, `document.body.innerText`))
	}
}

func (p *person) sees(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))`, selector, text))
}

// control is a script for a button or link that can be pressed.
func control(within, label string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((b) => b.textContent === %q && b.checkVisibility() && !b.ariaDisabled && !b.disabled)`,
		within+" :is(button, a)", label)
}

// aim waits for a control, and returns its middle. The page then notes whether the next click reaches it.
func (p *person) aim(within, label string) (x, y float64) {
	p.t.Helper()
	p.until(fmt.Sprintf(`((b) => {
		if (!b) return false;
		b.scrollIntoView({block: "nearest"});
		const r = b.getBoundingClientRect();
		window.aimed = {at: [r.x + r.width / 2, r.y + r.height / 2], hit: false};
		addEventListener("click", ({target}) => { aimed.hit = target === b && !b.ariaDisabled }, {capture: true, once: true});
		return true })(%s)`, control(within, label)))
	at := evaluate[[2]float64](p, `aimed.at`)
	return at[0], at[1]
}

// press clicks a control with the mouse, and again if it has moved away meanwhile.
func (p *person) press(within, label string) {
	p.t.Helper()
	rig.Eventually(p.t, label+" is pressed", func() bool {
		p.do(chromedp.MouseClickXY(p.aim(within, label)))
		return evaluate[bool](p, `aimed.hit`)
	})
}

// counts waits until that many elements match.
func (p *person) counts(selector string, want int) {
	p.t.Helper()
	p.until(fmt.Sprintf(`document.querySelectorAll(%q).length === %d`, selector, want))
}

func (p *person) types(selector, text string) {
	p.t.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// spot is a place on the site's page.
type spot struct{ x, y int }

// takeOver returns when the site's page is shown with its origin.
func (p *person) takeOver(within, origin string) {
	p.t.Helper()
	p.press(within, "Take over")
	p.sees("#origin", origin)
	p.until(`document.querySelector("#trust").textContent === "approved"`)
}

// seesColour waits for a colour in the live picture, give or take JPEG's loss.
func (p *person) seesColour(at spot, red, green, blue int) {
	p.t.Helper()
	p.until(fmt.Sprintf(`((pixel) => [%d, %d, %d].every((c, i) => Math.abs(c - pixel[i]) < 16))(
		document.querySelector("#screen").getContext("2d").getImageData(%d, %d, 1, 1).data)`, red, green, blue, at.x, at.y))
}

func (p *person) onScreen(at spot) (x, y float64) {
	p.t.Helper()
	place := evaluate[[2]float64](p, fmt.Sprintf(
		`((c, r = c.getBoundingClientRect()) => [r.x + %d * r.width / c.width, r.y + %d * r.height / c.height])(document.querySelector("#screen"))`, at.x, at.y))
	return place[0], place[1]
}

func (p *person) click(at spot) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.onScreen(at)))
}

// photograph checks that the console fits a phone and a desktop, has no raw backticks, and
// on a phone no small buttons. It saves pictures, light and dark, if CONSOLE_PICTURES names a folder.
func (p *person) photograph(name string) {
	p.t.Helper()
	for size, width := range map[string]int64{"phone": 390, "desktop": 1180} {
		p.do(chromedp.EmulateViewport(width, 820))
		p.inspect(name + "-" + size)
	}
	p.do(chromedp.EmulateViewport(1180, 820))
}

func (p *person) inspect(name string) {
	p.t.Helper()
	if evaluate[bool](p, `document.documentElement.scrollWidth > innerWidth || document.body.innerText.includes("\x60")`) {
		p.t.Errorf("%s is too wide, or shows a backtick", name)
	}
	if small := evaluate[[]string](p, `[...document.querySelectorAll("button, input, select")].filter((e) =>
		innerWidth < 500 && e.checkVisibility() && Math.min(e.offsetWidth, e.offsetHeight) < 44).map((e) => e.outerHTML)`); len(small) > 0 {
		p.t.Errorf("%s has controls under 44 px: %v", name, small)
	}
	dir := os.Getenv("CONSOLE_PICTURES")
	if dir == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		evaluate[string](p, fmt.Sprintf(`document.documentElement.style.colorScheme = %q`, scheme))
		png, err := chromedp.Run(p.tab, chromedp.FullScreenshot(100))
		rig.Check(p.t, err)
		rig.WriteFile(p.t, filepath.Join(dir, name+"-"+scheme+".png"), string(png))
	}
}
