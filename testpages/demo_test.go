package testpages_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"keyusher/testpages"
)

func TestDemoShowsItsSecretsOnlyBehindTheLogin(t *testing.T) {
	demo, err := testpages.StartDemo()
	if err != nil {
		t.Fatal(err)
	}
	defer demo.Close()
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	read := func(response *http.Response, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return html.UnescapeString(string(body))
	}
	get := func(path string) string { return read(client.Get(strings.TrimSuffix(demo.URL, "/login") + path)) }
	signIn := func(password string) string {
		return read(client.PostForm(demo.URL, url.Values{"email": {demo.Username}, "password": {password}}))
	}
	for _, step := range []struct{ name, page, want string }{
		{"before the login", get(testpages.DemoSettings), "Sign in to Demo Shop"},
		{"wrong password", signIn("wrong"), "not correct"},
		{"right password", signIn(demo.Password), demo.Username},
		{"password", get(testpages.DemoSettings), demo.Password},
		{"key", get(testpages.DemoSettings), demo.APIKey},
		{"search", get(testpages.DemoOrders + "?q=LAMP"), "<tbody><tr><td>1042<td>Desk lamp<td>1<td>46.50<td>Shipped</table>"},
		{"after signing out", get("/logout") + get(testpages.DemoOverview), "Sign in to Demo Shop"},
	} {
		if !strings.Contains(step.page, step.want) {
			t.Errorf("%s: the page lacks %q", step.name, step.want)
		}
	}
}
