package signs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/dom"
)

const (
	loginForm = `<form><label>Email <input name=u></label><label>Password <input type=password></label><button>Sign in</button>
		<a href=/reset>Forgot password?</a></form>`
	menu = `<nav><a href=/>Home</a> <a href=/a>Orders</a> <a href=/b>Reports</a> <a href=/c>Team</a> <a href=/logout>Sign out</a></nav>`
	home = menu + `<h1>Overview</h1><p>Order 4711 has shipped.</p>`
)

var prose = strings.Repeat("<p>The quarter closed with more orders than the one before it.</p>", 30)

var book = strings.Repeat(prose, 50)

func parse(t testing.TB, source string) *dom.Page {
	t.Helper()
	page, err := dom.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func TestMessages(t *testing.T) {
	for _, c := range []struct{ page, want string }{
		{`<p class=flash>Incorrect username or password.</p>` + loginForm, "bad_credentials!"},
		{`<p>Wrong <b>password</b>. <a href=/reset>Reset it</a></p>` + loginForm, "bad_credentials"},
		{prose + `<div role=alert><ul><li>Passwort falsch</ul></div>` + prose + loginForm, "bad_credentials!"},
		{prose + `<p>Login failed</p>` + loginForm, "login_failed"},
		{book + `<p>Login failed</p>` + loginForm + book + `<p role=alert>Access denied</p>` + book, "login_failed denied!"},
		{`<table><tr><td colspan=2>Login failed<tr><th>User<td><input><tr><th>Password<td><input type=password></table>`, "login_failed"},
		{`<div class="alert alert-danger">Nenosiri si sahihi</div>` + loginForm, "error!"},
		{`<span style=color:red>Nenosiri si sahihi</span>` + loginForm, "error!"},
		{`<div class=field-error>Enter your password</div>` + loginForm, "required!"},
		{`<title>502 Bad Gateway</title><h1>Bad Gateway</h1>`, "server_error! server_error!"},
		{`<pre>{"message":"Too many requests"}</pre>`, "rate_limited!"},
		{`<p>Your account is locked.</p>`, "locked!"},
		{`<h1>Your password has expired</h1><input type=password><input type=password><a href=/logout>Sign out</a>`, "expired!"},
		{`<p>We sent a code to your phone.</p><input autocomplete=one-time-code><a href=/logout>Sign out</a>`, "sent_code"},
		{`<p>Approve the request on your phone.</p><a href=/logout>Sign out</a>`, "push"},
		{`<p class=error>验证码错误</p><input type=password><img src=/captcha.png>`, "captcha_failed!"},

		{`<div class=toast style=cursor:pointer>Login failed</div>` + loginForm, "login_failed!"},

		{loginForm, ""},
		{home + `<div class=text-danger>Two invoices are overdue</div>`, ""},
		{`<p class=error hidden>Wrong password</p>` + loginForm, ""},
		{`<p class=text-danger>* Required fields</p><span class=error>*</span>` + loginForm, ""},
		{`<div class=has-error><label>Your email address</label><input></div>`, ""},
		{`<p class="invalid:text-red-500">Your work address</p>` + loginForm, ""},
		{`<p role=alert>Quarterly report</p>` + home, ""},
		{home + `<p class="alert alert-danger">3 failed login attempts since your last visit</p>`, ""},
		{home + `<p class=alert-danger>Your password expires in 5 days</p>`, ""},
		{home + `<table><tr><th>When<th>Event<tr><td>Monday<td class=error>Login failed</table>`, ""},
		{home + `<ul><li>Account locked<li>Wrong password</ul>`, ""},
		{home + `<pre>sshd: authentication failed</pre>`, ""},
		{menu + `<title>Invalid password at login</title><h1>Invalid password at login</h1><p>My account is locked.</p>`, ""},
		{`<a href=/7>Wrong password accepted</a>` + loginForm, ""},
		{prose + `<p>The account was locked.</p>` + prose, ""},
	} {
		var got []string
		for _, message := range Read(parse(t, c.page)).Messages {
			if got = append(got, message.Kind.String()); message.Prominent {
				got[len(got)-1] += "!"
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%.200s: %v, want %s", strings.ReplaceAll(c.page, prose, "…"), got, c.want)
		}
	}
}

// checkSign expects the element with the attribute "x", or nil if there is none.
func checkSign(t *testing.T, sign func(Signs) *dom.Node, pages ...string) {
	t.Helper()
	for _, source := range pages {
		page := parse(t, source)
		var want *dom.Node
		for n := range page.Root.All() {
			if n.Has("x") {
				want = n
			}
		}
		if got := sign(Read(page)); got != want {
			t.Errorf("%s: found %v", strings.ReplaceAll(source, prose, "…"), got)
		}
	}
}

func TestSignOut(t *testing.T) {
	const text = "<p>Order 4711 has shipped.</p>"
	pages := []string{
		`<a x href=/account/logout.php?t=1><img src=door.png></a>`,
		`<a x href="?do=logout&t=1">Ondoka</a>`,
		`<a x href="/#/signOut">Ondoka</a>`,
		`<form x action=/logout><button>Ondoka</button></form>` + text,
		`<button x aria-label="Log out"><svg></svg></button>`,
		`<button x><i class="fa fa-sign-out"></i></button>`,
		`<a x href=/out>Log out (mira)</a>`,
		`<ul hidden><li x role=menuitem>Sign out</ul>` + text,
		`<div hidden><div x class=menu-logout>Sign out</div></div>` + text,
		`<a hidden href=/logout>Sign out</a><a x href=/logout>Sign out</a>`,
		`<a x href=/logout>Sign out</a><h1>Change password</h1><input type=password>`,

		`<a hidden href=/logout>Sign out</a><a href=/login>Log in</a>` + text,
		`<a hidden href=/logout>Sign out</a>` + loginForm,
		`<a href="/login?next=/logout">Continue</a>`,
		`<a href="/login?logout">Back</a>`,
		`<a href="/authorize?post_logout_redirect_uri=x">Continue</a>`,
		`<a href=/docs/logout>Logout</a>`,
		`<a href=/x>How to sign out</a>`,
		`<a href=/x>Not you? Sign out</a>`,
		`<a href=/x>Newsletter abmelden</a>`,
		`<a href=/blogoutline>Outline</a>`,
		`<p>Always log out when you leave.</p>`,
	}
	for caption := range strings.SplitSeq("Abmelden|Uitloggen|Logga ut|Log ud|Logg ut|Se déconnecter|Cerrar sesión|Sair|Esci|Deconectare|"+
		"Tanca la sessió|Wyloguj się|Odhlásit se|Odhlásiť sa|Odjava|Выйти|Вийти|Изход|Atsijungti|Iziet|Kirjaudu ulos|Logi välja|Kijelentkezés|"+
		"Αποσύνδεση|ÇIKIŞ YAP|تسجيل الخروج|خروج|התנתקות|लॉग आउट|ออกจากระบบ|Đăng xuất|Keluar|ログアウト|로그아웃|退出登录|登出", "|") {
		pages = append(pages, "<button x>"+caption+"</button>")
	}
	checkSign(t, func(s Signs) *dom.Node { return s.SignOut }, pages...)
}

func TestAccount(t *testing.T) {
	checkSign(t, func(s Signs) *dom.Node { return s.Account },
		`<p x>Signed in as <b>mira</b></p>`,
		`<p x>Angemeldet als mira</p>`,
		`<h1 x>Welcome back, Mira!</h1>`,
		`<button x aria-label="Open user menu"></button>`,
		`<button><img x class=avatar></button>`,

		`<h1>Welcome back</h1>`+loginForm,
		`<h1>Welcome to our shop</h1>`,
		`<p>Hello, guest</p>`,
		`<p>Hi, Mira</p><input type=password>`,
		`<a href=/profile>My profile</a><a href=/login>Log in</a>`,
		`<article><a href=/ada><img class=avatar></a></article>`,
	)
}

func TestCaptcha(t *testing.T) {
	checkSign(t, func(s Signs) *dom.Node { return s.Captcha },
		loginForm+`<img x alt=CAPTCHA>`,
		loginForm+`<input x name=captcha_answer>`,
		loginForm+`<iframe x src="https://c.example/captcha/anchor?size=normal"></iframe>`,
		loginForm+`<iframe x title="A security challenge" src="https://c.example/challenge/1"></iframe>`,
		loginForm+`<div x data-sitekey=k></div>`,
		loginForm+`<label x><input type=checkbox> Ich bin kein Roboter</label>`,
		loginForm+`<label x>What is 3 + 4? <input></label>`,
		loginForm+`<div x>向右滑动完成验证</div>`,

		loginForm+`<div class=captcha-badge><div><iframe title=CAPTCHA></iframe></div></div>`,
		loginForm+`<iframe src="https://c.example/captcha/anchor?size=invisible"></iframe>`,
		loginForm+`<button data-sitekey=k>Go</button>`,
		loginForm+`<p class=captcha-terms>This site is protected by reCAPTCHA.</p>`,
		loginForm+`<div hidden><img alt=CAPTCHA><input name=captcha></div>`,
		loginForm+`<iframe title=CAPTCHA></iframe><input type=hidden name=captcha-response value=proof>`,
	)
}

func TestDismiss(t *testing.T) {
	const over = `<div style=position:fixed>`
	checkSign(t, func(s Signs) *dom.Node { return s.Dismiss },
		loginForm+over+`We use cookies. <button>Accept all</button><button x>Reject all</button>`,
		loginForm+`<div id=cookieBar>Wir verwenden Cookies.<button>Einstellungen</button><button x>Alle akzeptieren</button>`,
		loginForm+over+`Ce site utilise des cookies.<button>Accepter</button><a x>Continuer sans accepter</a>`,
		loginForm+over+`当サイトはクッキーを使用します<button x>OK</button>`,
		loginForm+`<div role=dialog>Join our newsletter <input type=email><button>Subscribe</button><button x aria-label=Close></button>`,

		`<div role=dialog><button aria-label=Close></button>We use cookies.`+loginForm,
		`<div role=dialog><h2>Sign in for a discount</h2><input type=email><button>Close</button>`,
		over+`<a href=/cookies>Cookie policy</a><p>Delete this file?</p><button>OK</button>`,
		`<div hidden class=cookies>We use cookies.<button>Reject</button></div>`,
	)
}

func TestGrant(t *testing.T) {
	checkSign(t, func(s Signs) *dom.Node { return s.Grant },
		`<h1>Notes wants to access your account</h1><button>Deny</button><button x>Allow</button>`,
		`<h1>Authorize "Notes"?</h1><button x>Authorize Application</button><button>Cancel</button>`,
		`<h1>Grant Access to Notes</h1><input x type=submit value=Yes><input type=submit value=No>`,
		`<p>Notes möchte auf Ihr Konto zugreifen</p><button>Nicht zulassen</button><button x>Zulassen</button>`,
		`<input type=hidden name=client_id><p>Notes</p><button x>許可する</button>`,
		`<div class=cookies>We use cookies.<button>Allow</button></div><p>Notes would like to read your profile</p><button x>Allow</button>`,

		`<p>We would like to use cookies.</p><button>Allow</button>`,
		`<h1>New terms</h1><button>Accept</button><button>Decline</button>`,
		home+`<button>Approve</button>`,
		`<p>Sign in to authorize Notes</p><input type=password><button>Authorize</button>`,
	)
}

func TestSkip(t *testing.T) {
	checkSign(t, func(s Signs) *dom.Node { return s.Skip },
		`<h1>Stay signed in?</h1><input x type=button value=No><input type=submit value=Yes>`,
		`<a href=#m>Skip to content</a><h1>Set up a passkey</h1><button>Create</button><a x>Not now</a><a href=/logout>Sign out</a>`,
		`<h1>Diesem Gerät vertrauen?</h1><button>Ja</button><button x>Nein</button>`,
		`<p>Añade un número de teléfono</p><input type=tel><button>Guardar</button><button x>Ahora no</button>`,
		`<h1>2段階認証を設定</h1><button>設定する</button><button x>後で</button>`,
		`<h1>Pick a theme</h1><button>Dark</button><button x>Skip for now</button>`,
		home+prose+`<div role=dialog><h2>Protect your account</h2><button x>Remind me later</button></div>`,

		home+`<div>Set up a passkey <button>Not now</button></div>`,
		`<h1>Delete the project?</h1><button>Yes</button><button>No</button>`,
		`<h1>Two-factor authentication</h1><input name=otp><button>Verify</button><a>Cancel</a>`,
		`<p>Stay signed in</p><a>Skip</a>`+loginForm,
	)
}

func TestUseCode(t *testing.T) {
	const push = `<p>Approve the request on your phone.</p>`
	checkSign(t, func(s Signs) *dom.Node { return s.UseCode },
		push+`<a>Use a recovery code</a><a x>Use your authenticator app instead</a>`,
		push+`<button>Text me a code</button><button x>Enter a code instead</button>`,
		push+`<a x>Try another way</a>`,
		`<button>Approve a request on my authenticator app</button><button x>Use a verification code</button>`,
		`<label><input type=radio>SMS</label><label x><input type=radio>Authenticator-App</label><button>Weiter</button>`,

		`<p>Enter the code from your authenticator app.</p><input name=otp><button>Verify code</button>`,
		home+`<a>Set up an authenticator app</a>`,
	)
}

func TestUsePasskey(t *testing.T) {
	checkSign(t, func(s Signs) *dom.Node { return s.UsePasskey },
		loginForm+`<button x>Sign in with a passkey</button>`,
		loginForm+`<a x>Mit Passkey anmelden</a>`,
		`<button x>パスキーでログイン</button>`,

		loginForm+`<a>What is a passkey?</a>`,
		home+`<button>Add a passkey</button><a href=/keys>Passkeys</a>`,
	)
}

func TestBusy(t *testing.T) {
	for source, want := range map[string]bool{
		``:                                     true,
		`<p>Signing you in, hold on a bit</p>`: true,
		`<p>正在跳转到首页</p>`:                       true,
		`<meta http-equiv=refresh content="1; url=/home">` + prose:                    true,
		`<form><input type=hidden name=SAMLResponse><button>Continue</button></form>`: true,
		`<nav><a href=/>Home</a></nav><div class=spinner-border></div>`:               true,
		`<input type=password><button disabled>Signing in…</button>`:                  true,

		loginForm:                   false,
		home:                        false,
		`<h1>Forbidden</h1>`:        false,
		home + `<div class=loader>`: false,
		`<meta http-equiv=refresh content=300>` + prose:                                  false,
		loginForm + `<p>By signing in you accept the terms.</p>`:                         false,
		`<h1>Hosts</h1><p>All are up</p><a class=spinner href=/hosts title=Refresh></a>`: false,
		loginForm + `<div class=spinner hidden></div><img class=lazy-loading>`:           false,
		loginForm + `<progress value=3></progress>`:                                      false,
		`<p>Too many attempts. Please wait a minute.</p>`:                                false,
	} {
		if got := Read(parse(t, source)).Busy; got != want {
			t.Errorf("%.200s: busy is %v", source, got)
		}
	}
}

var fragments = []string{loginForm, home, "<div hidden>", "<div role=dialog>", "<div class=error>", "</div>", "<table><tr><td>", "<a>", "</a>",
	"Wrong password.", "We use cookies.", "<button>Reject</button>", "<button>Allow</button>", "<button>Not now</button>", "<br>",
	"<h1>Stay signed in?</h1>", "<p>Notes wants to access</p>", "<img alt=captcha>", "<a>Use a passkey</a>", "<a>Authenticator app</a>"}

func checkOnlyShownThingsAreOffered(t interface{ Fatalf(string, ...any) }, page *dom.Page) {
	s := Read(page)
	nodes := []*dom.Node{s.Captcha, s.Dismiss, s.Grant, s.Skip, s.UseCode, s.UsePasskey}
	for _, message := range s.Messages {
		if nodes = append(nodes, message.Node); message.Kind == None || message.Text == "" {
			t.Fatalf("an empty message: %+v", message)
		}
	}
	if i := slices.IndexFunc(nodes, func(n *dom.Node) bool { return n != nil && n.Is(dom.Hidden) }); i >= 0 {
		t.Fatalf("sign %d is hidden", i)
	}
}

func TestOnlyShownThingsAreOffered(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		checkOnlyShownThingsAreOffered(r, parse(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 12).Draw(r, "page"), "")))
	})
}

func FuzzRead(f *testing.F) {
	f.Add(strings.Join(fragments, ""))
	f.Add(`{"error":["a, b? c"]}`)
	f.Fuzz(func(t *testing.T, source string) {
		Classify(source)
		if page, err := dom.Parse(strings.NewReader(source)); err == nil {
			checkOnlyShownThingsAreOffered(t, page)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var rows, cards strings.Builder
	for i := range 12500 {
		fmt.Fprintf(&rows, `<tr><td><a href="/orders/%d">Order %d</a><td>shipped<td>Monday`, i, i)
		fmt.Fprintf(&cards, `<div class=card><h3><a href="/orders/%d">Order %d</a></h3><p class=state>shipped</p><p>Monday</p></div>`, i, i)
	}
	for _, c := range []struct{ name, source string }{{"login", loginForm}, {"table", menu + "<table>" + rows.String()}, {"cards", menu + cards.String()}} {
		page := parse(b, c.source)
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Read(page)
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		compile(messageWords, ideaLists)
		compile(controlWords, sayingLists)
	}
}
