package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// systemPaths is all that a browser sees of the machine, beside its own files.
var systemPaths = [...]string{
	"/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache",
	"/usr/share/fonts", "/usr/local/share/fonts", "/usr/share/fontconfig", "/etc/fonts", "/var/cache/fontconfig",
	"/usr/share/zoneinfo", "/etc/localtime",
}

var devices = [...]string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}

// browserFiles picks the browser's files from its folder, which may hold the
// owner's too.
var browserFiles = [...]string{
	"*.pak", "lib*.so", "lib*.so.*", "icudtl.dat", "*snapshot*.bin", "vk_swiftshader_icd.json", "locales", "chrome_crashpad_handler",
}

const (
	oldRoot    = "/old"
	browserDir = "/opt/browser"
)

// graft shows a path of the machine, with no links in it, inside the sandbox.
type graft struct{ source, target string }

// buildRoot swaps the machine's files for a read-only tmpfs with one writable
// folder, and returns the browser's path in it.
func (p plan) buildRoot() (program string, err error) {
	grafts, links, program := p.layout()
	defer unix.Umask(unix.Umask(0o022))
	const inert = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	// Any folder would do as the stage: after the pivot it is uncovered again.
	const stage = "/dev"
	steps := []func() error{
		func() error { return mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") },
		func() error { return mount("tmpfs", stage, "tmpfs", inert, "mode=755") },
		func() error { return os.Mkdir(stage+oldRoot, 0o700) },
		func() error { return os.NewSyscallError("pivot_root", unix.PivotRoot(stage, stage+oldRoot)) },
		func() error { return mount("proc", "/proc", "proc", inert, "") },
		func() error {
			return mount("tmpfs", insideHome, "tmpfs", inert, fmt.Sprintf("mode=700,size=%dm", p.Limits.MemoryMiB))
		},
		func() error { return furnishHome(insideHome, insideUser) },
		func() error { return os.Chdir(insideHome) },
	}
	for _, g := range grafts {
		steps = append(steps, g.bind)
	}
	for _, link := range links {
		steps = append(steps, link.symlink)
	}
	steps = append(steps,
		func() error { return errors.Join(unix.Unmount(oldRoot, unix.MNT_DETACH), os.Remove(oldRoot)) },
		func() error { return makeReadOnly("/") })
	for _, step := range steps {
		if err := step(); err != nil {
			return "", err
		}
	}
	return program, nil
}

// layout keeps a link into a grafted folder as a link: /lib usually is one, and
// Chrome reads the time zone's name from /etc/localtime's.
func (p plan) layout() (grafts, links []graft, program string) {
	shown := func(path string) bool {
		return slices.ContainsFunc(grafts, func(g graft) bool {
			return g.source == g.target && strings.HasPrefix(path+"/", g.target+"/")
		})
	}
	for _, path := range slices.Concat(systemPaths[:], devices[:]) {
		switch source := realPath(path); {
		case source == "":
		case shown(source):
			links = append(links, graft{source, path})
		default:
			grafts = append(grafts, graft{source, path})
		}
	}
	if shown(p.Program) {
		return grafts, links, p.Program
	}
	folder, name := filepath.Split(p.Program)
	beside, _ := os.ReadDir(folder)
	for _, file := range beside {
		wanted := file.Name() == name || slices.ContainsFunc(browserFiles[:], func(pattern string) bool {
			matched, _ := filepath.Match(pattern, file.Name())
			return matched
		})
		if source := realPath(folder + file.Name()); wanted && source != "" {
			grafts = append(grafts, graft{source, filepath.Join(browserDir, file.Name())})
		}
	}
	return grafts, links, filepath.Join(browserDir, name)
}

func (g graft) bind() error {
	info, err := os.Stat(oldRoot + g.source)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		if err := errors.Join(os.MkdirAll(filepath.Dir(g.target), 0o755), os.WriteFile(g.target, nil, 0o644)); err != nil {
			return err
		}
	} else if err := os.MkdirAll(g.target, 0o755); err != nil {
		return err
	}
	if err := mount(oldRoot+g.source, g.target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	return makeReadOnly(g.target)
}

func (g graft) symlink() error {
	return errors.Join(os.MkdirAll(filepath.Dir(g.target), 0o755), os.Symlink(g.source, g.target))
}

func makeReadOnly(target string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return err
	}
	// A user namespace may not clear the flags that a mount came with.
	kept := uintptr(stat.Flags) & (unix.MS_NODEV | unix.MS_NOEXEC)
	return mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NOSUID|kept, "")
}

// mount makes the mount point of a new file system if it is missing.
func mount(source, target, kind string, flags uintptr, options string) error {
	if kind != "" {
		if err := os.MkdirAll(target, 0o755); err != nil {
			return err
		}
	}
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &os.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}
