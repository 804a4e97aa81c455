//go:build services

package executor_test

import (
	"bytes"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyusher/testpages/flows"
)

// readPicture returns what OCR and a barcode reader find in the present page's picture.
func (a *agent) readPicture() string {
	a.t.Helper()
	a.picture()
	return readPNG(a.t, a.screen.Picture)
}

func readPNG(t *testing.T, file []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.png")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	ocr := exec.CommandContext(t.Context(), "tesseract", path, "-", "--psm", "11", "-c", "tessedit_do_invert=0")
	ocr.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1")
	words, err := ocr.Output()
	if err != nil {
		t.Fatal(err)
	}
	const foundNoCode = 4
	reader := exec.CommandContext(t.Context(), "zbarimg", "-q", "--nodbus", path)
	codes, err := reader.Output()
	if err != nil && reader.ProcessState.ExitCode() != foundNoCode {
		t.Fatal(err)
	}
	return string(bytes.Join([][]byte{words, codes}, []byte("\n")))
}

// legible makes type that OCR reads well.
const legible = `<style>body, input, select, textarea, button { font: 24px sans-serif } input, textarea { width: 900px }</style><h1>Diagnostics</h1>`

// drawnEchoes show a secret in ways that only a picture could give away.
func drawnEchoes() (all []echo) {
	for name, script := range map[string]string{
		"on a canvas":            `document.body.append(canvas)`,
		"in an image":            `put('<img src="' + canvas.toDataURL() + '">')`,
		"in a background":        `put('<p style="height:40px;background:no-repeat url(' + canvas.toDataURL() + ')">.')`,
		"as one outline":         `put('<svg width="900" height="40"><path d="' + runs(0, 900, square) + '"/></svg>')`,
		"an outline a letter":    `put('<svg width="900" height="40">' + [...s].map((_, i) => '<path d="' + runs(i * step, (i + 1) * step, square) + '"/>').join('') + '</svg>')`,
		"of rectangles":          `put('<svg width="900" height="40">' + runs(0, 900, (x, y, w) => '<rect height="1" x="' + x + '" y="' + y + '" width="' + w + '"/>') + '</svg>')`,
		"of boxes":               `put('<div style="position:relative;height:40px">' + runs(0, 900, (x, y, w) => '<i style="position:absolute;height:1px;background:#000;left:' + x + 'px;top:' + y + 'px;width:' + w + 'px"></i>') + '</div>')`,
		"in letters out of turn": `put('<div style="display:flex">' + [0, 1, 2].map((n) => [...s].map((c, i) => i % 3 === n ? '<b style="order:' + i + '">&#' + c.codePointAt() + ';</b>' : '').join('')).join('') + '</div>')`,
	} {
		all = append(all, echo{name, `<i id="source" data-s="SECRET"></i><script>{ const s = source.dataset.s; source.remove();
const put = (html) => document.body.insertAdjacentHTML('beforeend', html), square = (x, y, w) => 'M' + x + ' ' + y + 'h' + w + 'v1H' + x + 'z';
const canvas = Object.assign(document.createElement('canvas'), {width: 900, height: 40}), pen = canvas.getContext('2d');
pen.font = '28px monospace'; pen.fillText(s, 0, 28);
const step = pen.measureText('m').width, {data} = pen.getImageData(0, 0, 900, 40);
function runs(from, to, write) { let out = '';
  for (let y = 0; y < 40; y++) for (let x = Math.round(from), start = x; x <= to; x++) if (x + 1 > to || data[4 * (900 * y + x) + 3] < 128) { if (x > start) out += write(start, y, x - start); start = x + 1 }
  return out }
` + script + ` }</script>`, func(run *flows.Run) string { return run.Password }})
	}
	return all
}

func TestNoEchoCanBeReadFromAPicture(t *testing.T) {
	t.Parallel()
	const plain = "MapleHarborQuartzLantern"
	all := append(echoes(), drawnEchoes()...)
	flow := flows.Named("code on a second page")
	flow.Password = "Walnut7Meadow4Basket9Garden" // words, which OCR reads best
	flow.Inside, flow.Pages = flows.Pages{"/plain": flows.HTML(legible + plain)}, flows.Pages{"/framed": flows.HTML(legible + "{{password}}")}
	for i, e := range all {
		flow.Inside[fmt.Sprint("/echo/", i)] = func(v *flows.Visit) {
			flows.HTML(legible + strings.ReplaceAll(e.page, "SECRET", html.EscapeString(e.text(v.Run))))(v)
		}
	}
	a := loggedIn(t, flow)
	if read := a.do(goTo("/plain")).readPicture(); !flows.Leaks(plain, read) {
		t.Fatalf("OCR does not even read what is drawn: %q", read)
	}
	for i, e := range all {
		t.Run(e.name, func(t *testing.T) {
			a.t = t
			before := a.seen.String()
			read := a.do(goTo(fmt.Sprint("/echo/", i))).readPicture()
			secret, _, _ := strings.Cut(e.text(a.run), "@EXAMPLE")
			if !strings.Contains(read, "Diagnostics") || flows.Leaks(secret, read) {
				t.Errorf("with %q on the page, the picture reads:\n%s", secret, read)
			}
			a.seen.Reset() // views have tests of their own
			a.seen.WriteString(before)
		})
	}
}

// The owner's grant lets the same pages through, which shows that OCR could have read them.
func TestDrawnWordsCanBeReadByGrant(t *testing.T) {
	const words = "MapleHarborQuartz"
	var cases []pageCase
	for _, e := range drawnEchoes() {
		cases = append(cases, pageCase{e.name, legible + strings.ReplaceAll(e.page, "SECRET", words), func(a *agent) {
			if read := a.readPicture(); !flows.Leaks(words, read) {
				a.t.Errorf("the picture reads:\n%s", read)
			}
		}})
	}
	runCases(t, nil, cases, grantPictures)
}

func TestNoCodeCanBeScannedFromAPicture(t *testing.T) {
	var cases []pageCase
	for name, page := range codePages(t, pairing) {
		cases = append(cases, pageCase{name, page, func(a *agent) {
			if read := a.readPicture(); strings.Contains(read, "QR-Code:") || !strings.Contains(read, "Pair") {
				a.t.Errorf("the picture reads:\n%s", read)
			}
		}})
	}
	runCases(t, nil, cases, grantPictures)
}
