package dom

// Scene is what a document paints in and around its viewport, lowest mark first.
// It holds no words: a mark points to the node that has them.
type Scene struct {
	Area  Rect   `json:"area"` // the part to draw
	Marks []Mark `json:"marks"`
	Cut   bool   `json:"cut"` // the page is taller, or paints more, than is listed
}

// Rect is x, y, width and height in CSS pixels of a viewport.
type Rect [4]float64

// MarkKind says what a mark paints.
type MarkKind string

// The kinds of mark.
const (
	MarkBox     MarkKind = "box"     // a background and borders
	MarkShape   MarkKind = "shape"   // an outline of a vector drawing
	MarkIcon    MarkKind = "icon"    // one sign of an icon font, as pixels
	MarkText    MarkKind = "text"    // one line of a text node
	MarkField   MarkKind = "field"   // the place of a field's value
	MarkNumber  MarkKind = "number"  // of an item in a list
	MarkPicture MarkKind = "picture" // an image, canvas or video
	MarkFrame   MarkKind = "frame"   // the place of another document's scene
)

// Mark is a paint, and what the page says about it.
type Mark struct {
	Paint
	// Subject ties the mark to its node while the capture is read.
	Subject int   `json:"subject"`
	Node    *Node `json:"-"` // nil if it has none
	// Plain says that a shape is a rectangle, an ellipse or a line.
	Plain  bool `json:"plain"`
	Number int  `json:"number"`
	// Backdrop says that a picture lies behind content.
	Backdrop bool `json:"backdrop"`
	// Address and Fit describe an image whose pixels the page may not read.
	Address string `json:"address"`
	Fit     string `json:"fit"`
}

// Paint is geometry and colour. Colours are in CSS syntax.
type Paint struct {
	Kind   MarkKind `json:"kind"`
	Rect   Rect     `json:"rect"`
	Clip   Rect     `json:"clip"`
	Alpha  float64  `json:"alpha"`
	Turn   float64  `json:"turn,omitzero"` // radians about its middle
	Fill   string   `json:"fill,omitzero"`
	Stroke string   `json:"stroke,omitzero"`

	Gradient []string  `json:"gradient,omitzero"`
	Angle    float64   `json:"angle,omitzero"` // of the gradient, in degrees
	Borders  []Border  `json:"borders,omitzero"`
	Radii    []float64 `json:"radii,omitzero"`

	Path        string     `json:"path,omitzero"` // in SVG syntax
	Matrix      [6]float64 `json:"matrix,omitzero"`
	StrokeWidth float64    `json:"strokeWidth,omitzero"`
	Dashes      []float64  `json:"dashes,omitzero"`
	EvenOdd     bool       `json:"evenOdd,omitzero"`
	Rounded     bool       `json:"rounded,omitzero"`

	Font Font `json:"font,omitzero"`
	// Loose text takes its own width, and not that of Rect.
	Loose      bool    `json:"loose,omitzero"`
	Align      float64 `json:"align,omitzero"`      // from 0 for left to 1 for right
	LineHeight float64 `json:"lineHeight,omitzero"` // of a field with several lines
	Scrolled   float64 `json:"scrolled,omitzero"`

	Pixels []byte `json:"pixels,omitempty"` // a PNG
}

// Border is one side of a box. Sides go clockwise from the top.
type Border struct {
	Width  float64 `json:"width"`
	Colour string  `json:"colour"`
}

// Font is the manner of a text. It never names a font of the page's.
type Font struct {
	Family     string  `json:"family"` // sans, serif or mono
	Size       float64 `json:"size"`
	Bold       bool    `json:"bold,omitzero"`
	Italic     bool    `json:"italic,omitzero"`
	Capitals   bool    `json:"capitals,omitzero"`
	Backwards  bool    `json:"backwards,omitzero"` // from right to left
	Underlined bool    `json:"underlined,omitzero"`
	Struck     bool    `json:"struck,omitzero"`
}

// Right returns the x of the right edge.
func (r Rect) Right() float64 { return r[0] + r[2] }

// Bottom returns the y of the lower edge.
func (r Rect) Bottom() float64 { return r[1] + r[3] }

// Moved returns the rectangle at another place.
func (r Rect) Moved(dx, dy float64) Rect { return Rect{r[0] + dx, r[1] + dy, r[2], r[3]} }

// Grown returns the rectangle with a margin on each side.
func (r Rect) Grown(dx, dy float64) Rect { return Rect{r[0] - dx, r[1] - dy, r[2] + 2*dx, r[3] + 2*dy} }

// Overlap returns what two rectangles share. If that is nothing, a side is negative.
func (r Rect) Overlap(other Rect) Rect {
	x, y := max(r[0], other[0]), max(r[1], other[1])
	return Rect{x, y, min(r.Right(), other.Right()) - x, min(r.Bottom(), other.Bottom()) - y}
}

// Union returns the least rectangle around both.
func (r Rect) Union(other Rect) Rect {
	x, y := min(r[0], other[0]), min(r[1], other[1])
	return Rect{x, y, max(r.Right(), other.Right()) - x, max(r.Bottom(), other.Bottom()) - y}
}
