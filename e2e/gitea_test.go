package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/user"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
)

// gitea is a Gitea with one account.
type gitea struct {
	url     string
	account account
	// shownToken is the last access token that Gitea sent to a browser.
	shownToken atomic.Pointer[string]
}

func startGitea(t *testing.T) *gitea {
	t.Helper()
	dir, address := t.TempDir(), freeAddress(t)
	g := &gitea{account: newAccount()}

	// Gitea keeps only a token's hash, so the value is read on its way to the browser.
	front := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front.ModifyResponse = func(response *http.Response) error {
		for _, cookie := range response.Cookies() {
			if match := regexp.MustCompile(`info%3D([0-9a-f]{40})`).FindStringSubmatch(cookie.Value); match != nil {
				g.shownToken.Store(&match[1])
			}
		}
		return nil
	}
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	g.url = server.URL

	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(address)
	config := filepath.Join(dir, "app.ini")
	writeFile(t, config, fmt.Sprintf(`WORK_PATH = %[1]s
RUN_USER = %[2]s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[security]
INSTALL_LOCK = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[server]
ROOT_URL = %[3]s/
HTTP_ADDR = %[4]s
HTTP_PORT = %[5]s
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 0s
[indexer]
ISSUE_INDEXER_TYPE = db
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
[cron.update_checker]
ENABLED = false
`, dir, me.Username, g.url, host, port))
	output(t, program(t, dir, "gitea", "--config", config, "migrate"))
	output(t, program(t, dir, "gitea", "--config", config, "admin", "user", "create", "--must-change-password=false",
		"--username", g.account.Username, "--password", g.account.Password, "--email", "owner@example.test"))
	startSite(t, program(t, dir, "gitea", "--config", config, "web"), g.url+"/api/healthz")
	return g
}

// enrolTOTP turns the second factor on through Gitea's own pages.
func (g *gitea) enrolTOTP(t *testing.T) {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	send := func(path string, fields func(page string) url.Values) {
		page := fetch(t, browser, http.MethodGet, g.url+path, "", "")
		values := fields(page)
		// Later versions check the request's origin, and have no such field.
		if match := regexp.MustCompile(`name="_csrf" value="([^"]+)"`).FindStringSubmatch(page); match != nil {
			values.Set("_csrf", match[1])
		}
		fetch(t, browser, http.MethodPost, g.url+path, "application/x-www-form-urlencoded", values.Encode())
	}
	send("/user/login", func(string) url.Values {
		return url.Values{"user_name": {g.account.Username}, "password": {g.account.Password}}
	})
	send("/user/settings/security/two_factor/enroll", func(page string) url.Values {
		g.account.Seed = extract(t, `secret: ([A-Z2-7]{16,})`, page)
		code, err := totp.GenerateCode(g.account.Seed, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		return url.Values{"passcode": {code}}
	})
	extract(t, `(two_factor/disable)`, fetch(t, browser, http.MethodGet, g.url+"/user/settings/security", "", ""))
}

// api calls Gitea's API, with a user and password or token if there is one.
func (g *gitea) api(t *testing.T, as *url.Userinfo, method, path, body string) string {
	t.Helper()
	address, err := url.Parse(g.url + "/api/v1" + path)
	if err != nil {
		t.Fatal(err)
	}
	address.User = as
	return fetch(t, http.DefaultClient, method, address.String(), "application/json", body)
}
