package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"keyusher/fault"
	"keyusher/origin"
)

// largestFile bounds one upload or download.
const largestFile = 100 << 20

// files tracks downloads and the file chooser.
type files struct {
	downloads []*download
	chooser   *page.EventFileChooserOpened
	chooserAt *endpoint
}

type download struct {
	guid, name string
	from       origin.Origin
	done       bool
}

func (f *files) downloading() bool {
	return slices.ContainsFunc(f.downloads, func(d *download) bool { return !d.done })
}

func (b *browser) allowDownloads(allow bool) {
	params := cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", EventsEnabled: new(true)}
	if allow {
		params.Behavior, params.DownloadPath = "allowAndName", b.box.DownloadDir()
	}
	send(b.root, cdpbrowser.SetDownloadBehavior, params)
}

func (s *Session) downloadBegan(_ *attachment, e *cdpbrowser.EventDownloadWillBegin) {
	s.changes++
	if s.job.DownloadDir == "" {
		s.note("the download of %s was refused, since this login grants no folder; the owner can add one with --downloads", e.SuggestedFilename)
		return
	}
	s.files.downloads = append(s.files.downloads, &download{guid: e.GUID, name: e.SuggestedFilename, from: s.downloadedFrom(e)})
}

// downloadedFrom takes a file that a script made for its frame's.
func (s *Session) downloadedFrom(e *cdpbrowser.EventDownloadWillBegin) origin.Origin {
	if f := s.frames[e.FrameID]; f != nil && origin.Of(e.URL).Opaque() {
		return origin.Of(f.url)
	}
	return origin.Of(e.URL)
}

func (s *Session) downloadWent(_ *attachment, e *cdpbrowser.EventDownloadProgress) {
	i := slices.IndexFunc(s.files.downloads, func(d *download) bool { return d.guid == e.GUID })
	switch {
	case i < 0:
	case e.State == "canceled" || max(e.ReceivedBytes, e.TotalBytes) > largestFile:
		send(s.root, cdpbrowser.CancelDownload, cdpbrowser.CancelDownloadParams{GUID: e.GUID})
		s.note("the download of %s failed, or is past the limit of 100 MiB", s.files.downloads[i].name)
		s.files.downloads = slices.Delete(s.files.downloads, i, i+1)
	case e.State == "completed":
		s.files.downloads[i].done = true
	}
}

// saveDownloads moves finished downloads to the job's folder.
func (s *Session) saveDownloads() {
	var finished []*download
	s.update(func() {
		s.files.downloads = slices.DeleteFunc(s.files.downloads, func(d *download) bool {
			if d.done {
				finished = append(finished, d)
			}
			return d.done
		})
	})
	for _, d := range finished {
		switch path, err := s.saveDownload(d); {
		case errors.Is(err, errLabelled):
			s.advise("the download %s was withheld, since it holds a secret", d.name)
		case err != nil:
			s.advise("the download %s could not be saved: %s", d.name, err.Error())
		default:
			s.advise("downloaded %s", path)
		}
	}
}

func (s *Session) saveDownload(d *download) (path string, err error) {
	source, err := s.box.TakeDownload(d.guid)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(source, largestFile))
	if err = errors.Join(err, source.Close()); err != nil {
		return "", err
	}
	if !s.trusts(d.from) && (s.scrubber.Guessed(d.name) || s.scrubber.Guessed(string(data))) {
		return "", s.endForGuess()
	}
	if s.scrubber.Holds(string(data)) {
		return "", errLabelled
	}
	// The name is the page's text too.
	name := strings.NewReplacer("<secret>", "", "</secret>", "").Replace(s.scrubber.Text(d.name).String())
	name = strings.TrimLeft(filepath.Base(name), ".")
	stem, extension := strings.TrimSuffix(name, filepath.Ext(name)), filepath.Ext(name)
	if err := os.MkdirAll(s.job.DownloadDir, 0o750); err != nil {
		return "", err
	}
	for n := 2; ; n++ {
		path = filepath.Join(s.job.DownloadDir, name)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s (%d)%s", stem, n, extension)
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.Write(data)
		return path, errors.Join(err, file.Close())
	}
}

func (s *Session) chooserOpened(at *attachment, e *page.EventFileChooserOpened) {
	s.files.chooser, s.files.chooserAt = e, at.endpoint
	s.changes++
}

// stage copies files of the job's folder into the sandbox.
func (s *Session) stage(names []string) (inside []string, err error) {
	if s.job.UploadDir == "" {
		return nil, fault.New("outside_sandbox", "this login grants no folder to upload from", "ask the owner to add one with --uploads")
	}
	for _, name := range names {
		if relative, err := filepath.Rel(s.job.UploadDir, name); err == nil && filepath.IsAbs(name) {
			name = relative
		}
		data, err := readWithin(s.job.UploadDir, name)
		if err != nil {
			return nil, fault.Newf("outside_sandbox", "name a file of at most 100 MiB inside "+s.job.UploadDir,
				"%s cannot be uploaded", s.scrubber.Text(name))
		}
		if err := s.hearTexts(data); err != nil {
			return nil, err
		}
		path, err := s.box.PutFile(filepath.Base(name), strings.NewReader(data))
		if err != nil {
			return nil, err
		}
		inside = append(inside, path)
	}
	return inside, nil
}

// readWithin reads a regular file, and follows no link out of the folder.
func readWithin(folder, name string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return "", errors.Join(err, fs.ErrInvalid)
	}
	data, err := root.ReadFile(name)
	return string(data), err
}

// upload gives files to a file field, or to the chooser that a button opens.
// With no target it answers the chooser that is open.
func (s *Session) upload(ctx context.Context, target *located, paths []string) error {
	params := cdpdom.SetFileInputFilesParams{Files: paths}
	if target != nil && target.node.InputType() == "file" {
		lookup := invocation(target.doc, "fieldOf", arg(target.id))
		lookup.ReturnByValue = nil
		field, err := call(ctx, target.doc.via, runtime.CallFunctionOn, lookup)
		if err != nil {
			return err
		}
		params.ObjectID = field.Result.ObjectID
		_, err = call(ctx, target.doc.via, cdpdom.SetFileInputFiles, params)
		return err
	}
	if target != nil {
		s.update(func() { s.files.chooser = nil })
		if err := s.click(ctx, target.element, 1); err != nil {
			return err
		}
	}
	var via *endpoint
	if !s.until(ctx, 2*time.Second, func() bool {
		if chooser := s.files.chooser; chooser != nil {
			params.BackendNodeID, via = chooser.BackendNodeID, s.files.chooserAt
		}
		return via != nil
	}) {
		return fault.New("not_usable", "no file chooser opened", "name the file field, or the button that chooses a file")
	}
	_, err := call(ctx, via, cdpdom.SetFileInputFiles, params)
	return err
}
