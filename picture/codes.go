package picture

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"keyusher/dom"
	"keyusher/fault"
)

var errUndrawable = fault.New("not_usable", "the page could not be drawn safely", "read it with `keyusher view --boxes`")

// Develop has the plan drawn, and returns the first PNG in which it finds no QR code.
func (p *Plan) Develop(drawn func(*Plan) ([]byte, error)) ([]byte, error) {
	const mostRounds = 4
	for range mostRounds {
		file, err := drawn(p)
		if err != nil {
			return nil, err
		}
		codes, err := codesIn(file)
		if err != nil {
			return nil, err
		}
		if len(codes) == 0 {
			return file, nil
		}
		for _, code := range codes {
			rect := dom.Rect{float64(code.Min.X), float64(code.Min.Y), float64(code.Dx()), float64(code.Dy())}.Moved(p.Area[0], p.Area[1])
			p.Marks = append(p.Marks, Mark{dom.Paint{Kind: dom.MarkPicture, Rect: rect, Clip: p.Area, Alpha: 1, Fill: "#e7eaed"}, codeName()})
		}
	}
	return nil, errUndrawable
}

// codesIn returns the places of the QR codes in a PNG. It reads none: a code
// that is too damaged for a reader may still be mended. One corner square with
// a speckled field beside it is enough, in any colours and at any angle.
func codesIn(file []byte) (codes []image.Rectangle, err error) {
	const mostPixels = 32 << 20
	size, err := png.DecodeConfig(bytes.NewReader(file))
	if err != nil || size.Width*size.Height > mostPixels {
		return nil, errUndrawable
	}
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, errUndrawable
	}
	grey := greyOf(decoded)
	var edges []float64
	var tried []image.Rectangle
	for y := range grey.Rect.Dy() {
		edges = edgesOf(edges[:0], grey.Pix[y*grey.Stride:], 1, grey.Rect.Dx())
		for i := 0; i+6 <= len(edges); i++ {
			middle, module, found := cornerAt(edges[i : i+6])
			at := image.Pt(int(middle), y)
			if !found || slices.ContainsFunc(codes, at.In) || slices.ContainsFunc(tried[max(0, len(tried)-64):], at.In) {
				continue
			}
			if c, found := cornerAcross(grey, middle, y, module); found {
				tried = append(tried, c.square(2))
				if code, found := c.field(grey); found {
					codes = append(codes, code)
				}
			}
		}
	}
	return codes, nil
}

// greyOf lays a picture on a middle grey that also frames it, so that marks of any
// shade have an edge, on a clear ground and at the border too.
func greyOf(picture image.Image) *image.Gray {
	coloured, direct := picture.(*image.NRGBA)
	if !direct {
		coloured = image.NewNRGBA(picture.Bounds())
		draw.Draw(coloured, coloured.Rect, picture, image.Point{}, draw.Src)
	}
	const ground = 160
	width, height := coloured.Rect.Dx(), coloured.Rect.Dy()
	grey := &image.Gray{Pix: bytes.Repeat([]byte{ground}, (width+2)*(height+2)), Stride: width + 2, Rect: image.Rect(0, 0, width+2, height+2)}
	for y := range height {
		from, to := coloured.Pix[y*coloured.Stride:], grey.Pix[(y+1)*grey.Stride+1:]
		for x := range width {
			p := from[4*x : 4*x+4]
			shade := (77*int(p[0]) + 150*int(p[1]) + 29*int(p[2])) >> 8
			to[x] = uint8((shade*int(p[3]) + ground*(255-int(p[3]))) / 255)
		}
	}
	return grey
}

// leastContrast is the least difference of shade, out of 255, that makes an edge.
const leastContrast = 12

// edgesOf appends where a line of pixels turns from light to dark or back. An
// edge is a whole slope, so neither blur nor the level of light matters.
func edgesOf(edges []float64, pixels []uint8, step, count int) []float64 {
	var rise, weighted, lastRise int
	finish := func() {
		switch {
		case max(rise, -rise) < leastContrast:
		case (rise > 0) != (lastRise > 0) || len(edges) == 0:
			edges, lastRise = append(edges, float64(weighted)/float64(rise)), rise
		case max(rise, -rise) > max(lastRise, -lastRise):
			edges[len(edges)-1], lastRise = float64(weighted)/float64(rise), rise
		}
		rise, weighted = 0, 0
	}
	for i := 1; i < count; i++ {
		change := int(pixels[i*step]) - int(pixels[(i-1)*step])
		if rise != 0 && change*rise <= 0 {
			finish()
		}
		rise, weighted = rise+change, weighted+change*i
	}
	finish()
	return edges
}

// cornerAt reports whether six edges are spaced 1:1:3:1:1, as across a code's corner square.
func cornerAt(edges []float64) (middle, module float64, found bool) {
	module = (edges[5] - edges[0]) / 7
	for i, modules := range [...]float64{1, 1, 3, 1, 1} {
		if math.Abs(edges[i+1]-edges[i]-modules*module) > module*(0.4+0.15*modules) {
			return 0, 0, false
		}
	}
	return (edges[2] + edges[3]) / 2, module, true
}

// corner is one of a code's three squares.
type corner struct {
	x, y   float64
	module float64 // in pixels
	// ink and paper are the shades of its centre and of the ring around that.
	ink, paper int
}

// cornerAcross looks for the same spacing down the column through a point.
func cornerAcross(grey *image.Gray, x float64, row int, module float64) (corner, bool) {
	at := image.Pt(int(x), row)
	top, bottom := max(0, at.Y-int(8*module)), min(grey.Rect.Dy(), at.Y+int(8*module)+1)
	edges := edgesOf(nil, grey.Pix[grey.PixOffset(at.X, top):], grey.Stride, bottom-top)
	for i := 0; i+6 <= len(edges); i++ {
		middle, down, found := cornerAt(edges[i : i+6])
		if y := float64(at.Y - top); !found || y < edges[i+2] || y > edges[i+3] || max(down, module) > 1.6*min(down, module) {
			continue
		}
		c := corner{x: x, y: float64(top) + middle, module: (module + down) / 2}
		c.ink = int(grey.GrayAt(int(c.x), int(c.y)).Y)
		c.paper = int(grey.GrayAt(at.X, top+int((edges[i+1]+edges[i+2])/2)).Y)
		return c, max(c.ink-c.paper, c.paper-c.ink) >= leastContrast && c.isRinged(grey)
	}
	return corner{}, false
}

// isRinged tells a corner square from letters that happen to have its spacing:
// in every direction, paper, ink and paper again lie around a solid centre.
func (c corner) isRinged(grey *image.Gray) bool {
	const rays, step = 24, 0.34
	flaws := 0
	for ray := range rays {
		dy, dx := math.Sincos(2 * math.Pi * float64(ray) / rays)
		var turns []float64
		for far := 0.0; far <= 5.4*c.module+1 && len(turns) < 3; far += step * c.module {
			at := image.Pt(int(c.x+far*dx), int(c.y+far*dy))
			if c.isInk(grey, at) != (len(turns) != 1) {
				turns = append(turns, far/c.module)
			}
		}
		if len(turns) < 3 || turns[0] < 0.9 || turns[0] > 2.8 || turns[1] < 1.6 {
			flaws++
		}
	}
	return flaws <= 2
}

func (c corner) isInk(grey *image.Gray, at image.Point) bool {
	shade := int(grey.GrayAt(at.X, at.Y).Y)
	return at.In(grey.Rect) && max(shade-c.ink, c.ink-shade) < max(shade-c.paper, c.paper-shade)
}

// square returns the square that reaches some modules from the corner's middle.
func (c corner) square(modules float64) image.Rectangle {
	middle := image.Pt(int(c.x), int(c.y))
	return image.Rectangle{middle, middle}.Inset(-int(math.Ceil(modules * c.module)))
}

// field spreads from the corner over tiles that are speckled like a code, and
// returns their bounds if there are enough for one.
func (c corner) field(grey *image.Gray) (bounds image.Rectangle, found bool) {
	const tileModules, leastTiles, mostTiles = 5, 8, 4000
	side := int(math.Ceil(tileModules * c.module))
	first := c.square(tileModules / 2.0).Min
	seen, queue, tiles := map[image.Point]bool{{}: true}, []image.Point{{}}, 0
	even := false
	for ; len(queue) > 0 && tiles < mostTiles; queue = queue[1:] {
		at := queue[0]
		tile := image.Rect(0, 0, side, side).Add(first.Add(at.Mul(side)))
		// The corner's own margin is bare, and must not end the spread.
		if speckled := c.isSpeckled(grey, tile); speckled {
			bounds, tiles = bounds.Union(tile), tiles+1
			even = even || c.isEven(grey, tile.Min) || c.isEven(grey, tile.Min.Sub(image.Pt(side/2, side/2)))
		} else if at.X*at.X+at.Y*at.Y > 2 {
			continue
		}
		for _, d := range [...]image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			if next := at.Add(d); !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return bounds.Union(c.square(4)).Inset(-side), even && tiles >= leastTiles && min(bounds.Dx(), bounds.Dy()) >= 3*side
}

// isSpeckled reports whether ink and paper share a tile, and alternate both across and down it.
func (c corner) isSpeckled(grey *image.Gray, tile image.Rectangle) bool {
	const samples, leastTurns = 10, 8
	var above [samples]bool
	ink, across, down := 0, 0, 0
	for row := range samples {
		for column := range samples {
			inked := c.isInk(grey, tile.Min.Add(image.Pt(column*tile.Dx()/samples, row*tile.Dy()/samples)))
			if inked {
				ink++
			}
			if column > 0 && inked != above[column-1] {
				across++
			}
			if row > 0 && inked != above[column] {
				down++
			}
			above[column] = inked
		}
	}
	return ink >= 20 && ink <= 80 && min(across, down) >= leastTurns
}

// isEven tells a code from dense text, whose lines have bare paper between them:
// every band across the square from a point has a good share of ink.
func (c corner) isEven(grey *image.Gray, from image.Point) bool {
	const samples, perModule, band = 28, 2, 3
	var inked [samples]int
	all := 0
	for row := range samples {
		for column := range samples {
			if c.isInk(grey, from.Add(image.Pt(int(float64(column)*c.module/perModule), int(float64(row)*c.module/perModule)))) {
				inked[row]++
			}
		}
		if all += inked[row]; row >= band-1 && inked[row]+inked[row-1]+inked[row-2] < band*samples/7 {
			return false
		}
	}
	return all >= samples*samples/4
}
