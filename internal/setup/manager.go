package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"keyusher/deploy/systemd"
	"keyusher/fault"
	"keyusher/internal/api"
)

// manager runs the worker.
type manager interface {
	// restart returns once a new worker has opened its sockets.
	restart(program string) error
	// remove returns once the worker has ended, for good.
	remove() error
}

// environment is all that the worker gets: nothing comes from the owner's shell.
func (in *installation) environment() []string {
	return []string{
		api.EnvHome + "=" + string(in.name.Home()),
		api.EnvSocket + "=" + in.name.Socket(),
		"KEYUSHER_OWNER_USER=" + strconv.Itoa(in.owner.uid),
	}
}

func errNotStarted(why string) error {
	return fault.New("setup_failed", "the worker did not start: "+why, "mend that and run this again, or go back with `sudo keyusher setup --undo`")
}

type systemdUnit struct{ *installation }

func (u systemdUnit) unitName() string { return string(u.name) + ".service" }
func (u systemdUnit) path() string     { return filepath.Join("/etc/systemd/system", u.unitName()) }

func (u systemdUnit) restart(program string) error {
	if err := writeFile(u.path(), strings.NewReader(u.text(program)), 0o644); err != nil {
		return err
	}
	if err := cmp.Or(command("systemctl", "daemon-reload"), command("systemctl", "enable", u.unitName())); err != nil {
		return err
	}
	if command("systemctl", "restart", u.unitName()) != nil {
		return errNotStarted("`journalctl -u " + u.unitName() + "` says why")
	}
	return nil
}

func (u systemdUnit) remove() error {
	if _, err := os.Lstat(u.path()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := command("systemctl", "disable", "--now", u.unitName()); err != nil {
		return err
	}
	return cmp.Or(os.Remove(u.path()), command("systemctl", "daemon-reload"))
}

// text is the packaged unit with this worker's names, less what would hide the
// owner's folders and the stored passphrase.
func (u systemdUnit) text(program string) string {
	name := string(u.name)
	own := []string{
		"Type=notify", "ExecStart=" + strings.ReplaceAll(strconv.Quote(program), "%", "%%") + " serve",
		"User=" + name, "StateDirectory=" + name, "RuntimeDirectory=" + name,
		"Environment=" + strings.Join(u.environment(), " "), "ProtectSystem=full",
	}
	dropped := []string{"SupplementaryGroups", "LoadCredentialEncrypted", "ProtectHome", "PrivateTmp"}
	lines := []string{"# `keyusher setup` rewrites this file. Make changes with `systemctl edit " + name + "`."}
	for line := range strings.SplitSeq(systemd.Unit, "\n") {
		key, _, _ := strings.Cut(line, "=")
		replaced := slices.ContainsFunc(own, func(setting string) bool { return strings.HasPrefix(setting, key+"=") })
		if !replaced && !slices.Contains(dropped, key) && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
		if line == "[Service]" {
			lines = append(lines, own...)
		}
	}
	return strings.Join(lines, "\n")
}

// plainProcess is a worker that nothing starts again.
type plainProcess struct{ *installation }

func (p plainProcess) remove() error { return stopListener(p.name.OwnerSocket()) }

func (p plainProcess) restart(program string) error {
	if err := cmp.Or(p.remove(), p.worker.makeFolder(p.name.SocketDir(), 0o755)); err != nil {
		return err
	}
	logPath, notifyPath := p.name.Home().File("serve.log"), filepath.Join(p.name.SocketDir(), "ready.sock")
	var log *os.File
	var notices *net.UnixConn
	err := p.worker.act(func() (err error) {
		_ = os.Remove(notifyPath) // left by a setup that was killed
		if log, err = os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600); err == nil {
			notices, err = net.ListenUnixgram("unixgram", &net.UnixAddr{Name: notifyPath})
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _, _, _ = log.Close(), notices.Close(), os.Remove(notifyPath) }()

	worker := exec.Command(program, "serve")
	worker.Dir, worker.Stdout, worker.Stderr = "/", log, log
	worker.Env = append(p.environment(), "HOME="+p.worker.home, "PATH=/usr/local/bin:/usr/bin:/bin", "NOTIFY_SOCKET="+notifyPath)
	worker.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: &syscall.Credential{Uid: uint32(p.worker.uid), Gid: uint32(p.worker.gid)}}
	if err := worker.Start(); err != nil {
		return errNotStarted(err.Error())
	}
	go func() { _, _ = worker.Wait(), notices.Close() }()
	if _, err := notices.Read(make([]byte, 64)); err != nil {
		var said []byte
		_ = p.worker.act(func() (err error) { said, err = os.ReadFile(logPath); return err })
		_, why, _ := strings.Cut(string(said), "error ")
		why, _, _ = strings.Cut(why, "\nkeyusher: ")
		return errNotStarted(fmt.Sprintf("%s (from %s)", why, logPath))
	}
	return nil
}
