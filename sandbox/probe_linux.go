package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"keyusher/fault"
)

// probeIsolation asks the kernel about the browser, and has the browser try files.
func (l *Launcher) probeIsolation(t *tab) []Check {
	var checks []Check
	if l.isolation == Namespaces {
		checks = []Check{
			finding("namespaces", "the browser has its own users, processes, mounts, network, IPC and host name", probeNamespaces(t)),
			finding("files", "the owner's files are out of reach, and the system's are read-only", probeFiles(t)),
		}
	} else {
		checks = []Check{finding("isolation", "the owner has declared a container the boundary: the browser shares its files and network", nil)}
	}
	// In a container, root may be barred from reading another user's environment.
	if err := probeEnvironment(t); !errors.Is(err, fs.ErrPermission) {
		checks = append(checks, finding("environment", "the browser has none of the worker's variables", err))
	}
	return append(checks,
		finding("capabilities", "the browser is not root and has no capability", probeCapabilities(t, l.isolation)),
		finding("chrome_sandbox", "renderers have a process namespace and a system call filter of Chrome's", probeRenderers(t)))
}

func (t *tab) procPath(name string) string {
	return fmt.Sprintf("/proc/%d/%s", t.browser.cell.cmd.Process.Pid, name)
}

func probeNamespaces(t *tab) error {
	for _, kind := range []string{"user", "pid", "mnt", "net", "ipc", "uts"} {
		ours, err1 := os.Readlink("/proc/self/ns/" + kind)
		its, err2 := os.Readlink(t.procPath("ns/" + kind))
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		if ours == its {
			return fmt.Errorf("the browser shares the worker's %s namespace", kind)
		}
	}
	routes, err := os.ReadFile(t.procPath("net/route"))
	if err == nil && strings.Count(string(routes), "\n") > 1 {
		return errors.New("the browser has a route out")
	}
	return err
}

func probeFiles(t *tab) error {
	mark := rand.Text()
	given, err := t.browser.PutFile("given.txt", strings.NewReader(mark))
	if err != nil {
		return err
	}
	if text, err := t.visit("file://" + given); err != nil || text != mark {
		return errors.Join(errors.New("the browser cannot read a file that it was given"), err)
	}
	program, _ := os.Executable()
	home, _ := os.UserHomeDir()
	for _, path := range []string{"/etc/passwd", "/home", "/root", "/run", "/sys", home, program} {
		if len(path) <= 1 || path == insideHome || strings.HasPrefix(path, "/usr/lib") {
			continue
		}
		if _, err := t.visit("file://" + path); err == nil {
			return fmt.Errorf("the browser can read %s", path)
		}
	}
	mounts, err := os.ReadFile(t.procPath("mounts"))
	for line := range strings.Lines(string(mounts)) {
		if f := strings.Fields(line); strings.HasPrefix(f[3], "rw") && f[1] != insideHome && f[1] != "/proc" {
			return fmt.Errorf("%s is mounted writable", f[1])
		}
	}
	return err
}

func probeEnvironment(t *tab) error {
	environ, err := os.ReadFile(t.procPath("environ"))
	given := t.browser.options.env(t.browser.cell.home)
	for variable := range strings.SplitSeq(string(environ), "\x00") {
		if name, _, _ := strings.Cut(variable, "="); slices.Contains(os.Environ(), variable) && !slices.Contains(given, variable) {
			return fmt.Errorf("the browser has the worker's %s", name)
		}
	}
	return err
}

func probeCapabilities(t *tab, isolation Isolation) error {
	text, err := os.ReadFile(t.procPath("status"))
	if err != nil {
		return err
	}
	s := status(text)
	if strings.HasPrefix(s.field("Uid"), "0\t") && canBecomeNobody() {
		return errors.New("the browser runs as root")
	}
	sets := []string{"CapPrm", "CapEff", "CapAmb"}
	if isolation == Namespaces {
		sets = append(sets, "CapBnd")
		if s.field("NoNewPrivs") != "1" {
			return errors.New("the browser can gain privileges")
		}
	}
	for _, set := range sets {
		if strings.Trim(s.field(set), "0") != "" {
			return fmt.Errorf("the browser holds capabilities (%s)", set)
		}
	}
	return nil
}

func probeRenderers(t *tab) error {
	// A renderer that has answered has finished confining itself.
	if _, err := t.evaluate(`""`); err != nil {
		return err
	}
	pid := t.browser.cell.cmd.Process.Pid
	all := processes(os.DirFS("/proc"), pid)
	for child, s := range all {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child))
		nested := len(strings.Fields(s.field("NSpid"))) > len(strings.Fields(all[pid].field("NSpid")))
		// The count of filters is missing before Linux 5.9.
		filters := s.field("Seccomp_filters")
		filtered := s.field("Seccomp") == "2" && (filters == "" || filters != all[pid].field("Seccomp_filters"))
		if strings.Contains(string(command), "--type=renderer") && nested && filtered {
			return nil
		}
	}
	return fault.New("no_sandbox", "no renderer is inside Chrome's own sandbox", namespacesFix)
}
