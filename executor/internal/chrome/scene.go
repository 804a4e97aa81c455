package chrome

import (
	"context"
	"encoding/base64"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/dom"
	"keyusher/executor/js"
	"keyusher/picture"
)

// teachPictures adds the picture's modules to a document's script. Few documents are ever drawn.
func (d *Document) teachPictures() {
	if !d.knowsPictures {
		d.knowsPictures = true
		Send(d.Via, runtime.Evaluate, runtime.EvaluateParams{Expression: js.PictureScript(), UniqueContextID: d.UniqueID})
	}
}

// readForeignImages gets the pixels of the images that a page may show but not
// read, from the files that the browser already has.
func (d *Document) readForeignImages(ctx context.Context, scene *dom.Scene) {
	const mostImages = 100
	read := 0
	for i := range scene.Marks {
		m := &scene.Marks[i]
		if seen := m.Rect.Overlap(scene.Area); m.Address == "" || seen[2] <= 0 || seen[3] <= 0 || read == mostImages {
			continue
		}
		read++
		file, err := Call(ctx, d.Via, page.GetResourceContent, page.GetResourceContentParams{FrameID: d.Frame.id, URL: m.Address})
		if err == nil && file.Base64encoded {
			pixels, _ := Run[string](ctx, d, "picture.pixelsOfFile", Arg(file.Content), Arg(m.Rect), Arg(m.Fit))
			m.Pixels, _ = base64.StdEncoding.AppendDecode(nil, []byte(pixels))
		}
	}
}

// Draw returns a plan as a PNG. The snapshot's top document lends its process, and nothing else.
func (s *Snapshot) Draw(ctx context.Context, plan *picture.Plan) ([]byte, error) {
	return Run[[]byte](ctx, s.Top(), "picture.draw", Arg(plan))
}
