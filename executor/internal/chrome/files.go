package chrome

import (
	"cmp"
	"context"
	"slices"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/origin"
	"keyusher/scrub"
)

// LargestFile bounds one upload or download.
const LargestFile = 100 << 20

// Download is a file that the browser saves.
type Download struct {
	GUID, Name string
	From       origin.Origin
	done       bool
}

// AllowDownloads lets files be saved inside the sandbox, or refuses them.
func (b *Browser) AllowDownloads(allow bool) {
	b.Update(func() { b.mayDownload = allow })
	params := cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", EventsEnabled: new(true)}
	if allow {
		params.Behavior, params.DownloadPath = "allowAndName", b.Box.DownloadDir()
	}
	Send(b.Root, cdpbrowser.SetDownloadBehavior, params)
}

func (b *Browser) downloadBegan(_ *attachment, e *cdpbrowser.EventDownloadWillBegin) {
	b.Changes++
	if f := b.Frames[e.FrameID]; f != nil && f == f.Tab.Top && (f.URL == "" || f.URL == BlankPage) {
		f.Tab.onlyDownloaded = true
	}
	if !b.mayDownload {
		b.Note(scrub.Words("the download of %s was refused, since this login grants no folder; the owner can add one with --downloads, which holds from the next `keyusher login NAME`"), e.SuggestedFilename)
		return
	}
	b.downloads = append(b.downloads, &Download{GUID: e.GUID, Name: e.SuggestedFilename, From: b.downloadedFrom(e)})
}

// downloadedFrom takes a file that a script made for its frame's.
func (b *Browser) downloadedFrom(e *cdpbrowser.EventDownloadWillBegin) origin.Origin {
	if f := b.Frames[e.FrameID]; f != nil && origin.Of(e.URL).Opaque() {
		return origin.Of(f.URL)
	}
	return origin.Of(e.URL)
}

func (b *Browser) downloadWent(_ *attachment, e *cdpbrowser.EventDownloadProgress) {
	i := slices.IndexFunc(b.downloads, func(d *Download) bool { return d.GUID == e.GUID })
	switch {
	case i < 0:
	case e.State == "canceled" || max(e.ReceivedBytes, e.TotalBytes) > LargestFile:
		Send(b.Root, cdpbrowser.CancelDownload, cdpbrowser.CancelDownloadParams{GUID: e.GUID})
		b.Note(scrub.Words("the download of %s failed, or is past the limit of 100 MiB"), b.downloads[i].Name)
		b.downloads = slices.Delete(b.downloads, i, i+1)
	case e.State == "completed":
		b.downloads[i].done = true
	}
}

func (b *Browser) chooserOpened(at *attachment, e *page.EventFileChooserOpened) {
	b.Chooser = &FileChooser{at.Endpoint, e.BackendNodeID, e.Mode == "selectMultiple"}
	b.Changes++
}

// downloading reports whether a download is under way. The caller holds the lock.
func (b *Browser) downloading() bool {
	return slices.ContainsFunc(b.downloads, func(d *Download) bool { return !d.done })
}

// TakeDownloads returns the downloads that have finished, once each.
func (b *Browser) TakeDownloads() (finished []*Download) {
	b.Update(func() {
		b.downloads = slices.DeleteFunc(b.downloads, func(d *Download) bool {
			if d.done {
				finished = append(finished, d)
			}
			return d.done
		})
	})
	return finished
}

// FileChooser is a page's request for files.
type FileChooser struct {
	Via     *Endpoint
	Field   cdp.BackendNodeID // zero for the system's picker, which has been turned down
	Several bool
}

// StandInForPicker makes a document's next use of the system's picker open a chooser that can be answered.
func StandInForPicker(ctx context.Context, doc *Document) error {
	source, err := Run[string](ctx, doc, "pickerStandIn")
	if err != nil {
		return err
	}
	own, err := ObjectOf(ctx, doc, "ownDocument")
	if err != nil {
		return err
	}
	described, err := Call(ctx, doc.Via, cdpdom.DescribeNode, cdpdom.DescribeNodeParams{ObjectID: own})
	if err != nil {
		return err
	}
	// With no context named, a node resolves in the page's own world.
	pages, err := Call(ctx, doc.Via, cdpdom.ResolveNode, cdpdom.ResolveNodeParams{BackendNodeID: described.Node.BackendNodeID})
	if err != nil {
		return err
	}
	_, err = Call(ctx, doc.Via, runtime.CallFunctionOn, runtime.CallFunctionOnParams{FunctionDeclaration: source, ObjectID: pages.Object.ObjectID})
	return err
}

// ObjectOf calls a script function, and returns the protocol's name for its result.
func ObjectOf(ctx context.Context, doc *Document, function string, args ...*runtime.CallArgument) (runtime.RemoteObjectID, error) {
	params := Invocation(doc, function, args...)
	params.ReturnByValue = nil
	reply, err := Call(ctx, doc.Via, runtime.CallFunctionOn, params)
	if err != nil || reply.Result == nil {
		return "", cmp.Or(err, ErrMoved)
	}
	return reply.Result.ObjectID, nil
}
