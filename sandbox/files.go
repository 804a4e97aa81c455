package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"keyusher/fault"
)

const downloads = "downloads"

// PutFile copies a file into the sandbox for an upload, under the last element
// of name, and returns the path by which the browser knows it.
func (b *Browser) PutFile(name string, r io.Reader) (pathInside string, err error) {
	folder := "upload-" + strconv.FormatInt(b.uploads.Add(1), 10)
	file := path.Join(folder, path.Base(path.Clean("/"+name)))
	if err := b.cell.put(folder, file, r); err != nil {
		_ = b.cell.files.RemoveAll(folder)
		if errors.Is(err, unix.ENOSPC) {
			return "", fault.New("limit_exceeded", "the file does not fit in the session's storage",
				"upload a smaller file, or ask the owner to raise the session's memory limit")
		}
		return "", fault.New("bad_file", fmt.Sprintf("the file could not be handed to the browser: %v", err),
			"name a regular file that can be read")
	}
	return path.Join(b.cell.home, file), nil
}

func (c *cell) put(folder, name string, r io.Reader) error {
	if err := c.files.Mkdir(folder, 0o755); err != nil {
		return err
	}
	file, err := c.files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	// The browser may be another user, and the worker's umask would shut it out.
	return errors.Join(err, file.Chmod(0o644), c.files.Chmod(folder, 0o755), file.Close())
}

// OpenUpload opens what PutFile copied, which no one outside the sandbox can change.
func (b *Browser) OpenUpload(pathInside string) (*os.File, error) {
	return b.cell.open(path.Base(path.Dir(pathInside)), path.Base(pathInside), false)
}

// DownloadDir returns the folder to which the browser should be told to save.
func (b *Browser) DownloadDir() string { return path.Join(b.cell.home, downloads) }

// TakeDownload opens a file of DownloadDir and removes it from the sandbox. A
// link, pipe or device that the browser put there is refused.
func (b *Browser) TakeDownload(name string) (*os.File, error) {
	file, err := b.cell.open(downloads, name, true)
	if err != nil {
		return nil, fault.New("bad_file", "the download is missing or is not a plain file", "download it again")
	}
	return file, nil
}

// open uses openat because os.Root follows links that stay inside it, such as
// one to the profile's cookies.
func (c *cell) open(folderName, name string, remove bool) (*os.File, error) {
	if strings.Contains(name, "/") {
		return nil, unix.EINVAL
	}
	home, err := c.files.Open(".")
	if err != nil {
		return nil, err
	}
	defer closeAll(home)
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC
	folder, err := unix.Openat(int(home.Fd()), folderName, flags|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer closeAll(os.NewFile(uintptr(folder), folderName))
	fd, err := unix.Openat(folder, name, flags, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink != 1 || remove && unix.Unlinkat(folder, name, 0) != nil {
		closeAll(file)
		return nil, unix.EINVAL
	}
	return file, nil
}
