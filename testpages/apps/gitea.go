package apps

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
	"time"

	"github.com/pquerna/otp/totp"

	"keyusher/testpages/rig"
)

// Gitea is a Gitea with one account.
type Gitea struct {
	URL     string
	Account Account
	// ShownToken is the last access token that Gitea sent to a browser.
	ShownToken atomic.Pointer[string]
}

// StartGitea returns once Gitea answers.
func StartGitea(t rig.T) *Gitea {
	t.Helper()
	dir, address := t.TempDir(), rig.FreeAddress()
	g := &Gitea{Account: NewAccount()}

	// Gitea keeps only a token's hash, so the value is read on its way to the browser.
	front := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front.ModifyResponse = func(response *http.Response) error {
		for _, cookie := range response.Cookies() {
			if match := regexp.MustCompile(`info%3D([0-9a-f]{40})`).FindStringSubmatch(cookie.Value); match != nil {
				g.ShownToken.Store(&match[1])
			}
		}
		return nil
	}
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	g.URL = server.URL

	me, err := user.Current()
	rig.Check(t, err)
	host, port, _ := net.SplitHostPort(address)
	config := filepath.Join(dir, "app.ini")
	rig.WriteFile(t, config, fmt.Sprintf(`WORK_PATH = %[1]s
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
; Gitea publishes one ES256 key in 128 a byte short, which clients refuse. An RSA key is slow to make.
JWT_SIGNING_ALGORITHM = EdDSA
[cron.update_checker]
ENABLED = false
`, dir, me.Username, g.URL, host, port))
	rig.Output(t, rig.Program(t, dir, "gitea", "--config", config, "migrate"))
	rig.Output(t, rig.Program(t, dir, "gitea", "--config", config, "admin", "user", "create", "--must-change-password=false",
		"--username", g.Account.Username, "--password", g.Account.Password, "--email", "owner@example.test"))
	rig.StartSite(t, rig.Program(t, dir, "gitea", "--config", config, "web"), g.URL+"/api/healthz")
	return g
}

// EnrolTOTP turns the second factor on through Gitea's own pages.
func (g *Gitea) EnrolTOTP(t rig.T) {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	send := func(path string, fields func(page string) url.Values) {
		page := rig.Fetch(t, browser, http.MethodGet, g.URL+path, "", "")
		values := fields(page)
		// Later versions check the request's origin, and have no such field.
		if match := regexp.MustCompile(`name="_csrf" value="([^"]+)"`).FindStringSubmatch(page); match != nil {
			values.Set("_csrf", match[1])
		}
		rig.Fetch(t, browser, http.MethodPost, g.URL+path, "application/x-www-form-urlencoded", values.Encode())
	}
	send("/user/login", func(string) url.Values {
		return url.Values{"user_name": {g.Account.Username}, "password": {g.Account.Password}}
	})
	send("/user/settings/security/two_factor/enroll", func(page string) url.Values {
		g.Account.Seed = rig.Extract(t, `secret: ([A-Z2-7]{16,})`, page)
		code, err := totp.GenerateCode(g.Account.Seed, time.Now())
		rig.Check(t, err)
		return url.Values{"passcode": {code}}
	})
	rig.Extract(t, `(two_factor/disable)`, rig.Fetch(t, browser, http.MethodGet, g.URL+"/user/settings/security", "", ""))
}

// API calls Gitea's API, with a user and password or token if there is one.
func (g *Gitea) API(t rig.T, as *url.Userinfo, method, path, body string) string {
	t.Helper()
	address, err := url.Parse(g.URL + "/api/v1" + path)
	rig.Check(t, err)
	address.User = as
	return rig.Fetch(t, http.DefaultClient, method, address.String(), "application/json", body)
}
