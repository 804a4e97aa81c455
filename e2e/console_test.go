package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"keyusher/testpages/apps"
	"keyusher/testpages/rig"

	"github.com/chromedp/chromedp"
)

func TestConsoleApproval(t *testing.T) {
	t.Parallel()
	site, texting, w := plainShop(t), textingShop(t), newWorker(t)
	w.add("payroll", site.URL, site.Account, "--ask")
	w.add("supplies", texting.URL, texting.Account)
	w.add("archive", site.URL, apps.NewAccount())
	w.serve()
	owner := openConsole(w)

	w.expect("waiting", "login", "payroll")
	owner.press("#waiting", "Deny")
	w.expect("refused", "wait", "--timeout", "90s")
	site.gotPasswords(t, 0)

	w.expect("rejected", "login", "archive")
	w.expect("needs_human", "login", "supplies")
	w.expect("waiting", "login", "payroll")
	owner.sees("#waiting", "agent:local asks for payroll"+site.URL)
	owner.sees("#waiting", "Agents cannot use archive")
	evaluate[bool](owner, `document.querySelector("#notice").hidden = true`)
	owner.photograph("overview")

	// An agent's words reach the audit trail, where they stay words.
	const markup = `<img src=x onerror=alert(1)>`
	w.ask("click", markup, "--session", "supplies", "--timeout", "100ms")
	owner.sees("#trail", markup)

	owner.press("#sessions", "End")
	owner.until(`!document.querySelector("#sessions li")`)
	owner.press("#waiting", "Release")
	owner.counts("#waiting li", 1)
	owner.press("#waiting", "Approve")
	w.loggedIn()
	owner.types("#find", "approved payroll")
	owner.counts("#trail li", 1)
	owner.sees("#trail", "by owner")

	owner.press("header", "Sign out")
	owner.sees("#signed-out", "keyusher owner console")
	owner.photograph("signed-out")
}

func TestNoAgentOpensTheConsole(t *testing.T) {
	t.Parallel()
	w := plainShop(t).attend(t, "/")
	address, _, _ := strings.Cut(w.asOwner("", "owner", "console"), "#")
	for _, verb := range [][]string{{"owner", "console"}, {"code"}} {
		if printed, err := w.run(verb...); err == nil {
			t.Errorf("%v needs no passphrase: %s", verb, printed)
		}
	}
	// Not even an entry of the owner's leads a sandbox there.
	w.add("console", address, apps.NewAccount())
	if reply := w.ask("login", "console"); reply.Outcome != "refused" || strings.Contains(reply.View, "terminal") {
		t.Errorf("%+v, %v", reply, reply.Error)
	}
}

func TestDoubleClickAnswersOneRequest(t *testing.T) {
	t.Parallel()
	site, w := plainShop(t), newWorker(t)
	for _, name := range []string{"first", "second"} {
		w.add(name, site.URL, site.Account, "--ask")
	}
	w.serve()
	owner := openConsole(w)
	owner.do(chromedp.EmulateViewport(390, 1600))
	// The second click is made by the page itself, the moment that another button lies there.
	pressTwice := func(list, label string, left int) {
		t.Helper()
		owner.counts(list+" li", left+1)
		x, y := owner.aim(list, label)
		evaluate[bool](owner, fmt.Sprintf(`!new MutationObserver((_, self) => {
			if (document.querySelector(%[1]q).children.length > %[2]d) return;
			self.disconnect();
			const under = document.elementFromPoint(%[3]f, %[4]f);
			under.click();
			window.second = under.textContent + (under.ariaBusy ? " was pressed" : " stayed");
		}).observe(document.querySelector(%[1]q), {childList: true})`, list, left, x, y))
		owner.do(chromedp.MouseClickXY(x, y))
		owner.until(fmt.Sprintf(`window.second === %q`, label+" stayed"))
		// A double click as slow as the system allows.
		x, y = owner.aim(list, label)
		owner.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
		if evaluate[bool](owner, `document.querySelector("[aria-busy]") !== null`) {
			t.Errorf("the second click of a double click pressed %s", label)
		}
		owner.counts(list+" li", left)
	}
	for _, name := range []string{"first", "second"} {
		w.expect("waiting", "login", name)
	}
	pressTwice("#waiting", "Approve", 1)
	w.expect("ok", "wait", "--session", "first", "--timeout", "90s")
	w.expect("waiting", "wait", "--session", "second", "--timeout", "100ms")

	owner.press("#waiting", "Approve")
	w.expect("ok", "wait", "--session", "second", "--timeout", "90s")
	owner.until(`document.querySelectorAll("#sessions .tag.good").length === 2`)
	pressTwice("#sessions", "End", 1)
	w.expect("ok", "view", "--session", "second")
}

func TestHeldPasswordIsCorrectedInTheConsole(t *testing.T) {
	t.Parallel()
	site, w := plainShop(t), newWorker(t)
	stale := site.Account
	stale.Password, w.secrets["right password"] = apps.NewAccount().Password, site.Account.Password
	w.add("shop", site.URL, stale)
	w.serve()
	w.expect("rejected", "login", "shop")
	w.expect("refused", "login", "shop")
	owner := openConsole(w)
	owner.sees("#waiting", "The site says: Wrong username or password.")
	owner.sees("#waiting", "correct the password")
	owner.sees("#trail .why", "shop is held")
	owner.types("#waiting input", site.Account.Password+"\r")
	owner.sees("#notice", "Saved")
	owner.counts("#waiting li", 0)
	w.expect("ok", "login", "shop")
	site.gotPasswords(t, 2)
}

func TestConsoleAcrossARestart(t *testing.T) {
	t.Parallel()
	w := plainShop(t).attend(t, "/", "--ask")
	w.expect("waiting", "login", "shop")
	owner := openConsole(w)
	owner.counts("#waiting li", 1)
	rig.Check(t, w.Server.Process.Signal(syscall.SIGTERM))
	<-w.Ended
	owner.sees("#away", "keyusher owner console")
	owner.counts("#waiting li", 0)
	owner.photograph("away")

	w.serve()
	owner.sees("#lapsed", "when the worker restarts")
	link := w.asOwner("", "owner", "console")
	if address := evaluate[string](owner, `location.href`); !strings.HasPrefix(link, address+"#") {
		t.Fatalf("the console has moved from %s", address)
	}
	evaluate[string](owner, fmt.Sprintf(`location.href = %q`, link))
	owner.sees("#trail", "the worker is shutting down")
}

func TestConsoleSaysThatTheVaultIsLocked(t *testing.T) {
	t.Parallel()
	site, w := plainShop(t), newWorker(t)
	w.add("shop", site.URL, site.Account)
	rig.WriteFile(t, w.path("owner.token"), rand.Text())
	w.Configure(fmt.Sprintf("[owner]\nuser = \"%d\"\ntoken_file = %q", os.Getuid(), w.path("owner.token")))
	w.Start("env", "-u", "KEYUSHER_PASSPHRASE_FILE")
	owner := openConsole(w)
	owner.sees("#trouble", "Run keyusher unlock")
	w.asOwner("", "unlock")
	owner.until(`document.querySelector("#trouble").hidden`)
}

func TestConsoleOverTLS(t *testing.T) {
	t.Parallel()
	site, w := pictureShop(t), newWorker(t)
	certificate, key, parsed := rig.LoopbackCertificate(t)
	rig.WriteFile(t, w.path("console.crt"), certificate)
	rig.WriteFile(t, w.path("console.key"), key)
	w.add("shop", site.URL, site.Account)
	w.Configure(fmt.Sprintf("[console]\ncert_file = %q\nkey_file = %q", w.path("console.crt"), w.path("console.key")))
	w.serve()
	w.expect("needs_human", "login", "shop")
	pin := sha256.Sum256(parsed.RawSubjectPublicKeyInfo)
	owner := openConsole(w, chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(pin[:])))
	owner.until(`location.protocol === "https:"`)
	owner.takeOver("#waiting", site.URL)
	owner.types("#text", site.Answer+"\r")
	w.loggedIn()
}

func TestConsoleByKeyboardAlone(t *testing.T) {
	t.Parallel()
	site := pictureShop(t)
	w := site.attend(t, "/", "--ask")
	w.expect("waiting", "login", "shop")
	owner := openConsole(w)
	reach := func(within, label string, modifiers ...chromedp.Modifier) {
		t.Helper()
		owner.until(control(within, label))
		rig.Eventually(t, "Tab reaches "+label, func() bool {
			owner.do(chromedp.KeyEvent("\t", chromedp.KeyModifiers(modifiers...)))
			return evaluate[bool](owner, `document.activeElement === `+control(within, label)+` && getComputedStyle(document.activeElement).outlineStyle === "solid"`)
		})
		owner.do(chromedp.KeyEvent("\r"))
	}
	reach("#waiting", "Approve")
	owner.until(`document.activeElement.textContent === "Waiting for you"`)
	w.expect("needs_human", "wait", "--timeout", "90s")
	reach("#waiting", "Take over")
	owner.sees("#origin", site.URL)
	owner.do(chromedp.KeyEvent(site.Answer))
	reach("#seat", "Continue the login", chromedp.ModifierShift)
	w.loggedIn()
	owner.sees("#sessions", "logged in")
	reach("#sessions", "shop")
	reach("#summary", "End")
	owner.counts("#summary li", 0)
}
