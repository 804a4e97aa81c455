package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"keyusher/internal/api"
	"keyusher/internal/setup/share"
)

// account is a user of this machine.
type account struct {
	name, home string
	uid, gid   int
	groups     []int
}

func findAccount(nameOrNumber string) (account, error) {
	found, err := user.Lookup(nameOrNumber)
	if err != nil {
		found, err = user.LookupId(nameOrNumber)
	}
	if err != nil {
		return account{}, err
	}
	number := func(text string) int { n, _ := strconv.Atoi(text); return n } // on Linux, ids are numbers
	a := account{name: found.Username, home: filepath.Clean(found.HomeDir), uid: number(found.Uid), gid: number(found.Gid)}
	groups, err := found.GroupIds()
	for _, group := range groups {
		a.groups = append(a.groups, number(group))
	}
	return a, err
}

func ensureAccount(name api.Installed) (account, error) {
	if worker, err := findAccount(string(name)); err == nil {
		return worker, nil
	}
	err := command("useradd", "--system", "--user-group", "--no-create-home", "--home-dir", string(name.Home()), "--shell", "/usr/sbin/nologin", string(name))
	if err != nil {
		return account{}, err
	}
	return findAccount(string(name))
}

// act gives the whole process this user's rights for a while. Root does so in
// any folder that a user can write to, where a link could lead it anywhere.
func (a account) act(work func() error) (err error) {
	gid := os.Getegid()
	groups, err := os.Getgroups()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(syscall.Seteuid(0), syscall.Setegid(gid), syscall.Setgroups(groups), err) }()
	if err := cmp.Or(syscall.Setgroups(a.groups), syscall.Setegid(a.gid), syscall.Seteuid(a.uid)); err != nil {
		return err
	}
	return work()
}

// makeFolder makes one for this user, inside one of root's.
func (a account) makeFolder(path string, mode fs.FileMode) error {
	return cmp.Or(os.MkdirAll(path, mode), os.Chmod(path, mode), os.Chown(path, a.uid, a.gid))
}

// canReplace reports whether this user can change what a path leads to.
func (a account) canReplace(path string) bool {
	steps := append(share.Parents(path), path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		steps = append(append(steps, target), share.Parents(target)...)
	}
	return a.act(func() error {
		for _, step := range steps {
			info, err := os.Stat(step)
			if err != nil {
				continue
			}
			// In a sticky folder such as /tmp, users replace only their own files.
			if int(info.Sys().(*syscall.Stat_t).Uid) == a.uid || info.Mode()&fs.ModeSticky == 0 && may(step, unix.W_OK) {
				return fs.ErrPermission
			}
		}
		return nil
	}) != nil
}

func (a account) canRead(path string) (can bool) {
	return a.act(func() error { can = may(path, unix.R_OK); return nil }) != nil || can
}

func may(path string, access uint32) bool {
	return unix.Faccessat(unix.AT_FDCWD, path, access, unix.AT_EACCESS) == nil
}

func command(name string, args ...string) error {
	output, err := exec.Command(name, args...).CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return fmt.Errorf("%s failed: %s", name, bytes.TrimSpace(output))
	}
	return err
}
