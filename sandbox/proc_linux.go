package sandbox

import (
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// status is the text of a process's status file.
type status string

func (s status) field(name string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (s status) bytes(name string) int64 {
	kib, _ := strconv.ParseInt(strings.TrimSuffix(s.field(name), " kB"), 10, 64)
	return kib << 10
}

// processes returns the status of each process of a proc file system that
// belongs to the group, or of all if group is 0.
func processes(proc fs.FS, group int) map[int]status {
	found := map[int]status{}
	folder, err := proc.Open(".")
	if err != nil {
		return nil
	}
	defer closeAll(folder)
	names, _ := folder.(*os.File).Readdirnames(0)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if group != 0 {
			if its, _ := unix.Getpgid(pid); its != group {
				continue
			}
		}
		if text, err := fs.ReadFile(proc, name+"/status"); err == nil {
			found[pid] = status(text)
		}
	}
	return found
}

// measure leaves out mapped files, which all browsers share.
func measure(all map[int]status) (total usage) {
	for _, s := range all {
		total.bytes += s.bytes("RssAnon") + s.bytes("RssShmem") + s.bytes("VmSwap")
		if !strings.HasPrefix(s.field("State"), "Z") {
			total.processes++
		}
	}
	return total
}

func measureGroup(group int) usage { return measure(processes(os.DirFS("/proc"), group)) }
