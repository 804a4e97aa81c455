package sandbox

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"keyusher/fault"
)

const installFix = "install one (`apt install chromium-headless-shell`, `dnf install chromium-headless`, " +
	"or Google Chrome), or name its program in the browser setting"

// knownBrowsers lists the headless shell first: it takes half the memory.
var knownBrowsers = [...]string{
	"chromium-headless-shell",
	"chrome-headless-shell",
	"headless_shell",
	"headless-shell",
	"/usr/lib64/chromium-browser/headless_shell",
	"chromium",
	"chromium-browser",
	"google-chrome-stable",
	"google-chrome",
	"chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// FindBrowser returns the browser's own executable.
func FindBrowser(setting string) (string, error) {
	names, missing := knownBrowsers[:], "no Chrome, Chromium or headless shell is on PATH"
	if setting != "" {
		names, missing = []string{setting}, "the browser "+setting+" is not an executable file"
	}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if program := unwrap(path); program != "" {
			return program, nil
		}
		missing = path + " does not lead to a Chrome executable with its resource files (a Snap or Flatpak cannot be confined)"
	}
	return "", fault.New("no_browser", missing, installFix)
}

// unwrap looks through a distribution's launcher, which would need a shell in
// the sandbox and add flags of its own.
func unwrap(launcher string) string {
	path := realPath(launcher)
	if runtime.GOOS == "darwin" || path == "" {
		return path
	}
	name := strings.TrimSuffix(filepath.Base(path), ".sh")
	candidates := []string{path}
	if script := head(path, 64<<10); bytes.HasPrefix(script, []byte("#!")) {
		for word := range strings.FieldsSeq(string(script)) {
			if word = strings.Trim(word, `"'`); filepath.IsAbs(word) {
				candidates = append(candidates, word)
			}
		}
	}
	candidates = append(candidates,
		filepath.Join(filepath.Dir(path), name),
		filepath.Join(filepath.Dir(path), "chrome"),
		filepath.Join("/usr/lib", name, name),
		filepath.Join("/usr/lib64", name, name),
		filepath.Join("/usr/lib/chromium", name))
	for _, candidate := range candidates {
		if program := realPath(candidate); program != "" && isChrome(program) {
			return program
		}
	}
	return ""
}

func isChrome(path string) bool {
	beside, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range beside {
		if filepath.Ext(file.Name()) == ".pak" {
			return string(head(path, 4)) == "\x7fELF"
		}
	}
	return false
}

// realPath returns the absolute path with no links, or "" if nothing is there.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

func head(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer closeAll(file)
	start, _ := io.ReadAll(io.LimitReader(file, size))
	return start
}

// closeAll closes things whose errors lose nothing.
func closeAll[C io.Closer](closers ...C) {
	for _, c := range closers {
		_ = c.Close()
	}
}
