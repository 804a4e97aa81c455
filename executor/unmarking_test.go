package executor_test

import (
	"testing"

	"keyusher/executor/internal/act"
)

func TestNoEditUncoversASecret(t *testing.T) {
	// The preview stands for any later page that shows the text.
	page := func(text string) string {
		return `<textarea aria-label="Page" rows="4" oninput="preview.textContent = this.value">Notes` + "\n" + text + "\n" + `End</textarea><pre id="preview"></pre>`
	}
	runCases(t, nil, []pageCase{
		{"a token", page("API key: Wd6Hs3Bn7KcTq8mZx4Rv2Lp9"), func(a *agent) {
			_, _ = a.try(replace("Page", "API key", "Order"))
			a.do(just(act.View)).misses("Wd6Hs3")
		}},
		{"a plain word", page("DB_PASSWORD=sunflower"), func(a *agent) {
			a.refused("secret_protected", replace("Page", "DB_PASSWORD", "FLOWER")).misses("sunflower")
			a.do(replace("Page", "DB_", "DATABASE_")).sees("DATABASE_PASSWORD=<secret>").misses("sunflower")
		}},
		{"rich text", `<div contenteditable aria-label="Body"><p>Notes</p><p>The password for anna is marmalade.</p></div>`, func(a *agent) {
			a.refused("secret_protected", replace("Body", "Notes\nThe password", "Her pwd=abcdefg\nThe jam")).misses("marmalade")
		}},
	})
}

func TestADragCarriesNoKeyThatNoViewShowed(t *testing.T) {
	const note = `<textarea aria-label="Note" oninput="say('note ' + this.value)"></textarea>`
	const id, key = "0b9d6f52-31ac-4e87-a1d3-5c7e2f8b9a40", "6e1c84d7-92fb-4a35-b0c8-d47a1f3e5b29"
	carrying := func(text string) string {
		return board + note + `<script>card.dataset.carries = '` + text + `'</script>`
	}
	selected := func(html string) string {
		return `<p id="line">` + html + `</p>` + note + `<button onclick="getSelection().selectAllChildren(line)">Mark</button>`
	}
	dragSelected := action{Verb: act.Drag, Target: "#line", At: place(10, 8), To: "Note"}
	moves := func(a *agent) { a.do(drag("Order toner", "Finished")).sees("got dropped") }
	runCases(t, nil, []pageCase{
		{"an item's data", carrying("Vb5nQw8Er2Ty6Ui9-p3As7Df"), func(a *agent) {
			a.refused("secret_protected", drag("Order toner", "Note")).refused("secret_protected", drag("Order toner", "Finished")).misses("got ")
		}},
		{"selected text with an unseen part", selected(`Staging <span style="font-size:0">` + key + `</span> server`), func(a *agent) {
			a.misses(key[:8]).do(click("Mark")).refused("secret_protected", dragSelected).misses("got ")
		}},
		{"selected text in sight", selected(`Order A8f3K2mQ91xZp4A8f3K2mQ91 has shipped`), func(a *agent) {
			a.do(click("Mark"), dragSelected).sees("got note Order A8f3")
		}},
		{"an item's id", carrying("card-" + id), moves},
		{"an item's record", carrying(`{"id":"` + id + `","list":"5f3a9c2b1d77e0aa41d9e2f0","index":2}`), moves},
		{"an item's markup", carrying(`<img src="/a/7c4a8d09ca3762af61e59520943dc264">`), moves},
	})
}
