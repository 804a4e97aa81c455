// Package setup runs an owner's worker as a user of its own, out of reach of
// agents that have a shell under the owner's account. It needs root and Linux.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/google/renameio/v2"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/serve"
	"keyusher/internal/setup/share"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

// packagedProgram is where the Debian package has the program, and upgrades it.
const packagedProgram = "/usr/bin/keyusher"

// Options are the verb's flags.
type Options struct {
	// Owner is a user's name or number.
	Owner string
	// From is the home folder to move over, if not the owner's default one.
	From   string
	Prefix string
	// Note tells the owner of something that was left alone.
	Note func(format string, args ...any)
}

// Result says where things are now.
type Result struct {
	User    string `json:"user"`
	Home    string `json:"home"`
	Program string `json:"program,omitempty"`
	Systemd bool   `json:"systemd"`
}

type installation struct {
	Options
	name          api.Installed
	owner, worker account
	manager       manager
}

func begin(o Options) (*installation, error) {
	switch {
	case runtime.GOOS != "linux":
		return nil, fault.New("unsupported", "setup needs Linux", "run `keyusher serve` from an account of its own, with listen.socket_group set")
	case os.Geteuid() != 0:
		return nil, fault.New("usage", "setup makes a user, which takes root", "run `sudo keyusher setup`")
	}
	owner, err := findAccount(o.Owner)
	if err != nil || owner.uid == 0 {
		return nil, fault.New("usage", "setup needs an owner who is in /etc/passwd and is not root, whose agents nothing can contain",
			"run it with sudo from the owner's account, or add --owner USER")
	}
	in := &installation{Options: o, name: api.InstalledFor(owner.uid), owner: owner}
	in.manager = plainProcess{in}
	if _, err := os.Stat("/run/systemd/system"); err == nil {
		in.manager = systemdUnit{in}
	}
	return in, nil
}

func (in *installation) result(home api.Home, program string) Result {
	_, systemd := in.manager.(systemdUnit)
	return Result{User: string(in.name), Home: string(home), Program: program, Systemd: systemd}
}

func (in *installation) exists() bool {
	_, err := os.Lstat(string(in.name.Home()))
	return err == nil
}

func (in *installation) shares() share.With {
	return share.With{Worker: in.worker.uid, Home: api.HomeIn(in.owner.home)}
}

// Install makes the worker or brings it up to date, then starts and unlocks it.
// Each step can be repeated, so running it again finishes an interrupted run.
func Install(o Options) (_ Result, err error) {
	defer explain(&err)
	in, err := begin(o)
	if err != nil {
		return Result{}, err
	}
	from, err := in.source()
	if err != nil {
		return Result{}, err
	}
	// What can be refused comes before the first change.
	ownersFiles, err := in.checkSettings(from)
	if err != nil {
		return Result{}, err
	}
	// The owner is shown the very text that moves, since an agent could have written it.
	settings, err := in.settingsFor(from, in.name.Home())
	if err != nil {
		return Result{}, err
	}
	if settings != "" && !in.exists() {
		in.Note("the worker will obey %s, so stop here unless you wrote all of it: %s", from.Config(), outline(settings))
	}
	passphrase, entries, err := openVault(from)
	if err != nil {
		return Result{}, err
	}
	program, err := in.installProgram()
	if err != nil {
		return Result{}, err
	}
	if in.worker, err = ensureAccount(in.name); err != nil {
		return Result{}, err
	}
	if err := in.share(ownersFiles, entries); err != nil {
		return Result{}, err
	}
	if !in.exists() {
		if err := in.moveIn(from, settings); err != nil {
			return Result{}, err
		}
	}
	// Were a new vault left for later, an agent could be the one to choose its passphrase.
	if home := string(in.name.Home()); !vault.Exists(home) {
		if err := in.worker.act(func() error { _, err := vault.OpenOrCreate(home, passphrase, vault.DefaultWorkFactor); return err }); err != nil {
			return Result{}, err
		}
	}
	if err := in.manager.restart(program); err != nil {
		return Result{}, err
	}
	_, err = ownercli.SendPassphrase(in.name.OwnerSocket(), in.name.Home(), passphrase)
	return in.result(in.name.Home(), program), err
}

// place is a home folder, and the user with whose rights it is read or written.
type place struct {
	api.Home
	user account
}

// source returns where the vault and the settings are at present.
func (in *installation) source() (from place, err error) {
	owners := place{api.HomeIn(in.owner.home), in.owner}
	if in.From != "" {
		dir, err := filepath.Abs(in.From)
		if owners.Home = api.Home(dir); err != nil || dir == in.owner.home || !vault.Exists(dir) {
			return from, fault.New("usage", "--from names no folder that is a vault's alone", "give the folder that KEYUSHER_HOME named")
		}
	}
	if !in.exists() {
		return owners, nil
	}
	if vault.Exists(string(owners.Home)) {
		if in.From != "" {
			return from, fault.New("usage", "the worker has a vault already", "leave --from out, or first run `sudo keyusher setup --undo`")
		}
		in.Note("the worker has a vault already, so the one in %s was left there, and is not in use", owners.Home)
	}
	from.Home = in.name.Home()
	from.user, err = findAccount(string(in.name))
	return from, err
}

// openVault asks for the passphrase, and returns the entries if there is a vault.
func openVault(at place) (passphrase secret.Value, entries []vault.Entry, err error) {
	isNew := !vault.Exists(string(at.Home))
	if passphrase, err = ownercli.Passphrase(isNew); err != nil || isNew && !passphrase.Empty() {
		return passphrase, nil, err
	}
	err = at.user.act(func() error {
		v, err := vault.OpenOrCreate(string(at.Home), passphrase, vault.DefaultWorkFactor) // which refuses an empty one
		if err == nil {
			entries, err = v.List()
		}
		return err
	})
	return passphrase, entries, err
}

// installProgram copies the running program to where no agent can replace it.
func (in *installation) installProgram() (string, error) {
	if self, _ := os.Executable(); self == packagedProgram {
		return self, nil
	}
	program, err := filepath.Abs(filepath.Join(in.Prefix, "bin", "keyusher"))
	if err != nil {
		return "", err
	}
	if in.owner.canReplace(program) {
		return "", fault.New("setup_failed", fmt.Sprintf("%s could replace %s, and so run anything as the worker", in.owner.name, program),
			"give --prefix a folder that only root can write to")
	}
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer func() { _ = self.Close() }()
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return "", err
	}
	return program, writeFile(program, self, 0o755)
}

func (in *installation) share(files []string, entries []vault.Entry) error {
	return in.owner.act(func() error {
		for _, file := range files {
			if err := in.shares().File(file); err != nil {
				return err
			}
		}
		for _, entry := range entries {
			// One entry's lost folder must not keep the worker from starting.
			if err := in.shares().Folders(entry); err != nil {
				in.Note("%s: %s", entry.Name, fault.From(err).Message)
			}
		}
		return nil
	})
}

// moveIn deletes nothing until the whole copy has its final name.
func (in *installation) moveIn(from place, settings string) error {
	var lock *os.File
	if err := from.user.act(func() (err error) { lock, err = serve.LockHome(from.Home); return err }); err != nil {
		cause := fault.From(err)
		return fault.New(cause.Code, cause.Message, "stop that worker, and run this again")
	}
	defer func() { _ = lock.Close() }()
	draft := place{in.name.Home() + ".new", in.worker}
	if err := cmp.Or(os.RemoveAll(string(draft.Home)), in.worker.makeFolder(string(draft.Home), 0o700)); err != nil {
		return err
	}
	var stay []string
	_ = in.owner.act(func() error { stay = in.shares().Paths(); return nil })
	copied, err := copyHome(from, draft, stay, settings)
	if err == nil {
		err = os.Rename(string(draft.Home), string(in.name.Home()))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(string(draft.Home)))
	}
	flushDisks()
	return from.user.act(func() error {
		for _, path := range slices.Backward(copied) {
			// A folder stays if something in it does.
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		return nil
	})
}

// Undo gives the owner the vault and records back, and removes all else but the program.
func Undo(o Options) (_ Result, err error) {
	defer explain(&err)
	in, err := begin(o)
	if err != nil {
		return Result{}, err
	}
	to := place{api.HomeIn(in.owner.home), in.owner}
	if in.worker, err = findAccount(string(in.name)); err != nil {
		return Result{}, fault.New("no_worker", "setup has made no worker for "+in.owner.name, "there is nothing to undo")
	}
	if err := in.checkRoomFor(to); err != nil {
		return Result{}, err
	}
	if err := in.manager.remove(); err != nil {
		return Result{}, err
	}
	// Renamed first, a folder that is half deleted never passes for the worker's.
	old := string(in.name.Home()) + ".new"
	if in.exists() {
		from := place{in.name.Home(), in.worker}
		settings, err := in.settingsFor(from, to.Home)
		if err == nil {
			_, err = copyHome(from, to, nil, settings)
		}
		if err != nil {
			return Result{}, err
		}
		flushDisks()
		if err := os.Rename(string(in.name.Home()), old); err != nil {
			return Result{}, err
		}
	}
	err = errors.Join(in.owner.act(func() error { in.shares().TakeBack(); return nil }), os.RemoveAll(old), os.RemoveAll(in.name.SocketDir()))
	if err == nil {
		// The worker has ended, but may not have been reaped.
		err = command("userdel", "--force", string(in.name))
	}
	return in.result(to.Home, ""), err
}

// checkRoomFor refuses to overwrite the owner's own vault or settings. The same
// vault in both places is an undo that was interrupted.
func (in *installation) checkRoomFor(to place) error {
	workers, _ := os.ReadFile(in.name.Home().File(vault.FileName))
	return to.user.act(func() error {
		if owners, _ := os.ReadFile(to.File(vault.FileName)); workers == nil || slices.Equal(owners, workers) {
			return nil
		}
		for _, path := range []string{to.File(vault.FileName), to.Config()} {
			if _, err := os.Lstat(path); err == nil {
				return fault.New("setup_failed", path+" is in the way of the worker's files, so nothing was changed", "move it elsewhere, and run this again")
			}
		}
		return nil
	})
}

func writeFile(path string, content io.Reader, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// explain gives the system's own errors a code and a fix.
func explain(err *error) {
	if _, known := errors.AsType[*fault.Error](*err); *err != nil && !known {
		*err = fault.New("setup_failed", (*err).Error(), "mend that and run the command again, which goes on where it stopped")
	}
}
