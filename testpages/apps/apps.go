// Package apps starts real applications and a small shop on loopback, each with one account.
package apps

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

	"golang.org/x/crypto/bcrypt"

	"keyusher/testpages/rig"
)

// App is a running application.
type App struct {
	URL     string
	Account Account
	// Flags are what `vault add` needs beside the URL.
	Flags []string
	// Inside is text that it shows only after a login.
	Inside string
}

// Account is what the owner puts into the vault.
type Account struct {
	Username string `json:"username,omitempty"`
	Password string `json:"password"`
	Seed     string `json:"totp,omitempty"`
}

// NewPassword has characters that break naive escaping.
func NewPassword() string { return rand.Text()[:12] + `4 <ř&'` + strings.ToLower(rand.Text()[:6]) }

// NewAccount makes one up.
func NewAccount() Account {
	return Account{Username: "u" + strings.ToLower(rand.Text()[:11]), Password: NewPassword()}
}

// StartMinIO starts MinIO and its console.
func StartMinIO(t rig.T) App {
	dir, console, a := t.TempDir(), rig.FreeAddress(), NewAccount()
	cmd := rig.Program(t, dir, "minio", "server", "objects", "--address", rig.FreeAddress(), "--console-address", console)
	cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+a.Username, "MINIO_ROOT_PASSWORD="+a.Password,
		"MINIO_UPDATE=off", "MINIO_CI_CD=on", "MINIO_BROWSER_LOGIN_ANIMATION=off")
	rig.StartSite(t, cmd, "http://"+console)
	return App{URL: "http://" + console, Account: a, Inside: "Object Browser"}
}

// StartDokuWiki serves a closed wiki with PHP's own server.
func StartDokuWiki(t rig.T) App {
	code := cmp.Or(os.Getenv("DOKUWIKI_DIR"), "/usr/share/dokuwiki")
	if _, err := os.Stat(filepath.Join(code, "doku.php")); err != nil {
		t.Fatalf("%v. Run `apt-get install php-cli dokuwiki`, or set DOKUWIKI_DIR", err)
	}
	dir, address, a := t.TempDir(), rig.FreeAddress(), NewAccount()
	hash, err := bcrypt.GenerateFromPassword([]byte(a.Password), bcrypt.MinCost)
	rig.Check(t, err)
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
		rig.WriteFile(t, filepath.Join(dir, name), content)
	}
	start := "http://" + address + "/doku.php"
	rig.StartSite(t, rig.Program(t, dir, "php", "-S", address, "-t", code, "-d", "auto_prepend_file="+filepath.Join(dir, "boot.php"), "-d", "session.save_path="+dir), start)
	return App{URL: start, Account: a, Inside: "Minutes of the spring meeting"}
}

// StartSignOn puts oauth2-proxy before a page, with Gitea as its OpenID Connect provider.
func StartSignOn(t rig.T) App {
	const inside = "Staff handbook"
	provider, address := StartGitea(t), rig.FreeAddress()
	site := "http://" + address
	client := provider.API(t, url.UserPassword(provider.Account.Username, provider.Account.Password), http.MethodPost, "/user/applications/oauth2",
		`{"name": "Handbook", "confidential_client": true, "redirect_uris": ["`+site+`/oauth2/callback"]}`)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintf(w, "<h1>%s</h1>", inside) }))
	t.Cleanup(page.Close)
	rig.StartSite(t, rig.Program(t, t.TempDir(), "oauth2-proxy", "--http-address="+address, "--upstream="+page.URL,
		"--provider=oidc", "--oidc-issuer-url="+provider.URL, "--redirect-url="+site+"/oauth2/callback", "--email-domain=*",
		"--client-id="+rig.Extract(t, `"client_id":"([^"]+)"`, client), "--client-secret="+rig.Extract(t, `"client_secret":"([^"]+)"`, client),
		"--cookie-secure=false", "--cookie-secret="+(rand.Text() + rand.Text())[:32]), site+"/ping")
	return App{URL: site, Account: provider.Account, Flags: []string{"--origin", provider.URL}, Inside: inside}
}
