package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	cdpdom "github.com/chromedp/cdproto/dom"

	"keyusher/dom"
	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/folder"
	"keyusher/scrub"
)

// saveDownloads moves finished downloads to the job's folder.
func (s *Actor) saveDownloads() error {
	for _, d := range s.browser.TakeDownloads() {
		switch path, err := s.saveDownload(d); {
		case errors.Is(err, scrub.ErrGuess):
			return err
		case errors.Is(err, errLabelled):
			// withhold has told the agent
		case err != nil:
			s.browser.Advise(scrub.Words("the download %s could not be saved: %s"), d.Name, err.Error())
		default:
			s.browser.Advise(scrub.Words("downloaded %s"), path)
		}
	}
	return nil
}

func (s *Actor) saveDownload(d *chrome.Download) (path string, err error) {
	source, err := s.browser.Box.TakeDownload(d.GUID)
	if err != nil {
		return "", err
	}
	defer func() { _ = source.Close() }()
	if !s.gate.Trusts(d.From) {
		if err := cmp.Or(s.gate.Hear(d.Name), s.gate.HearFile(source)); err != nil {
			return "", err
		}
	}
	info, err := source.Stat()
	if err != nil {
		return "", err
	}
	size := min(info.Size(), chrome.LargestFile)
	if holds, err := s.scrubber.HoldsFile(source, size); err != nil {
		return "", err
	} else if holds {
		return "", cmp.Or(s.withhold(d, io.NewSectionReader(source, 0, size)), error(errLabelled))
	}
	// The name is the page's text too.
	name := strings.NewReplacer("<secret>", "", "</secret>", "").Replace(s.scrubber.Text(d.Name).String())
	name = strings.TrimLeft(filepath.Base(name), ".")
	stem, extension := strings.TrimSuffix(name, filepath.Ext(name)), filepath.Ext(name)
	if err := os.MkdirAll(s.job.DownloadDir, 0o750); err != nil {
		return "", err
	}
	root, err := folder.Open(s.job.DownloadDir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	for n := 2; ; n++ {
		path = filepath.Join(s.job.DownloadDir, name)
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s (%d)%s", stem, n, extension)
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = io.Copy(file, io.NewSectionReader(source, 0, size))
		if err = errors.Join(err, file.Close()); err != nil {
			_ = root.Remove(name) // half a file would pass for the whole
		}
		return path, err
	}
}

// stage copies files of the job's folder into the sandbox.
func (s *Actor) stage(names []string) (inside []string, err error) {
	if s.job.UploadDir == "" {
		return nil, fault.New("outside_sandbox", "this login grants no folder to upload from", "ask the owner to add one with --uploads, then "+loginAnew)
	}
	for _, name := range names {
		if relative, err := filepath.Rel(s.job.UploadDir, name); err == nil && filepath.IsAbs(name) {
			name = relative
		}
		file, err := openWithin(s.job.UploadDir, name)
		if errors.Is(err, folder.ErrLinked) {
			return nil, err
		}
		if err != nil {
			return nil, fault.New("outside_sandbox", fmt.Sprintf("%s cannot be uploaded", s.scrubber.Text(name)),
				"name a file of at most 100 MiB inside "+s.job.UploadDir)
		}
		path, err := s.browser.Box.PutFile(filepath.Base(name), io.LimitReader(file, chrome.LargestFile))
		if err := cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
		// The copy is judged, since the agent could change the original meanwhile.
		if err := s.gate.HearUpload(path); err != nil {
			return nil, err
		}
		inside = append(inside, path)
	}
	return inside, nil
}

// loginAnew ends the fix for a missing grant, which no open session picks up.
const loginAnew = "run `keyusher close` and `keyusher login NAME`: a grant holds from the next session"

// openWithin opens a regular file, and follows no link out of the folder.
func openWithin(dir, name string) (*os.File, error) {
	root, err := folder.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would wait for its writer
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > chrome.LargestFile {
		return nil, errors.Join(fs.ErrInvalid, file.Close())
	}
	return file, nil
}

// upload gives files to a file field or to the chooser that a button opens, or else drops them on the target.
// With no target it answers the chooser that is open.
func (s *Actor) upload(ctx context.Context, target *located, paths []string) (err error) {
	params := cdpdom.SetFileInputFilesParams{Files: paths}
	if target != nil && target.node.InputType() == "file" {
		if target.node.Is(dom.Disabled) {
			return &chrome.Hindrance{State: "disabled", Target: target.Element}
		}
		if len(paths) > 1 && !target.node.Has("multiple") {
			return errOneFile
		}
		if params.ObjectID, err = chrome.ObjectOf(ctx, target.Doc, "fieldOf", chrome.Arg(target.ID)); err == nil {
			_, err = chrome.Call(ctx, target.Doc.Via, cdpdom.SetFileInputFiles, params)
		}
		return err
	}
	chooser := s.takeChooser(ctx, 0)
	switch {
	case target != nil:
		chooser, err = s.openChooser(ctx, target.Element)
	case chooser == nil:
		chooser = s.takeChooser(ctx, chooserPatience)
	case chooser.Field == 0 && s.lastUsed.Doc != nil:
		chooser, err = s.openChooser(ctx, s.lastUsed)
	}
	switch {
	case err != nil:
		return err
	case chooser == nil && target != nil:
		return s.dropFiles(ctx, target, params)
	case chooser == nil || chooser.Field == 0:
		return errNoChooser
	case len(paths) > 1 && !chooser.Several:
		return errOneFile
	}
	params.BackendNodeID = chooser.Field
	_, err = chrome.Call(ctx, chooser.Via, cdpdom.SetFileInputFiles, params)
	return err
}

// dropFiles fails unless the page shows something for it, since many take every drop only to ignore it.
func (s *Actor) dropFiles(ctx context.Context, zone *located, files cdpdom.SetFileInputFilesParams) (err error) {
	if files.ObjectID, err = chrome.ObjectOf(ctx, zone.Doc, "newFileHolder"); err != nil {
		return errNoChooser
	}
	if _, err = chrome.Call(ctx, zone.Doc.Via, cdpdom.SetFileInputFiles, files); err != nil {
		return err
	}
	if !askAfterwards[bool](ctx, s.browser, zone.Doc, "dropFiles", chrome.Arg(zone.ID)) {
		return errNoChooser
	}
	s.turn.verify = func(after *chrome.Snapshot) error {
		if sameText(zone.snap, after) && chrome.Locked(s.browser, func() bool { return s.browser.Traffic.Silent() }) {
			return errNoChooser
		}
		return nil
	}
	return nil
}

var errNoChooser = fault.New("not_usable", "no file chooser opened, and the page took no dropped file", "name the file field, or the button that chooses a file")

const chooserPatience = 2 * time.Second

var errOneFile = fault.New("not_usable", "the field takes one file", "upload them one at a time")

func (s *Actor) openChooser(ctx context.Context, button chrome.Element) (*chrome.FileChooser, error) {
	if err := chrome.StandInForPicker(ctx, button.Doc); err != nil {
		return nil, err
	}
	if err := s.browser.Click(ctx, button, 1); err != nil {
		return nil, err
	}
	return s.takeChooser(ctx, chooserPatience), nil
}

// takeChooser returns the chooser that is open, or opens in time, for one answer.
func (s *Actor) takeChooser(ctx context.Context, within time.Duration) (chooser *chrome.FileChooser) {
	s.browser.Until(ctx, within, func() bool {
		chooser, s.browser.Chooser = s.browser.Chooser, nil
		return chooser != nil
	})
	return chooser
}
