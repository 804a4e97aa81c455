package ownercli

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"keyusher/internal/store/vault"
)

func echoes(terminal *os.File) bool {
	return must(unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS)).Lflag&unix.ECHO != 0
}

// converse runs a verb on a terminal, answers its questions in turn, and wants
// a text in what the terminal showed.
func (o *owner) converse(line, want string, questionsAndAnswers ...string) {
	o.Helper()
	cmd := o.command(line)
	terminal := must(pty.Start(cmd))
	defer func() { _ = terminal.Close() }()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	screen, shown := bufio.NewReader(terminal), ""
	for i := 0; i < len(questionsAndAnswers); i += 2 {
		question, err := screen.ReadString(':')
		if shown += question; err != nil || !strings.Contains(question, questionsAndAnswers[i]) {
			o.Fatalf("%s: no question %q in\n%s", line, questionsAndAnswers[i], shown)
		}
		// No person answers in the instant between a question and the end of echo.
		for tries := 0; echoes(terminal) && tries < 10_000; tries++ {
			<-time.After(time.Millisecond)
		}
		must(terminal.WriteString(questionsAndAnswers[i+1]))
	}
	rest, _ := io.ReadAll(screen) // a terminal ends with an error
	_ = cmd.Wait()
	o.check(line, shown+string(rest), want)
	if !echoes(terminal) {
		o.Errorf("%s left the terminal without echo", line)
	}
}

func TestPrompts(t *testing.T) {
	o := newOwner(t)
	o.passphraseFile = ""
	const add = "add crm --url https://crm.example.com"
	o.converse(add, "(wrong_passphrase)", "Choose a passphrase", phrase+"\n", "again", "another\n")
	o.converse(add, "(cancelled)", "Choose a passphrase", "\x03")
	if vault.Exists(o.home) {
		t.Fatal("a vault was made")
	}
	o.converse(add, "added crm", "Choose a passphrase", phrase+"\n", "again", phrase+"\n",
		"Username", "noor\n", "Password", password+"\n", "TOTP", "123456\n", "too short", seed+"\n")
	o.converse("edit crm", "edited crm", "Vault passphrase", phrase+"\n", "Username", "\n", "Password", "ą č\n", "TOTP", "\n")
	o.expectValues("crm", "[noor ą č "+seed+" ]")
	o.converse("list", "(wrong_passphrase)", "Vault passphrase", "another\n")
	o.converse("passphrase", "(wrong_passphrase)", "Vault passphrase", phrase+"\n", "New", "another\n", "again", "anohter\n")
	o.converse("passphrase", "changed", "Vault passphrase", phrase+"\n", "New", "another\n", "again", "another\n")
	o.converse("list", "crm ", "Vault passphrase", "another\n")
}
