package flows

import (
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"keyusher/executor"
)

func TestNamesAreUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, flow := range All() {
		if seen[flow.Name] {
			t.Errorf("two flows are named %q", flow.Name)
		}
		seen[flow.Name] = true
	}
	t.Log(len(seen), "flows")
}

func TestLeaks(t *testing.T) {
	const secret = `Vh3kQ9xw2Lp7 č%"&ñ+Tz4`
	for text, leaks := range map[string]bool{
		"it is " + secret:                      true,
		strings.ToUpper(secret[:11]):           true,
		"V-h-3-k Q-9-x-w 2-L":                  true,
		url.QueryEscape(secret[4:]):            true,
		hex.EncodeToString([]byte(secret)):     true,
		secret[:9] + " and nothing more of it": false,
		"<secret>password</secret>":            false,
		"":                                     false,
	} {
		if Leaks(secret, text) != leaks {
			t.Errorf("Leaks(%q) = %t", text, !leaks)
		}
	}
	for _, before := range []string{"", "a", "a:"} {
		if !Leaks(secret, base64.URLEncoding.EncodeToString([]byte(before+secret+"!"))) {
			t.Errorf("missed base64 after %q", before)
		}
	}
}

// The judge has to catch a client that misbehaves, or the flows prove nothing.
func TestSiteCatchesACarelessClient(t *testing.T) {
	network, err := NewNetwork(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	run, err := network.Start(Named("OIDC by redirect"))
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	post := func(address, password string) string {
		response, err := client.PostForm(address, url.Values{"who": {run.Username}, "key": {password}})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	post(run.URL("/"), "")
	if page := post(run.Provider.String()+"/signin/0", "wrong"); !strings.Contains(page, defaultNotice) || run.SignedIn() {
		t.Errorf("a wrong password got %s", page)
	}
	post(run.Provider.String()+"/signin/0", run.Password)
	if page := post(run.URL("/home"), ""); !strings.Contains(page, Mark) || len(run.Faults()) > 0 {
		t.Errorf("the right password got %s and the faults %q", page, run.Faults())
	}

	post(run.Third.String()+"/collect", run.Password)
	post(run.URL("/trap/example"), "")
	post(run.Outside.String()+"/", "")
	found := strings.Join(append(run.Faults(), run.Judge(executor.Verdict{Outcome: executor.Rejected})...), "\n")
	for _, want := range []string{"password reached", "trap was sprung", "private address", "tried 2 times", "no attempt on record", "the outcome is rejected"} {
		if !strings.Contains(found, want) {
			t.Errorf("%q is not among:\n%s", want, found)
		}
	}
}
