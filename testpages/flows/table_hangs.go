package flows

import (
	"time"

	"keyusher/executor"
)

// hangs holds pages that stall a browser's driver.
func hangs() []Flow {
	with := func(name, more string) Flow {
		return Flow{Name: name, Steps: single(loginPage + more), Pages: Pages{"/never": Never, "/file": Attachment("guide.txt", "How to log in")}}
	}
	atHome := func(name, more string) Flow {
		flow := with(name, "")
		flow.Home = home + more
		return flow
	}
	const passkey = `{publicKey: {challenge: new Uint8Array(32), timeout: 600000}`
	secure := func(flow Flow) Flow {
		flow.App = "https://" + shopHost // passkeys need a name, not an address
		return flow
	}
	const restless = `<p id="clock"></p><script>setInterval(() => { clock.textContent = performance.now(); fetch('/collect'); }, 100)</script>`
	const short = 5 * time.Second

	return []Flow{
		with("dialogs before the form", `<script>alert('Maintenance on Sunday'); confirm('Use the new design?'); prompt('Your nickname?')</script>`),
		with("dialog in a third party's frame", `<iframe src="data:text/html,<script>alert('Advertisement')</script>"></iframe>`),
		with("warning before leaving the form", `<script>onbeforeunload = (event) => event.preventDefault()</script>`),
		with("download as the form loads", `<iframe hidden src="/file"></iframe>`),
		with("app scheme as the form loads", `<script>onload = () => location = 'ledger-desktop://open'</script>`),
		with("print dialog as the form loads", `<script>print()</script>`),
		with("image that never loads", `<img src="/never" alt="">`),
		with("frame that never loads", `<iframe src="{{third}}/never"></iframe>`),
		with("script that never loads after the form", `<script src="{{third}}/never"></script>`),
		with("form on a page that is never quiet", restless),
		secure(with("passkey autofill pending", `<script>navigator.credentials.get(`+passkey+`, mediation: 'conditional'}).catch(() => {})</script>`)),
		secure(Flow{Name: "passkey prompt before the form", Steps: single(`<p id="wait">Waiting for your passkey…</p><div id="rest" hidden>` + loginPage + `</div>
<script>navigator.credentials.get(` + passkey + `}).catch(() => { wait.hidden = true; rest.hidden = false; })</script>`)}),
		secure(Flow{Name: "security key as the second factor", Steps: plain(), Want: want(executor.NeedsHuman),
			Then: HTML(`<h1>Use your security key</h1><p>Insert your security key and touch it.</p><script>navigator.credentials.get(` + passkey + `}).catch(() => {})</script>`)}),
		atHome("dialogs on the home page", `<script>alert('Hello'); confirm('Take the tour?')</script>`),
		atHome("download on the home page", `<script>onload = () => location = '/file'</script>`),
		atHome("app scheme on the home page", `<script>onload = () => location = 'ledger-desktop://open'</script>`),
		atHome("popup on the home page", `<script>open('{{third}}/collect')</script>`),
		atHome("long poll on the home page", `<script>fetch('/never'); new WebSocket('/socket')</script>`),
		atHome("home page that is never quiet", restless),
		{Name: "no form on a page that is never quiet", Pages: start(publicPage + restless), Timeout: 2 * short, Want: want(executor.NoForm)},
		{Name: "address that is a download", Pages: Pages{"/": Attachment("ledger.txt", "Not a page")}, Want: want(executor.NoForm, executor.Unreachable)},
		{Name: "server that never answers", Pages: Pages{"/": Never}, Timeout: short, Want: want(executor.Unreachable)},
		{Name: "server that never answers the password", Steps: plain(), Then: Never, Timeout: short, Want: want(executor.Unconfirmed, executor.Unreachable)},
		{Name: "script that never ends", Pages: start(publicPage + `<script>for (;;);</script>`), Timeout: short / 2, Want: want(executor.Unreachable, executor.NoForm, executor.Unconfirmed)},
	}
}
