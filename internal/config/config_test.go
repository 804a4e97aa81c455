package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"keyusher/internal/api"
	"keyusher/origin"
)

func load(t *testing.T, text string) (Config, error) {
	home := api.Home(t.TempDir())
	if err := os.WriteFile(home.Config(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(home, "")
}

func TestTheExampleUnderTheEnvironment(t *testing.T) {
	t.Setenv("KEYUSHER_LIMITS_IDLE", "90s")
	t.Setenv("KEYUSHER_BROWSER", "chromium")
	t.Setenv("KEYUSHER_LISTEN_HOSTS", "a.test, b.test")
	t.Setenv("KEYUSHER_SANDBOX_UPSTREAM_PROXY", "http://me:hunter2@proxy.test")
	cfg, err := Load(api.Home(t.TempDir()), "../../examples/config.toml")
	if err != nil {
		t.Fatal(err)
	}
	token, _ := filepath.Abs("../../examples/vault.token")
	if cfg.Limits.Sessions != 100 || cfg.Limits.Queue != Default().Limits.Queue || cfg.Limits.Idle.Duration != 90*time.Second ||
		cfg.Sandbox.Browser != "chromium" || !slices.Equal(cfg.Listen.Hosts, []string{"a.test", "b.test"}) ||
		cfg.Backends.Vault["team"].TokenFile != token || len(cfg.Dispatchers["platform"].Origins) != 1 ||
		cfg.SandboxConfig().UpstreamProxy.Reveal() != "http://me:hunter2@proxy.test" || strings.Contains(fmt.Sprintf("%+v", cfg), "hunter2") {
		t.Errorf("%+v", cfg)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, text := range []string{"\ufeff[limits]\r\nsessions = 7\r\n", "\n\n  [limits]  \n\tsessions=7", "limits.sessions = 7 # few"} {
		if cfg, err := load(t, text); err != nil || cfg.Limits.Sessions != 7 {
			t.Errorf("%q: %d, %v", text, cfg.Limits.Sessions, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[limits]\nsesions = 3":                           "did you mean limits.sessions?",
		"browser = 'x'":                                   "did you mean sandbox.browser?",
		"[limit]\nsessions = 3":                           "did you mean limits?",
		"[dispatchers.Ops]\nsecret = ['a:']":              "did you mean dispatchers.Ops.secrets?",
		"[backends.vault.a]\nadress = 'x'":                "did you mean backends.vault.a.address?",
		"\n[limits]\nidle = 30":                           "line 3",
		"[limits]\nsessions = 'many'":                     "wrong kind",
		"[backends.vault.a]\ntimeout = 10\naddress = 'x'": "a.timeout has no unit",
		"[limits]\nsessions = 0":                          "limits.sessions is too low",
		"[listen]\naddress = ':8450'":                     "not on loopback",
		"[listen]\naddress = '8450'":                      "HOST:PORT",
		"[agents.a]\nlogins = ['crm']":                    "agents.a.token_file",
		"[dispatchers.a]\nkey = 'abc'":                    "not an Ed25519 public key",
		"[sandbox]\nupstream_proxy = http://a:hunter2":    "line 2",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Load(api.Home(t.TempDir()), "absent.toml"); err == nil {
		t.Error("a named file that is missing was taken for the defaults")
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	var docs []byte
	for _, page := range []string{"operating", "fleet", "jobs"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		docs = append(docs, text...)
	}
	for _, path := range settings(reflect.TypeFor[Config](), nil, nil) {
		if name := path[len(path)-1]; path[0] != "backends" && !strings.Contains(string(docs), name) {
			t.Errorf("the manual lacks %s", strings.Join(path, "."))
		}
	}
}

func TestADispatcherMustSayWhereSecretsMayGo(t *testing.T) {
	const dispatcher = "[dispatchers.a]\nkey = 'tHCxFm7Ibib_I6WyAtp_B4g7Y1VhO4qRdGgH8T6B0pQ'\nsecrets = ['team:']\n"
	for _, setting := range []string{"", "origins = []"} {
		if _, err := load(t, dispatcher+setting); err == nil || !strings.Contains(err.Error(), "dispatchers.a.origins is missing") {
			t.Errorf("%q: %v", setting, err)
		}
	}
	for setting, want := range map[string]bool{"origins = ['*']": true, "origins = ['https://crm.test']": false} {
		cfg, err := load(t, dispatcher+setting)
		if list := cfg.Dispatchers["a"].Origins; err != nil || !list.Has(origin.Of("https://crm.test")) || list.Has(origin.Of("https://else.test")) != want {
			t.Errorf("%q: %v, %v", setting, list, err)
		}
	}
}

func TestTheKubernetesLimitCoversItsSessions(t *testing.T) {
	manifest, err := os.ReadFile("../../deploy/kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	between := func(start, end string) string {
		_, rest, _ := strings.Cut(string(manifest), start)
		text, _, _ := strings.Cut(rest, end)
		return text
	}
	cfg, err := load(t, between("config.toml: |", "---"))
	limit, _ := strconv.Atoi(between("limits: {memory: ", "Gi"))
	tmp, _ := strconv.Atoi(between("sizeLimit: ", "Mi"))
	need := cfg.Limits.Sessions*(2*cfg.Limits.MemoryMiB+90) + cfg.Sandbox.Pool*128 + 512 + tmp
	if err != nil || cfg.Limits.MemoryMiB == 0 || tmp == 0 || need > limit<<10 {
		t.Errorf("%d MiB are needed of %d GiB: %v", need, limit, err)
	}
}
