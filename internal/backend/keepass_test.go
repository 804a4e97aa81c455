//go:build services

package backend_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tobischo/gokeepasslib/v3"

	"keyusher/internal/backend"
)

const masterPassword = "mäster phrase"

func uuidXML(n byte) string {
	return "<UUID>" + base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{n}, 16)) + "</UUID>"
}

// entryXML takes attributes as KEY=VALUE.
func entryXML(n byte, inner string, attributes ...string) string {
	text := "<Entry>" + uuidXML(n)
	for _, attribute := range attributes {
		key, value, _ := strings.Cut(strings.ReplaceAll(attribute, "&", "&amp;"), "=")
		text += fmt.Sprintf(`<String><Key>%s</Key><Value ProtectInMemory="True">%s</Value></String>`, key, value)
	}
	return text + inner + "</Entry>"
}

// databaseXML is for `keepassxc-cli import`, which writes KDBX 4 only if the
// content needs it, as a group's custom data does.
func databaseXML(version int) string {
	const secret = "Password=" + password
	needs4 := map[int]string{4: "<CustomData><Item><Key>a</Key><Value>b</Value></Item></CustomData>"}[version]
	return `<KeePassFile><Meta><RecycleBinEnabled>True</RecycleBinEnabled>` + strings.ReplaceAll(uuidXML(102), "UUID>", "RecycleBinUUID>") +
		`</Meta><Root><Group>` + uuidXML(100) + `<Name>Root</Name>` + needs4 +
		entryXML(2, "", "Title=plugin", secret, "TOTP Seed="+seed, "TOTP Settings=60;10") +
		entryXML(3, "", "Title=base32", secret, "TimeOtp-Secret-Base32="+seed, "TimeOtp-Algorithm=HMAC-SHA-256", "TimeOtp-Length=7", "TimeOtp-Period=45") +
		entryXML(4, "", "Title=hex", secret, "TimeOtp-Secret-Hex="+strings.Repeat("31323334353637383930", 2)) +
		entryXML(5, "", "Title=keeotp", secret, "otp=key="+seed+"&size=8") +
		entryXML(6, "", "Title=clone", "UserName={REF:U@I:"+strings.Repeat("AB", 16)+"}", "Password={REF:P@I:"+strings.Repeat("AB", 16)+"}") +
		entryXML(7, "", "Title=circle", "Password={REF:P@I:"+strings.Repeat("07", 16)+"}") +
		entryXML(11, "", "Title=mina", "UserName={S:WorkMail}", "WorkMail={title}@{URL:HOST}", "URL=https://example.com/a",
			"Password={1}{REF:P@T:plugin}", "KPH: company={USERNAME}", "KPH: otp={TOTP}") +
		entryXML(12, "", "Title=lacking", "UserName={S:WorkMail}", secret) +
		entryXML(13, "", "Title=coded", "Password=a{TOTP}", "TOTP Seed="+seed) +
		entryXML(14, "", "Title=converted", "Password={T-CONV:/{TITLE}/upper/}") +
		entryXML(15, "", "Title=either", "Password={REF:P@T:twin}") +
		entryXML(8, "", "Title=twin", secret) + entryXML(9, "", "Title=twin", "Password=other") +
		`<Group>` + uuidXML(101) + `<Name>Work apps</Name>` +
		entryXML(0xab, "<History>"+entryXML(0xab, "", "Title=CRM", "Password=an old one")+"</History>",
			"Title=CRM", "UserName=mina", secret, "otp=otpauth://totp/x?secret="+seed, "KPH: company=northwind", "recovery=unread") +
		`</Group><Group>` + uuidXML(102) + `<Name>Papierkorb</Name>` + entryXML(10, "", "Title=gone", secret) + `</Group></Group></Root></KeePassFile>`
}

func keePassConfig(cfg backend.KeePassConfig) backend.Config {
	return backend.Config{KeePass: map[string]backend.KeePassConfig{"home": cfg}}
}

func expectVersion(t *testing.T, file string, want int) {
	t.Helper()
	if got := binary.LittleEndian.Uint16(must(os.ReadFile(file))[10:]); int(got) != want {
		t.Fatalf("keepassxc-cli wrote KDBX %d, want %d", got, want)
	}
}

func TestKeePassFiles(t *testing.T) {
	for _, c := range []struct {
		version           int
		password, keyFile bool
	}{{3, true, false}, {4, true, true}, {3, false, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			cfg := backend.KeePassConfig{File: filepath.Join(t.TempDir(), "home.kdbx")}
			command := []string{"keepassxc-cli", "import", "--decryption-time", "100", writeFile(t, databaseXML(c.version)), cfg.File}
			if c.password {
				cfg.PasswordFile, command = writeFile(t, masterPassword+"\r\n"), append(command, "--set-password")
			}
			if c.keyFile {
				cfg.KeyFile = filepath.Join(t.TempDir(), "home.keyx") // which keepassxc-cli makes
				command = append(command, "--set-key-file", cfg.KeyFile)
			}
			run(t, strings.Repeat(masterPassword+"\n", 2), command...)
			expectVersion(t, cfg.File, c.version)

			registry := open(t, keePassConfig(cfg))
			locked := cfg
			locked.PasswordFile = writeFile(t, "wrong")
			_, err := backend.Open(keePassConfig(locked))
			expectFault(t, err, "backend_denied")
			// With its key gone, only a back end that derives none still answers.
			_, _ = os.Remove(cfg.PasswordFile), os.Remove(cfg.KeyFile)

			for path, want := range map[string]string{
				"Work apps/CRM": everything, strings.Repeat("AB", 16): everything, "clone": "mina " + password,
				"CRM": "!secret_missing", "Papierkorb/gone": "!secret_missing", "twin": "!secret_ambiguous", "circle": "!secret_malformed",
				"mina":    "mina@example.com {1}" + password + "  company=mina@example.com",
				"lacking": "!secret_malformed", "coded": "!secret_malformed", "converted": "!secret_malformed", "either": "!secret_malformed",
			} {
				expectFetch(t, registry, "home:"+path, want)
			}
			for path, settings := range map[string]string{
				"Work apps/CRM": "", "hex": "", "plugin": "&period=60&digits=10", "keeotp": "&digits=8", "base32": "&algorithm=SHA256&digits=7&period=45",
			} {
				expectCode(t, must(registry.Secrets(backend.Ref{Backend: "home", Path: path})), "otpauth://totp/?secret="+seed+settings)
			}
		})
	}
}

// keepassxc-cli cannot choose Argon2, but keeps it when it saves a file again.
func TestKeePassFollowsSaves(t *testing.T) {
	db := gokeepasslib.NewDatabase(gokeepasslib.WithDatabaseKDBXVersion40())
	db.Credentials = gokeepasslib.NewPasswordCredentials(masterPassword)
	var empty bytes.Buffer
	if err := gokeepasslib.NewEncoder(&empty).Encode(db); err != nil {
		t.Fatal(err)
	}
	cfg := backend.KeePassConfig{File: writeFile(t, empty.String()), PasswordFile: writeFile(t, masterPassword)}
	registry := open(t, keePassConfig(cfg))
	expectFetch(t, registry, "home:new", "!secret_missing")
	run(t, masterPassword+"\n"+password+"\n", "keepassxc-cli", "add", "--username", "mina", "--password-prompt", cfg.File, "new")
	saved := must(os.ReadFile(cfg.File))
	if !bytes.Contains(saved, gokeepasslib.KdfArgon2) {
		t.Fatal("the file does not use Argon2")
	}
	expectFetch(t, registry, "home:new", "mina "+password)

	for _, size := range []int{0, 20, len(saved) / 2, len(saved) - 50} {
		cfg.File = writeFile(t, string(saved[:size]))
		_, err := backend.Open(keePassConfig(cfg))
		expectFault(t, err, "backend_failed")
	}
}
