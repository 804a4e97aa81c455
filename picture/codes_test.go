package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"

	"github.com/boombuler/barcode/qr"
)

// printing is one way to put a code on a page.
type printing struct {
	module, degrees float64
	ink, paper      color.NRGBA
	dot             float64 // the radius of a round module, or 0
	bare            bool    // it has no margin
	covered         int     // how many corner squares are missing
}

// print returns a PNG with a code in its middle, and the bounds of its ink.
func (p printing) print(t *testing.T, text string) (file []byte, inked image.Rectangle) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		t.Fatal(err)
	}
	const fine = 3 // samples along each side of a pixel
	count := code.Bounds().Dx()
	side := int(float64(count)*p.module*1.5) + 40
	sin, cos := math.Sincos(p.degrees * math.Pi / 180)
	isInk := func(x, y float64) bool {
		x, y = x-float64(side/2), y-float64(side/2)
		u, v := (x*cos+y*sin)/p.module+float64(count/2), (y*cos-x*sin)/p.module+float64(count/2)
		at := image.Pt(int(math.Floor(u)), int(math.Floor(v)))
		corners := []bool{at.X < 7 && at.Y < 7, at.X >= count-7 && at.Y < 7, at.X < 7 && at.Y >= count-7}
		for i, inCorner := range corners {
			if inCorner {
				return i >= p.covered && at.In(code.Bounds()) && code.At(at.X, at.Y) == color.Black
			}
		}
		round := p.dot == 0 || math.Hypot(u-float64(at.X)-0.5, v-float64(at.Y)-0.5) < p.dot
		return round && at.In(code.Bounds()) && code.At(at.X, at.Y) == color.Black
	}
	picture := image.NewNRGBA(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			share := 0
			for i := range fine * fine {
				if isInk(float64(x)+(float64(i%fine)+0.5)/fine, float64(y)+(float64(i/fine)+0.5)/fine) {
					share, inked = share+1, inked.Union(image.Rect(x, y, x+1, y+1))
				}
			}
			mix := func(ink, paper uint8) uint8 {
				return uint8((int(ink)*share + int(paper)*(fine*fine-share)) / (fine * fine))
			}
			picture.SetNRGBA(x, y, color.NRGBA{mix(p.ink.R, p.paper.R), mix(p.ink.G, p.paper.G), mix(p.ink.B, p.paper.B), mix(p.ink.A, p.paper.A)})
		}
	}
	var out bytes.Buffer
	if p.bare {
		picture, inked = picture.SubImage(inked).(*image.NRGBA), inked.Sub(inked.Min)
	}
	if err := png.Encode(&out, picture); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), inked
}

func TestCodesAreFoundHoweverTheyArePrinted(t *testing.T) {
	black, white := color.NRGBA{A: 255}, color.NRGBA{255, 255, 255, 255}
	texts := []string{"MFRGGZDFMZTWQ2LK", "otpauth://totp/ledger?secret=MFRGGZDFMZTWQ2LKNNWG23TPOBYXE43U", strings.Repeat("PrivateKey = 0123456789", 6)}
	for name, p := range map[string]printing{
		"plain":             {module: 4, ink: black, paper: white},
		"a pixel a module":  {module: 1, ink: black, paper: white},
		"blurred":           {module: 1.6, ink: black, paper: white},
		"with no margin":    {module: 3, bare: true, ink: black, paper: white},
		"large":             {module: 11, ink: black, paper: white},
		"inverted":          {module: 3, ink: white, paper: black},
		"faint":             {module: 3, ink: color.NRGBA{225, 225, 235, 255}, paper: white},
		"on a clear ground": {module: 3, ink: black},
		"white on clear":    {module: 3, ink: white, paper: color.NRGBA{255, 255, 255, 0}},
		"turned":            {module: 4, degrees: 17, ink: black, paper: white},
		"on its point":      {module: 3, degrees: 45, ink: black, paper: white},
		"of dots":           {module: 6, dot: 0.45, ink: black, paper: white},
		"with one corner":   {module: 4, covered: 2, ink: black, paper: white},
	} {
		for _, text := range texts {
			file, inked := p.print(t, text)
			if codes, err := codesIn(file); err != nil || len(codes) == 0 || !inked.In(codes[0]) {
				t.Errorf("%s: the code is at %v, and found were %v (%v)", name, inked, codes, err)
			}
		}
	}
}
