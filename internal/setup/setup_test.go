//go:build services

package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyusher/internal/api"
	"keyusher/testpages/rig"
)

func TestAnAgentOfTheWorkersOwnUserIsRefused(t *testing.T) {
	p, address := newPerson(t), rig.FreeAddress()
	p.owner(`echo "$VALUES" | keyusher vault add shop --from-json - --url `+newSite(t), "added")
	p.agent(fmt.Sprintf(`echo a-token-of-more-than-24-letters > .keyusher/token
		printf 'sandbox.pool = 0\nlisten.address = "%s"\nagents.remote.token_file = "token"' > .keyusher/config.toml`, address), "")
	overTCP := "KEYUSHER_URL=" + address + " KEYUSHER_TOKEN=a-token-of-more-than-24-letters keyusher logins"

	stop := p.serve("")
	p.agent("keyusher login shop", "!sudo keyusher setup")
	p.agent("keyusher logins", "!--allow-same-user")
	p.agent(overTCP, "!same_user")
	newPerson(t).agent(overTCP, "shop")
	p.owner("keyusher holds", "")
	p.agent("keyusher doctor", "todo  separation")
	p.agent("keyusher demo", "logged_in")
	asRoot := p.shell("keyusher logins; keyusher doctor")
	asRoot.SysProcAttr = nil
	p.expect(asRoot, "root cannot be contained, and is not refused")
	stop()

	p.serve("--allow-same-user")
	p.agent("keyusher login shop", "logged_in")
	p.agent("keyusher doctor", "warn  separation")
}

func TestAnOwnersShellReachesNothingOfTheWorker(t *testing.T) {
	p, site := newPerson(t), newSite(t)
	p.agent("keyusher setup", "!sudo")
	p.setUp("--prefix "+p.home, "!could replace")
	p.setUp("", "The worker runs as "+string(p.installed))
	p.owner(`mkdir in out; echo "$VALUES" | keyusher vault add shop --uploads in --downloads out --remember 1h --from-json - --url `+site, "added")
	p.agent("keyusher login shop", "logged_in")
	p.agent("keyusher doctor", "ok    separation")

	state, worker := string(p.installed.Home()), string(p.installed)
	p.agent("cat "+state+"/vault", "!denied")
	p.agent("echo > "+state+"/config.toml", "!denied")
	p.agent("rm "+p.installed.OwnerSocket(), "!denied")
	p.agent("rm -f "+p.root+"/bin/keyusher", "!denied")
	processes, _ := filepath.Glob("/proc/[0-9]*")
	workerUser, err := findAccount(worker)
	rig.Check(t, err)
	seen := 0
	for _, process := range processes {
		if status, _ := os.ReadFile(process + "/status"); strings.Contains(string(status), fmt.Sprintf("\nUid:\t%d\t", workerUser.uid)) {
			seen++
			p.agent("true < "+process+"/mem", "!")
			for _, shown := range []string{"cmdline", "environ"} {
				if text, _ := os.ReadFile(filepath.Join(process, shown)); strings.Contains(strings.ToLower(string(text)), "passphrase") {
					t.Errorf("%s/%s: %q", process, shown, text)
				}
			}
		}
	}
	if seen < 3 {
		t.Errorf("only %d processes run as the worker's user", seen)
	}
	for _, verb := range []string{"vault list", "holds", "audit", "unlock", "owner console", "vault passphrase --new-file passphrase"} {
		p.agent("keyusher "+verb, "!no_passphrase")
	}
	p.agent("echo guess | KEYUSHER_PASSPHRASE_FILE=- keyusher vault list", "!wrong_passphrase")
	newPerson(t).agent("KEYUSHER_SOCKET="+p.installed.Socket()+" keyusher logins", "!may not connect")

	p.agent("echo a later file > in/a.txt; keyusher upload Attachment a.txt; keyusher wait --text 'a later file'", "")
	p.agent("keyusher click Report; cat out/report.txt; rm -f out/report.txt", "the report")
	p.agent("ln -s "+state+"/vault in/link; keyusher upload Attachment link", "!outside_sandbox")
	p.agent("mv in real; ln -s "+state+" in; keyusher upload Attachment vault", "!replaced by a link")
	p.agent("rm in; mv real in; keyusher close", "")

	p.owner("keyusher audit --kind outcome", "logged_in")
	p.owner("keyusher vault forget shop", "forgot 1 session")
	p.owner("for n in 1 2 3; do echo \"$VALUES\" | keyusher vault add n$n --from-json - --url "+site+" & done; wait", "")
	p.owner("echo a second one > newer; keyusher vault passphrase --new-file newer; mv newer passphrase", "changed")
	p.agent("keyusher logins | grep -c '^n[123]'", "3")
	p.owner("keyusher serve", "!already_serving")

	// This is the restart that systemd makes.
	in, err := begin(Options{Owner: p.name})
	rig.Check(t, err)
	in.worker = workerUser
	rig.Check(t, in.manager.restart(p.root+"/bin/keyusher"))
	p.agent("keyusher login shop", "!keyusher unlock")
	p.agent("keyusher doctor", "todo  vault")
	p.owner("keyusher unlock", "unlocked")
	p.agent("keyusher login shop", "logged_in")

	rig.WriteFile(t, p.installed.Home().Config(), `sandbox.browser = "/no/browser"`)
	rig.Check(t, os.Chown(p.installed.Home().Config(), workerUser.uid, workerUser.gid))
	p.setUp("", "!did not start: (no_browser)")
	p.owner("keyusher vault list", "!sudo keyusher setup")
}

func TestAVaultMovesOverWholeAndBack(t *testing.T) {
	p, site := newPerson(t), newSite(t)
	p.agent(`mkdir -m 700 .keyusher in; echo an early file > in/a.txt; chmod 600 in/a.txt; echo kdbx-word > word
		cat word word | keepassxc-cli db-create -q -p -t 100 Passwords.kdbx; chmod 600 Passwords.kdbx
		printf '[backends.keepass.home]\nfile = "~/Passwords.kdbx"\npassword_file = "~/word"\n' > .keyusher/config.toml`, "")
	p.owner(`echo "$VALUES" | keyusher vault add shop --uploads in --remember 1h --from-json - --url `+site+`
		echo '{"username": "mina@example.com", "password": "not-it-at-all-7"}' | keyusher vault add stale --from-json - --url `+site, "added")
	stop := p.serve("--allow-same-user")
	p.agent("keyusher login shop; keyusher close; keyusher login stale", "!rejected")
	const modes = "ls -ld . in in/a.txt Passwords.kdbx | cut -d' ' -f1"
	before := p.agent(modes, "")

	p.setUp("", "!password_file, which is in reach")
	p.agent(`mv word .keyusher; sed -i 's|~/word|~/.keyusher/word|' .keyusher/config.toml`, "")
	p.setUp("", "!stop that worker")
	stop()
	p.setUp("", "[backends.keepass.home] file password_file")
	p.setUp("", "The worker runs as")
	if left := p.agent("ls -A .keyusher", ""); left != "shared.json\n" {
		t.Errorf("the owner's folder still has %s", left)
	}
	p.agent("keyusher login stale", "!held")
	p.agent("keyusher login shop", "no password was sent")
	p.agent("keyusher upload Attachment a.txt; keyusher wait --text 'an early file'; keyusher close", "")
	p.owner("keyusher audit --name stale", "rejected")

	// KeePassXC replaces the file when it saves.
	p.agent(`printf 'kdbx-word\n%s\n' `+password+` | keepassxc-cli add -q -p -u mina@example.com Passwords.kdbx Shop >/dev/null`, "")
	p.owner("keyusher vault add kept --secret home:Shop --url "+site, "added")
	p.agent("keyusher login kept", "logged_in")

	p.agent("touch .keyusher/vault", "")
	p.setUp("--undo", "!in the way")
	p.agent("rm .keyusher/vault; keyusher logins", "kept")
	p.setUp("--undo", "removed the worker")
	p.setUp("--undo", "!nothing to undo")
	if after := p.agent(modes, ""); after != before {
		t.Errorf("the modes were\n%sand are\n%s", before, after)
	}
	for _, path := range []string{string(p.installed.Home()), p.installed.SocketDir(), api.HomeIn(p.home).File("shared.json")} {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s is left", path)
		}
	}
	p.serve("--allow-same-user")
	p.agent("keyusher login kept; keyusher login stale", "!held")
	p.owner("keyusher audit verify", "verified")
}

func TestSystemdReadsTheUnit(t *testing.T) {
	unit := systemdUnit{&installation{name: api.InstalledFor(1234), owner: account{uid: 1234}}}
	path, text := filepath.Join(t.TempDir(), unit.unitName()), unit.text(built)
	rig.WriteFile(t, path, text)
	if said := rig.Output(t, rig.Program(t, t.TempDir(), "systemd-analyze", "verify", path)); strings.Contains(said, unit.unitName()) {
		t.Errorf("%s\n%s", said, text)
	}
	for setting, want := range map[string]bool{
		"\nUser=keyusher-1234\n": true, "\nNoNewPrivileges=yes\n": true, "OWNER_USER=1234\n": true,
		"=keyusher\n": false, "keyusher-agents": false, "ProtectHome": false, "passphrase": false,
	} {
		if strings.Contains(text, setting) != want {
			t.Errorf("%q: want %v in\n%s", setting, want, text)
		}
	}
}
