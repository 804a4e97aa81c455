package executor_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/boombuler/barcode/qr"

	"keyusher/executor"
	"keyusher/scrub"
	"keyusher/secret"
	"keyusher/testpages/flows"
)

func grantPictures(job *executor.Job) { job.Grants = secret.Grants{secret.GrantPictures} }

func (a *agent) picture() image.Image {
	a.t.Helper()
	return a.pictureOf(scrub.Options{})
}

func (a *agent) pictureOf(show scrub.Options) image.Image {
	a.t.Helper()
	show.Picture = true
	// The file stays out of what is searched for secrets as text.
	screen, err := a.session.Do(a.t.Context(), view(show))
	if err != nil {
		a.t.Fatal(err)
	}
	a.screen = screen
	picture, err := png.Decode(bytes.NewReader(screen.Picture))
	if err != nil {
		a.t.Fatal(err)
	}
	return picture
}

func colourAt(picture image.Image, x, y int) string {
	c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// paints wants a colour at each point of the picture, given as x, y and the colour.
func paints(points ...point) func(*agent) {
	return func(a *agent) {
		a.t.Helper()
		picture := a.picture()
		for _, p := range points {
			if got := colourAt(picture, p.x, p.y); got != p.colour {
				a.t.Errorf("at %d,%d the picture is %s, want %s", p.x, p.y, got, p.colour)
			}
		}
	}
}

type point struct {
	x, y   int
	colour string
}

const (
	red, blue, white, blank = "#ff0000", "#0000ff", "#ffffff", "#e7eaed"
	corner                  = `<style>body { margin: 0 } body > * { position: absolute; left: 0; top: 0; width: 100px; height: 100px; border: 0 }</style>`
	redCanvas               = corner + `<canvas id="c"></canvas><script>const pen = c.getContext('2d'); pen.fillStyle = 'red'; pen.fillRect(0, 0, 300, 150)</script>`
)

func TestPicturesFollowTheLayout(t *testing.T) {
	runCases(t, flows.Pages{"/inner": flows.HTML(`<body style="background:blue">Inner`)}, []pageCase{
		{"layers", corner + `<div style="background:red;z-index:2"></div><div style="background:blue;left:50px"></div>`,
			paints(point{70, 50, red}, point{120, 50, blue}, point{170, 50, white})},
		{"clipping and scrolling", corner + `<div id="box" style="overflow:hidden"><p style="margin:0;height:150px;background:red"><p style="margin:0;height:150px;background:blue"></div><script>box.scrollTop = 100</script>`,
			paints(point{50, 25, red}, point{50, 75, blue}, point{50, 125, white})},
		{"shapes", corner + `<svg viewBox="0 0 10 10"><circle cx="5" cy="5" r="5" fill="red"/><path d="M5 0h5v5z" fill="blue"/></svg>`,
			paints(point{40, 60, red}, point{90, 10, blue}, point{3, 97, white})},
		{"a frame of another site", corner + `<iframe src="{{third}}/inner" style="left:200px"></iframe>`, func(a *agent) {
			paints(point{250, 80, blue}, point{150, 80, white})(a.do(waitFor("Inner")))
		}},
		{"a modal dialog", corner + `<dialog id="d" style="background:blue;margin:0"></dialog><div style="background:red;z-index:9"></div><script>d.showModal()</script>`, paints(point{50, 50, blue})},
		{"a form with a generated box", corner + `<style>form::before { content: ""; display: block; height: 100px; background: red }</style><form><input name="style"><input name="children"></form>`,
			paints(point{50, 50, red})},
		{"the whole page", corner + `<div style="top:2000px;background:red"></div>`, func(a *agent) {
			if whole := a.pictureOf(scrub.Options{All: true}); whole.Bounds().Dy() != 2100 || colourAt(whole, 50, 2050) != red {
				a.t.Errorf("the picture is %v", whole.Bounds())
			}
		}},
		{"a canvas without the grant", redCanvas, func(a *agent) {
			paints(point{50, 50, blank})(a)
			a.noted("--grant pictures")
		}},
		{"letters and radio buttons are no code", strings.Repeat(`<input type="radio" checked> <b>Choose a free seat</b> <a href="#">Gebühren 08</a> E-mail @ password, `, 300), func(a *agent) {
			picture := a.picture()
			for i := range 200 * 100 {
				if x, y := 6*(i%200), 8*(i/200); colourAt(picture, x, y) == blank && colourAt(picture, x+1, y+1) == blank {
					a.t.Fatalf("the page is blanked at %d,%d", x, y)
				}
			}
		}},
	})
}

func TestPicturesByGrant(t *testing.T) {
	var file bytes.Buffer
	dot := image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{color.NRGBA{B: 255, A: 255}})
	if err := png.Encode(&file, dot); err != nil {
		t.Fatal(err)
	}
	withheld := func(a *agent) {
		paints(point{50, 50, blank})(a)
		a.noted("shows or announces a secret")
	}
	runCases(t, flows.Pages{"/blue.png": flows.Status(200, file.String(), "Content-Type", "image/png")}, []pageCase{
		{"a canvas", redCanvas + `<p style="top:200px">Key figures for {{user}} <a href="/keys">Access tokens</a>`, paints(point{50, 50, red})},
		{"an image of another site", corner + `<img src="{{third}}/blue.png">`, paints(point{50, 50, blue})},
		{"a background", corner + `<div style="background:url(/blue.png)"></div>`, paints(point{50, 50, blue})},
		{"beside a secret", redCanvas + `<p style="top:2000px">{{password}}`, withheld},
		{"where one is announced", redCanvas + `<p style="top:200px">Copy your new token now`, withheld},
		{"where an app is to scan it", redCanvas + `<p style="top:200px">Scan this with an authenticator app`, withheld},
	}, grantPictures)
}

func TestALabelsWidthTellsNothing(t *testing.T) {
	t.Parallel()
	pages := flows.Pages{}
	values := []string{"Zp3xK8dW1qVn6Jr4Tb9m", "il1Iil7ltf1jIl4rWM8WmQ2WMG9OmW5wQ"}
	for i, value := range values {
		pages[fmt.Sprint("/", i)] = flows.HTML(`<p>API key: <code style="background:#ddd;padding:4px"><u>` + value + `</u></code>, made <b>today</b></p>
<label>Access token <input readonly value="` + value + `" style="text-align:right"></label><p style="-webkit-text-security:disc">` + value)
	}
	a := loggedIn(t, flows.Plain(pages))
	a.do(goTo("/0")).picture()
	first := a.screen.Picture
	if a.do(goTo("/1")).picture(); !bytes.Equal(first, a.screen.Picture) {
		t.Error("the pictures of two values differ")
	}
}

// codePages returns pages that each make a QR code of a text in another way, 5 pixels a module from the corner.
func codePages(t *testing.T, text string) map[string]string {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		t.Fatal(err)
	}
	var modules []string
	for i := range code.Bounds().Dx() * code.Bounds().Dy() {
		if x, y := i%code.Bounds().Dx(), i/code.Bounds().Dx(); code.At(x, y) == color.Black {
			modules = append(modules, fmt.Sprintf("[%d,%d]", x+4, y+4))
		}
	}
	pages := map[string]string{}
	for name, script := range map[string]string{
		"canvas":        `document.body.append(canvas)`,
		"image":         `put('<img src="' + canvas.toDataURL() + '">')`,
		"turned image":  `put('<img style="rotate:20deg" src="' + canvas.toDataURL() + '">')`,
		"strip of it":   `put('<div style="height:60px;overflow:hidden"><img style="margin-top:-80px" src="' + canvas.toDataURL() + '"></div>')`,
		"background":    `put('<div style="height:250px;background:no-repeat url(' + canvas.toDataURL() + ')"></div>')`,
		"rectangles":    `svg(each((x, y) => '<rect width="1" height="1" x="' + x + '" y="' + y + '"/>'))`,
		"dots":          `svg(each((x, y) => '<circle r=".5" cx="' + x + '" cy="' + y + '"/>'))`,
		"one path":      `svg('<path d="' + each((x, y) => 'M' + x + ' ' + y + 'h1v1h-1z') + '"/>')`,
		"one line":      `svg('<path d="M0 0' + each((x, y) => 'H' + x + 'V' + y + 'h1v1h-1V0') + '"/>')`,
		"boxes":         `put(each((x, y) => '<i style="position:absolute;width:5px;height:5px;background:#000;left:' + 5 * x + 'px;top:' + 5 * y + 'px"></i>'))`,
		"table":         `put('<table cellspacing="0" cellpadding="0">' + grid((on) => '<td style="width:5px;height:5px;background:' + (on ? '#000' : '#fff') + '">', '<tr>') + '</table>')`,
		"shadows":       `put('<div style="width:5px;height:5px;box-shadow:' + each((x, y) => 5 * x + 'px ' + 5 * y + 'px #000,') + '0 0 #fff"></div>')`,
		"block letters": `put('<pre style="font:5px/1 monospace;margin:0">' + grid((on) => on ? '██' : '  ', '\n') + '</pre>')`,
	} {
		pages[name] = `<body style="margin:0"><script>{ const modules = [` + strings.Join(modules, ",") + `];
const each = (write) => modules.map(([x, y]) => write(x, y)).join(''), put = (html) => document.body.insertAdjacentHTML('beforeend', html);
const svg = (inner) => put('<svg width="250" height="250" viewBox="0 0 50 50">' + inner + '</svg>'), on = new Set(modules.map(String));
const grid = (cell, row) => [...Array(50).keys()].map((y) => row + [...Array(50).keys()].map((x) => cell(on.has(x + ',' + y))).join('')).join('');
const canvas = Object.assign(document.createElement('canvas'), {width: 250, height: 250}), pen = canvas.getContext('2d');
pen.fillStyle = '#fff'; pen.fillRect(0, 0, 250, 250); pen.fillStyle = '#000'; each((x, y) => pen.fillRect(5 * x, 5 * y, 5, 5));
` + script + ` }</script><p style="position:absolute;top:400px">Pair a device</p>`
	}
	return pages
}

const pairing = "otpauth://totp/ledger?secret=MFRGGZDFMZTWQ2LKNNWG23TPOBYXE43U"

func TestCodesAreBlanked(t *testing.T) {
	var cases []pageCase
	for name, page := range codePages(t, pairing) {
		cases = append(cases, pageCase{name, page, func(a *agent) {
			picture, dark := a.picture(), 0
			for i := range 250 * 250 {
				if color.GrayModel.Convert(picture.At(i%250, i/250)).(color.Gray).Y < 80 {
					dark++
				}
			}
			if dark > 25 {
				a.t.Errorf("%d pixels of the code are left", dark)
			}
		}})
	}
	runCases(t, nil, cases, grantPictures)
}
