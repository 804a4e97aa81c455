package executor_test

import (
	"bytes"
	"image/jpeg"
	"testing"

	"keyusher/executor"
	"keyusher/executor/internal/act"
	"keyusher/testpages/flows"
)

// Only a corner of a tab is drawn at first. Each case is the first in its browser to need more.
func TestWhatLiesBeyondTheDrawnCorner(t *testing.T) {
	const far = `position:fixed;right:20px;bottom:20px;`
	const sizes = `<script>say('wide ' + (innerWidth > 1000 && innerHeight > 500)); onresize = () => say('resized')</script>`
	others := flows.Pages{
		"/inner": flows.HTML(say + `<body onwheel="say('wheel')">Inner`),
		"/away":  flows.HTML(say + `<h1>Away</h1>` + sizes),
	}
	for _, c := range []pageCase{
		{"a click", `<button style="` + far + `" onclick="say('far')">Far</button>`, func(a *agent) {
			a.do(click("Far")).sees("got far")
		}},
		{"a page in a new process", `<a href="{{third}}/away">Leave</a>`, func(a *agent) {
			a.do(click("Leave")).sees("Away", "got wide true")
		}},
		{"a key that scrolls", `<p style="height:9000px">Long<script>onscrollend = () => say('a screen ' + (scrollY > innerHeight / 2))</script>`, func(a *agent) {
			a.do(press("PageDown"), waitFor("got a screen true"))
		}},
		{"the wheel", `<div style="` + far + `height:90px;overflow:auto" onscroll="say('pane')"><p style="height:900px">List</div>`, func(a *agent) {
			a.do(action{Verb: act.Wheel, Target: "List", By: &executor.Place{Y: 200}}).sees("got pane")
		}},
		{"another site's frame", `<iframe style="` + far + `" src="{{third}}/inner"></iframe>`, func(a *agent) {
			a.do(action{Verb: act.Wheel, Target: "Inner", By: &executor.Place{Y: 200}}).sees("got wheel")
		}},
		{"a photograph", `<div style="` + far + `width:90px;height:90px;background:#000"></div>`, func(a *agent) {
			picture, err := a.session.Picture(a.t.Context())
			if err != nil {
				a.t.Fatal(err)
			}
			photo, err := jpeg.Decode(bytes.NewReader(picture.JPEG))
			if err != nil {
				a.t.Fatal(err)
			}
			end := photo.Bounds().Max
			if shade, _, _, _ := photo.At(end.X-60, end.Y-60).RGBA(); end.X < 1000 || shade > 0x2000 {
				a.t.Errorf("the photograph is of %v, with the shade %#x where the black box is", photo.Bounds(), shade)
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			runCases(t, others, []pageCase{{"unnoticed by the page", sizes + c.html, func(a *agent) {
				c.test(a.sees("got wide true"))
				a.do(just(act.View)).misses("got resized")
			}}})
		})
	}
}
