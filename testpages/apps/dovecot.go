package apps

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/emersion/go-imap/v2/imapclient"

	"keyusher/internal/backend"
	"keyusher/testpages/rig"
)

// Dovecot is an IMAP server with one account. It takes the account's password as an XOAUTH2 token too.
type Dovecot struct {
	// Config opens the account's inbox.
	Config   backend.MailboxConfig
	Password string
	// Stop returns once the server has ended.
	Stop func()

	trust *tls.Config
}

// StartDovecot returns once Dovecot answers.
func StartDovecot(t rig.T) *Dovecot {
	t.Helper()
	// Dovecot will not serve mail as root, and a test's own folder is closed to other users.
	dir, err := os.MkdirTemp("", "dovecot")
	rig.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	d := &Dovecot{Password: rand.Text(), Config: backend.MailboxConfig{
		Address: rig.FreeAddress(), Username: "agents@example.test", PasswordFile: filepath.Join(dir, "password"), CAFile: filepath.Join(dir, "cert.pem"),
	}}
	cmd := rig.Program(t, dir, "/usr/sbin/dovecot", "-F", "-c", filepath.Join(dir, "dovecot.conf"))
	owner, err := user.Current()
	if os.Getuid() == 0 {
		owner, err = user.Lookup("nobody")
	}
	rig.Check(t, err)
	group, err := user.LookupGroupId(owner.Gid)
	rig.Check(t, err)
	uid, _ := strconv.Atoi(owner.Uid)
	gid, _ := strconv.Atoi(owner.Gid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid), NoSetGroups: true}}

	certificate, key := d.borrowCertificate(t)
	_, port, _ := net.SplitHostPort(d.Config.Address)
	for name, content := range map[string]string{
		"cert.pem": certificate, "key.pem": key, "password": d.Password + "\n", "users": d.Config.Username + ":{PLAIN}" + d.Password + "\n",
		"dovecot.conf": fmt.Sprintf(dovecotSettings, dir, owner.Username, group.Name, port),
	} {
		rig.WriteFile(t, filepath.Join(dir, name), content)
		rig.Check(t, os.Chown(filepath.Join(dir, name), uid, gid))
	}
	rig.Check(t, os.Chown(dir, uid, gid))
	ended := rig.StartServer(t, cmd, filepath.Join(dir, "server.log"), func() bool {
		conn, err := tls.Dial("tcp", d.Config.Address, d.trust)
		return err == nil && conn.Close() == nil
	})
	d.Stop = func() {
		_ = cmd.Cancel()
		<-ended
	}
	return d
}

// borrowCertificate returns one for the server, and its key, and trusts it.
func (d *Dovecot) borrowCertificate(t rig.T) (certificate, key string) {
	certificate, key, parsed := rig.LoopbackCertificate(t)
	d.trust = &tls.Config{RootCAs: x509.NewCertPool()}
	d.trust.RootCAs.AddCert(parsed)
	return certificate, key
}

// Deliver puts a message into the inbox.
func (d *Dovecot) Deliver(message string) error {
	client, err := imapclient.DialTLS(d.Config.Address, &imapclient.Options{TLSConfig: d.trust})
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	if err := client.Login(d.Config.Username, d.Password).Wait(); err != nil {
		return err
	}
	message = strings.ReplaceAll(message, "\n", "\r\n")
	command := client.Append("INBOX", int64(len(message)), nil)
	// Wait reports what these two would.
	_, _ = command.Write([]byte(message))
	_ = command.Close()
	_, err = command.Wait()
	return err
}

const dovecotSettings = `base_dir = %[1]s/run
state_dir = %[1]s/state
log_path = %[1]s/dovecot.log
default_internal_user = %[2]s
default_internal_group = %[3]s
default_login_user = %[2]s
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <%[1]s/cert.pem
ssl_key = <%[1]s/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
first_valid_uid = 1
mail_location = maildir:%[1]s/mail
mail_fsync = never
mail_max_userip_connections = 100
passdb {
  driver = passwd-file
  args = %[1]s/users
}
userdb {
  driver = static
  args = uid=%[2]s gid=%[3]s home=%[1]s
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = 0
  }
  inet_listener imaps {
    port = %[4]s
  }
}
`
