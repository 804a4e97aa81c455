package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

// app is a running application, and text that it shows only after a login.
type app struct {
	url     string
	account account
	flags   []string
	inside  string
}

func TestApps(t *testing.T) {
	for name, start := range map[string]func(*testing.T) app{"MinIO": startMinIO, "DokuWiki": startDokuWiki, "oauth2-proxy and Gitea": startSignOn} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, w := start(t), newWorker(t)
			wrong := site.account
			wrong.Password = newPassword()
			w.add("right", site.url, site.account, site.flags...)
			w.add("wrong", site.url, wrong, site.flags...)
			w.serve()

			if reply := w.ask("login", "right"); reply.Outcome != "logged_in" {
				t.Errorf("with the right password: %+v, %v", reply, reply.Error)
			} else if reply = w.ask("wait", "--text", site.inside); !reply.OK {
				t.Errorf("the page behind the login does not show: %v", reply.Error)
			}
			w.ask("close")

			if reply := w.ask("login", "wrong"); reply.Outcome != "rejected" || reply.Said == "" {
				t.Errorf("with a wrong password: %+v, %v", reply, reply.Error)
			}
			// These applications keep a refused password in their HTML.
			w.ask("view", "--format", "html", "--all")
			if reply := w.ask("login", "wrong"); reply.Outcome != "refused" || !strings.Contains(reply.Evidence, "held") {
				t.Errorf("a second try is not held back: %+v, %v", reply, reply.Error)
			}
		})
	}
}

func startMinIO(t *testing.T) app {
	dir, console, a := t.TempDir(), freeAddress(t), newAccount()
	cmd := program(t, dir, "minio", "server", "objects", "--address", freeAddress(t), "--console-address", console)
	cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+a.Username, "MINIO_ROOT_PASSWORD="+a.Password,
		"MINIO_UPDATE=off", "MINIO_CI_CD=on", "MINIO_BROWSER_LOGIN_ANIMATION=off")
	startSite(t, cmd, "http://"+console)
	return app{url: "http://" + console, account: a, inside: "Object Browser"}
}

func startDokuWiki(t *testing.T) app {
	code := cmp.Or(os.Getenv("DOKUWIKI_DIR"), "/usr/share/dokuwiki")
	if _, err := os.Stat(filepath.Join(code, "doku.php")); err != nil {
		t.Fatalf("%v. Run `apt-get install php-cli dokuwiki`, or set DOKUWIKI_DIR", err)
	}
	dir, address, a := t.TempDir(), freeAddress(t), newAccount()
	hash, err := bcrypt.GenerateFromPassword([]byte(a.Password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"boot.php":             fmt.Sprintf("<?php const DOKU_CONF = '%s/conf/';", dir),
		"conf/local.php":       fmt.Sprintf("<?php $conf = array_merge($conf, ['savedir' => '%s/data', 'useacl' => 1, 'updatecheck' => 0, 'dnslookups' => 0]);", dir),
		"conf/acl.auth.php":    "* @ALL 0\n* @user 2\n",
		"conf/users.auth.php":  fmt.Sprintf("%s:%s:Owner:owner@example.test:user\n", a.Username, hash),
		"data/pages/start.txt": "Minutes of the spring meeting",
	}
	for _, folder := range strings.Fields("attic cache index locks log media media_attic media_meta meta tmp") {
		files["data/"+folder+"/.keep"] = ""
	}
	for name, content := range files {
		writeFile(t, filepath.Join(dir, name), content)
	}
	start := "http://" + address + "/doku.php"
	startSite(t, program(t, dir, "php", "-S", address, "-t", code, "-d", "auto_prepend_file="+filepath.Join(dir, "boot.php"), "-d", "session.save_path="+dir), start)
	return app{url: start, account: a, inside: "Minutes of the spring meeting"}
}

// startSignOn puts oauth2-proxy before a page, with Gitea as its OpenID Connect provider.
func startSignOn(t *testing.T) app {
	const inside = "Staff handbook"
	provider, address := startGitea(t), freeAddress(t)
	site := "http://" + address
	client := provider.api(t, url.UserPassword(provider.account.Username, provider.account.Password), http.MethodPost, "/user/applications/oauth2",
		`{"name": "Handbook", "confidential_client": true, "redirect_uris": ["`+site+`/oauth2/callback"]}`)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, "<h1>%s</h1>", inside) }))
	t.Cleanup(page.Close)
	startSite(t, program(t, t.TempDir(), "oauth2-proxy", "--http-address="+address, "--upstream="+page.URL,
		"--provider=oidc", "--oidc-issuer-url="+provider.url, "--redirect-url="+site+"/oauth2/callback", "--email-domain=*",
		"--client-id="+extract(t, `"client_id":"([^"]+)"`, client), "--client-secret="+extract(t, `"client_secret":"([^"]+)"`, client),
		"--cookie-secure=false", "--cookie-secret="+(rand.Text() + rand.Text())[:32]), site+"/ping")
	return app{url: site, account: provider.account, flags: []string{"--origin", provider.url}, inside: inside}
}
