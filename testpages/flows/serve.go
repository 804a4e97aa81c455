package flows

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/websocket"

	"keyusher/origin"
)

//go:embed app.js
var appScript string

const (
	sessionCookie = "app_session"
	defaultNotice = "We do not recognise that email address and password."
)

func (run *Run) serve(host origin.Origin, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	run.record(host, r.Method, r.URL.Path, fmt.Sprint(r.RequestURI, r.Header, string(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Date", time.Now().Add(run.Flow.ClockAhead).UTC().Format(http.TimeFormat))
	if from := r.Header.Get("Origin"); from != "" {
		if from == "null" { // as Chrome sends it after an intercepted redirect to another origin
			from = "*"
		}
		w.Header().Set("Access-Control-Allow-Origin", from)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	}
	if r.Method == http.MethodOptions {
		return
	}
	v := &Visit{Run: run, Host: host, Request: r, Writer: w}
	if run.Flow.Session == SameCookie && !v.hasSession() {
		v.setCookie()
	}
	v.route()(v)
}

func (v *Visit) route() Page {
	path, admitted := v.Request.URL.Path, v.hasSession() && v.SignedIn()
	builtIn := Pages{
		"/app.js": script(appScript), "/socket": socket, "/enter": enter, "/then": v.Flow.Then, "/signout": signOut,
		"/collect": Status(http.StatusOK, "thanks"), "/authorize": authorize, "/saml/sso": samlRequest, "/handover": handOver, "/callback": callback,
	}
	inside := v.Flow.Inside[path]
	if path == "/home" && inside == nil {
		inside = showHome
	}
	number, isStep := strings.CutPrefix(path, "/signin/")
	v.step, _ = strconv.Atoi(number)
	switch {
	case path == "/" && admitted && v.Flow.Session != Bearer:
		return Redirect("/home")
	case inside != nil && admitted:
		return inside
	case inside != nil:
		return Redirect("/")
	case v.Flow.Pages[path] != nil:
		return v.Flow.Pages[path]
	case builtIn[path] != nil:
		return builtIn[path]
	case path != "/" && !isStep || v.step < 0 || v.step >= len(v.Flow.Steps):
		return Status(http.StatusNotFound, "<h1>Not found</h1>")
	case isStep && (v.Request.Method == http.MethodPost || v.Request.URL.RawQuery != ""):
		return takeStep
	}
	return HTML(v.Flow.Steps[v.step].HTML)
}

func (v *Visit) hasSession() bool {
	cookie, err := v.Request.Cookie(sessionCookie)
	return err == nil && cookie.Value == v.Session || v.Request.Header.Get("Authorization") == "Bearer "+v.Session
}

func (v *Visit) setCookie() {
	http.SetCookie(v.Writer, &http.Cookie{Name: sessionCookie, Value: v.Session, Path: "/", HttpOnly: true, Secure: v.Host.Secure()})
}

// grant opens the session if every step has been passed.
func (v *Visit) grant() bool {
	v.locked(func() { v.signedIn = v.passed == len(v.Flow.Steps) })
	if v.SignedIn() && v.Flow.Session == NewCookie {
		v.setCookie()
	}
	return v.SignedIn()
}

// granting is a page that opens the session as it answers.
func granting(page Page) Page {
	return func(v *Visit) {
		v.grant()
		page(v)
	}
}

func enter(v *Visit)    { granting(Redirect("/home"))(v) }
func showHome(v *Visit) { HTML(cmp.Or(v.Flow.Home, home))(v) }

func signOut(v *Visit) {
	v.Expire()
	Redirect("/")(v)
}

// answer is what a page's script is told about a step.
type answer struct {
	Message string `json:"message,omitempty"`
	Next    string `json:"next,omitempty"`
	Token   string `json:"token,omitempty"`
}

func takeStep(v *Visit) {
	scripted := v.Request.Header.Get("Content-Type") == "application/json"
	var sent url.Values
	if scripted {
		_ = json.NewDecoder(v.Request.Body).Decode(&sent)
	} else {
		_ = v.Request.ParseMultipartForm(1 << 20)
		sent = v.Request.Form
	}
	reply := v.check(sent)
	if !v.pause(v.Flow.Latency) {
		return
	}
	switch {
	case reply.Next == "" && v.Flow.Refuse != nil:
		v.Flow.Refuse(v)
	case scripted:
		if reply.Next == "" {
			v.Writer.WriteHeader(http.StatusUnauthorized)
		} else if reply.Token != "" && v.Host == v.App {
			v.grant()
		}
		_ = json.NewEncoder(v.Writer).Encode(reply)
	case reply.Next == "":
		v.notice = `<div class="note">` + reply.Message + `</div>`
		HTML(v.Flow.Steps[v.step].HTML)(v)
	case reply.Next == "/then":
		v.Flow.Then(v)
	default:
		Redirect(reply.Next)(v)
	}
}

// check counts an attempt, and says where the browser goes next if all is right.
func (v *Visit) check(sent url.Values) answer {
	takes := v.Flow.Steps[v.step].Takes
	right, tried := true, false
	for name, role := range takes {
		value := strings.Join(sent[name], "")
		right = v.accepts(role, value) && right
		tried = tried || value != "" && slices.Contains([]Role{Password, HashedPassword, PasswordThenCode, CodeThenPassword, ChosenOfPassword}, role)
		if role == Blank && value != "" {
			v.fault("the field " + name + " had to stay empty")
		}
	}
	for name, values := range sent {
		if !slices.Contains([]Role{Password, PasswordAgain, PasswordThenCode, CodeThenPassword}, takes[name]) && Leaks(v.Password, strings.Join(values, "")) {
			v.fault("the password was sent in the field " + name)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if tried {
		v.attempts++
	}
	if !right || v.passed < v.step {
		return answer{Message: cmp.Or(v.Flow.Said, defaultNotice)}
	}
	v.passed = v.step + 1
	switch {
	case v.passed < len(v.Flow.Steps):
		return answer{Next: "/signin/" + strconv.Itoa(v.passed)}
	case v.Flow.Then != nil:
		return answer{Next: "/then"}
	case v.handover != nil:
		return answer{Next: "/handover"}
	}
	return answer{Next: v.URL("/enter"), Token: v.Session}
}

func (v *Visit) accepts(role Role, value string) bool {
	if role == v.Flow.Wrong {
		return false
	}
	switch role {
	case Code:
		return v.Vault.validCode(value)
	case PasswordThenCode:
		code, found := strings.CutPrefix(value, v.Password)
		return found && v.Vault.validCode(code)
	case CodeThenPassword:
		code, found := strings.CutSuffix(value, v.Password)
		return found && v.Vault.validCode(code)
	}
	chosen := func(of string) string {
		characters := []rune(of + "       ")
		return string([]rune{characters[1], characters[4], characters[6]})
	}
	return value == map[Role]string{
		User: v.Username, Password: v.Password, Tenant: v.Tenant, PasswordAgain: v.Password,
		UndashedUser: strings.ReplaceAll(v.Username, "-", ""), SecurityNumber: securityNumber, Word: memorableWord,
		ChosenOfPassword: chosen(v.Password), ChosenOfWord: chosen(memorableWord),
		HashedPassword: fmt.Sprintf("%x", sha256.Sum256([]byte(v.Password))),
	}[role]
}

// socket takes the first step as a JSON message, and echoes anything else.
func socket(v *Visit) {
	websocket.Server{Handler: func(conn *websocket.Conn) {
		for {
			var message string
			if websocket.Message.Receive(conn, &message) != nil {
				return
			}
			v.record(v.Host, "MESSAGE", "/socket", message)
			var sent url.Values
			if json.Unmarshal([]byte(message), &sent) != nil {
				_ = websocket.Message.Send(conn, message)
				continue
			}
			reply := v.check(sent)
			v.locked(func() { v.signedIn = reply.Token != "" })
			_ = websocket.JSON.Send(conn, reply)
		}
	}}.ServeHTTP(v.Writer, v.Request)
}
