package executor_test

import (
	"testing"

	"keyusher/executor/internal/act"
	"keyusher/testpages/flows"
)

// A page with no script is not waited for, which must change nothing that an agent sees.
func TestPagesWithNoScript(t *testing.T) {
	t.Parallel()
	const token = "Zq8Vn3Lx7Rk2Wd9Hs4Tb6Mc1Yf5Gp0J"
	a := loggedIn(t, flows.Plain(flows.Pages{
		"/form": flows.HTML(`<form action="/found"><input name="q" aria-label="Search"><label><input type="checkbox" name="all"> All</label>
<button>Find</button></form><details><summary>More</summary>Folded away</details>`),
		"/found":   flows.HTML(`<h1>Results</h1><a href="/form">Search again</a>`),
		"/refresh": flows.HTML(`<meta http-equiv="refresh" content="1; url=/found"><p>One moment, please, while we look for it.</p>`),
		"/covered": flows.HTML(`<a href="/found">Results</a><div style="position: fixed; inset: 0; background: white">A banner</div>`),
		"/stores": flows.HTML(`<body><button>Save</button><script>localStorage.access = '` + token + `';
document.querySelector('button').onclick = (event) => document.body.append('trusted ' + event.isTrusted);
document.currentScript.remove()</script>`),
		"/shadow": flows.HTML(`<a href="/found">Results</a><div><template shadowrootmode="open"><script>
onclick = (event) => { event.preventDefault(); document.body.append('trusted ' + event.isTrusted); }</script></template></div>`),
		"/shows": flows.HTML(`<p>Reference ` + token + `</p>`),
	}))
	view := just(act.View)
	a.do(goTo("/form"), view, fill("Search", "oak"), view).sees("oak").misses("Folded away")
	a.do(on(act.Check, "All"), click("More"), view).sees("[checked]", "Folded away")
	a.do(click("Find")).isAt("/found?q=oak&all=on")
	a.do(click(a.ref("Search again"))).isAt("/form")
	a.do(goTo("/refresh"), waitFor("Results"), view).sees("Results")
	a.do(goTo("/covered")).fails(soon(click(a.ref("Results"))))
	a.do(goTo("/shadow"), click("Results")).sees("trusted true")
	a.do(goTo("/stores"), click("Save")).sees("trusted true")
	a.do(goTo("/shows")).sees("Reference").misses(token)
}
