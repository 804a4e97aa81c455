// Package testpages holds the project's own pages: the demo site here, saved
// pages for the detector in pages, and live login flows in package flows.
package testpages

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"html"
	"net"
	"net/http"
	"strings"
	"time"
)

//go:embed demo.css
var demoStyle string

// Demo is a small shop's back office on loopback. Behind its login it shows
// what an agent must not see, beside ordinary content that it must.
type Demo struct {
	// URL is the login page. The paths below are on the same origin.
	URL string
	// The account and its key are made up anew for each Demo.
	Username, Password, APIKey string

	session string
	server  *http.Server
}

// The pages behind the demo's login.
const (
	DemoOverview = "/"         // the username
	DemoOrders   = "/orders"   // a table with a search box
	DemoSettings = "/settings" // the password, echoed three ways, and the API key
)

const demoCookie = "shop_session"

// StartDemo serves a Demo on a free loopback port until Close.
func StartDemo() (*Demo, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for the demo site: %w", err)
	}
	d := &Demo{
		URL:      "http://" + listener.Addr().String() + "/login",
		Username: "clerk-" + strings.ToLower(rand.Text()[:6]) + "@example.test",
		Password: rand.Text()[:9] + "&" + strings.ToLower(rand.Text()[:9]),
		APIKey:   "shop_" + rand.Text()[:16] + strings.ToLower(rand.Text()[:16]),
		session:  rand.Text(),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, _ *http.Request) { demoLogin(w, "") })
	mux.HandleFunc("POST /login", d.signIn)
	mux.HandleFunc("GET /logout", demoSignOut)
	mux.Handle("GET "+DemoOverview+"{$}", d.private("Overview", d.overview))
	mux.Handle("GET "+DemoOrders, d.private("Orders", demoOrderTable))
	mux.Handle("GET "+DemoSettings, d.private("Settings", d.settings))
	d.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = d.server.Serve(listener) }()
	return d, nil
}

// Close stops the site.
func (d *Demo) Close() { _ = d.server.Close() }

func (d *Demo) signIn(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("email") != d.Username || r.PostFormValue("password") != d.Password {
		demoLogin(w, `<p class="error" role="alert">That email address or password is not correct.</p>`)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: demoCookie, Value: d.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, DemoOverview, http.StatusSeeOther)
}

func demoSignOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: demoCookie, Path: "/", MaxAge: -1})
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

func (d *Demo) private(title string, content func(*http.Request) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie(demoCookie); err != nil || cookie.Value != d.session {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
			return
		}
		demoPage(w, title, `<header><b>Demo Shop</b><nav><a href="/">Overview</a> <a href="/orders">Orders</a>
<a href="/settings">Settings</a> <a href="/logout">Sign out</a></nav></header><main><h1>`+title+`</h1>`+content(r)+`</main>`)
	}
}

func demoPage(w http.ResponseWriter, title, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>%s · Demo Shop</title><style>%s</style>%s`, html.EscapeString(title), demoStyle, body)
}
