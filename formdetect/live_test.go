package formdetect

import (
	"strings"
	"testing"

	"keyusher/dom"
)

// In these pages "want" gives an element's role in the best form, or marks its submit control.
const (
	user     = `<label>Email <input name=u want=username></label>`
	pass     = `<label>Password <input name=p type=password want=password></label>`
	anyUser  = `<label>Email <input name=u></label>`
	anyPass  = `<label>Password <input name=p type=password></label>`
	signIn   = `<button want=submit>Sign in</button>`
	next     = `<button want=submit>Next</button>`
	verify   = `<button want=submit>Verify</button>`
	signedIn = `<a href=/out>Sign out</a>`
)

func form(parts ...string) string { return "<form method=post>" + strings.Join(parts, "") + "</form>" }

var busy = strings.Repeat(`<a href=/more>More</a>`, 30)

var liveForms = []struct {
	name   string
	kind   Kind
	markup string
}{
	{"bare pair", Login, form(user, pass, `<button want=submit>OK</button>`)},
	{"no words at all", Login, `<input want=username><input type=password want=password>`},
	{"unknown language", Login, form(`<label>Xyzzy <input want=username></label><label>Plugh <input type=password want=password></label><button want=submit>Frob</button>`)},
	{"bare, marked new-password", Login, form(user, `<input type=password autocomplete=new-password want=password><button want=submit>Continue</button>`)},
	{"marked one-time-code against autofill", Login, form(`<input placeholder=Username autocomplete=one-time-code want=username><input type=password name=password autocomplete=one-time-code want=password>`, signIn)},
	{"disabled submit", Login, `<input placeholder=Email want=username><input type=password want=password><button disabled want=submit>Sign in</button>`},
	{"clickable div", Login, `<div>` + user + pass + `</div><div style=cursor:pointer want=submit><span style=cursor:pointer>Log in</span></div>`},
	{"clickable div in a clickable pane", Login, `<div onclick=x>` + user + pass + `<div onclick=x want=submit>Log in</div></div>`},
	{"custom element outside the form", Login, `<div>` + form(user, pass) + `<x-button want=submit>Log in</x-button><x-button>Forgot password</x-button></div>`},
	{"show-password button", Login, `<div>` + user + `<div>` + pass + `<button><svg></svg></button><button aria-label="Show password"></button></div>` + signIn + `</div>`},
	{"sign-up button first", Login, form(user, pass, `<button>Sign up</button>`, signIn)},
	{"provider buttons first", Login, form(`<button>Sign in with Partner</button>`, user, pass, `<button>Mit Partner anmelden</button><button>Partner</button><button want=submit>Continue</button>`)},
	{"only a directory button", Login, form(user, pass, `<button want=submit>Sign in with LDAP</button>`)},
	{"recovery between the fields", Login, form(user, `<button type=button>Forgot password?</button>`, pass, signIn)},
	{"no button but recovery", Login, `<h1>Sign in</h1>` + form(user, pass, `<button type=button>Forgot password?</button>`)},
	{"database console", Login, form(`<select name=driver want=extra></select><label>Server <input name=server want=extra></label>`, `<label>Username <input want=username></label>`, pass, `<label>Database <input name=db want=extra></label>`, signIn)},
	{"account and user", Login, form(`<label>Account ID <input want=extra></label><label>User name <input want=username></label>`, pass, signIn)},
	{"tenant last", Login, form(user, pass, `<label>Company code <input want=extra></label>`, signIn)},
	{"tenant between, bare", Login, form(user, `<label>Workspace <input want=extra></label>`, pass, `<button want=submit>Continue</button>`)},
	{"PIN too", Login, form(user, pass, `<label>PIN <input type=password want=extra></label>`, signIn)},
	{"masked code too", Login, form(user, pass, `<label>Passcode <input type=password want=code></label>`, signIn)},
	{"token too", Login, form(user, pass, `<label>OTP Token <input name=otp_token want=code></label>`, signIn)},
	{"picture code", Login, form(user, pass, `<input placeholder=验证码 want=captcha><img src=x>`, signIn)},
	{"remember box", Login, form(user, pass, `<input type=checkbox want=remember> Remember me`, signIn)},
	{"stand-in with a prompt", Login, form(user, `<input name=fake value=Password want=password><input type=password hidden>`, signIn)},
	{"stand-in with no words", Login, form(user, `<input name=fake want=password><input type=password hidden>`, signIn)},
	{"password as text in a table", Login, form(`<table><tr><td>User<td><input name=a want=username><tr><td>Password<td><input name=b want=password></table>`, signIn)},
	{"both masked, no labels", Login, form(`<input type=password name=userid want=username><input type=password name=pwd want=password>`, signIn)},
	{"hosts carry the labels", Login, `<x-box label=Username><input want=username></x-box><x-box label=Realm><input want=extra></x-box><x-box label=Password><input type=password want=password></x-box>` + signIn},
	{"shown form beats a plainer hidden one", Login, `<form id=login action=/login hidden>` + anyUser + anyPass + `<button>Log in</button></form>` + form(user, pass)},
	{"dialog beats the page behind", Login, form(anyUser, anyPass, `<button>Sign in</button>`) + `<div style=position:fixed>` + form(user, pass, signIn) + `</div>`},
	{"formless, after a newsletter", Login, `<div><input type=email><button>Subscribe</button></div><div>` + user + pass + signIn + `</div><div><input placeholder=Comment></div>`},
	{"formless, after a sign-up", Login, anyUser + anyPass + `<button>Register</button>` + user + pass + signIn},

	{"bare first step", FirstStep, form(user, next)},
	{"formless first step", FirstStep, `<input placeholder=Username want=username><div role=button want=submit>Continue</div>`},
	{"first step with an arrow", FirstStep, form(user, `<button want=submit>→</button>`)},
	{"first step with Enter", FirstStep, `<h1>Sign in</h1>` + form(user)},
	{"first step on a busy page", FirstStep, busy + `<h1>Sign in</h1>` + form(user, next)},
	{"first step with small print", FirstStep, busy + `<h1>Log in</h1>` + form(user, next, `<p>We may send you offers and updates.</p>`)},
	{"first step, recovery button first", FirstStep, form(user, `<button type=button>Forgot your email?</button>`, next)},
	{"first step, other ways offered", FirstStep, form(user, next, `<a href=/key>Sign in with a passkey</a>`)},
	{"first step that confirms", FirstStep, form(`<label>아이디 <input want=username></label><button want=submit>확인</button>`)},
	{"first step of a product named like a service", FirstStep, `<h1>Remote Backup</h1>` + form(user, next)},
	{"first step, sign-up button first", FirstStep, form(user, `<button>Create account</button>`, next)},
	{"first step, providers around", FirstStep, `<h1>Log in or sign up</h1>` + form(user, `<button>Continue with Partner</button><button want=submit>Continue with email</button>`)},
	{"first step with a tenant", FirstStep, form(`<label>Company <input want=extra></label>`, user, next)},
	{"first step, password hidden", FirstStep, form(user, next, `<div hidden>`, anyPass, `<button>Sign in</button></div>`)},
	{"first step, password disabled", FirstStep, form(user, `<input type=password disabled>`, next)},
	{"first step, masked username", FirstStep, form(`<label>Username <input type=password want=username></label>`, next)},
	{"tenant alone", FirstStep, `<h1>Sign in</h1>` + form(`<label>Workspace <input want=extra></label>`, next)},
	{"Japanese first step", FirstStep, form(`<label>メールアドレス <input want=username></label><button want=submit>次へ</button>`)},
	{"Arabic first step", FirstStep, form(`<label>اسم المستخدم <input want=username></label><button want=submit>التالي</button>`)},

	{"bare password", PasswordOnly, form(pass, `<button want=submit>Submit</button>`)},
	{"password with Enter", PasswordOnly, form(pass)},
	{"password or token", PasswordOnly, form(`<label>Password or token <input type=password want=password></label>`, signIn)},
	{"console password", PasswordOnly, `<h1>Router administration</h1>` + form(pass, `<button want=submit>OK</button>`)},
	{"token as the password", PasswordOnly, form(`<label>API token <input type=password want=password></label>`, signIn)},
	{"password beside its own set-up", PasswordOnly, form(pass, signIn) + form(`<label>Token <input type=password></label><label>New password <input type=password></label><button>Log in and set new password</button>`)},
	{"read-only username", PasswordOnly, form(`<input name=user value=a readonly>`, pass, next)},
	{"hidden username", PasswordOnly, busy + form(`<input name=user hidden>`, pass, next)},
	{"not you?", PasswordOnly, form(pass, `<button want=submit>Unlock</button>`) + signedIn},
	{"password step marked new-password", PasswordOnly, form(`<input type=password autocomplete=new-password want=password>`, signIn)},

	{"code by its label", Code, form(`<label>Verification code <input want=code></label><button>Resend code</button>`, verify)},
	{"code by its setting", Code, `<h1>Two-factor authentication</h1>` + form(`<input name=x want=code>`, signIn)},
	{"plain code", Code, form(`<label>Code <input want=code></label>`, verify)},
	{"passcode", Code, form(`<label>Passcode <input name=passcode autocomplete=one-time-code want=code></label>`, verify)},
	{"masked code", Code, form(`<label>Code <input type=password inputmode=numeric want=code></label>`, verify)},
	{"code and a device name", Code, form(`<label>Authentication code <input want=code></label><label>Device <input want=extra></label>`, verify)},
	{"code under a fixed username", Code, form(`<input type=email value=a readonly><label>One-time code <input want=code></label>`, verify)},
	{"code after a hidden login", Code, `<div hidden>` + form(anyUser, anyPass, `<button>Sign in</button>`) + `</div>` + form(`<input name=totp want=code>`, verify)},
	{"four boxes", Code, strings.Repeat(`<div><input maxlength=1 want=code></div>`, 4)},
	{"eight masked boxes", Code, form(strings.Repeat(`<input type=password maxlength=1 want=code>`, 8), verify)},
	{"six boxes with no length", Code, form(strings.Repeat(`<input inputmode=numeric aria-label="Digit" want=code>`, 6), verify)},
}

func TestLiveForms(t *testing.T) {
	for _, c := range liveForms {
		t.Run(c.name, func(t *testing.T) {
			page := parse(t, c.markup, true)
			forms := Detect(page).Forms
			if len(forms) == 0 || forms[0].Kind != c.kind || !forms[0].Visible {
				t.Fatalf("got %+v, want a visible %s\n%v", forms, c.kind, explain(page))
			}
			got := map[*dom.Node]string{forms[0].Submit: "submit"}
			for _, f := range forms[0].Fields {
				got[f.Node] = string(f.Role)
			}
			for n := range page.Root.All() {
				if got[n] != n.Attr("want") {
					t.Errorf("<%s %v> is %q", n.Tag, n.Attrs, got[n])
				}
			}
		})
	}
}

func TestLivePagesWithNoLogin(t *testing.T) {
	for name, markup := range map[string]string{
		"newsletter":            form(anyUser, `<button>Subscribe</button>`),
		"newsletter by heading": `<h2>Get our newsletter</h2>` + form(anyUser, `<button>Submit</button>`),
		"waiting list":          form(anyUser, `<button>Keep me posted</button>`),
		"backup code":           form(`<input name=twofabackupcode placeholder="Backup code to log in"><button>Log in</button>`),
		"contact":               form(anyUser, `<textarea></textarea><button>Submit</button>`),
		"search for users":      form(`<input type=search placeholder="Find a user"><button>Go</button>`),
		"a name":                form(`<label>Project name <input></label><button>Submit</button>`),
		"reset":                 form(anyUser, `<button>Send reset link</button>`),
		"reset by its text":     `<p>Enter your email to reset your password.</p>` + form(anyUser, `<button>Continue</button>`),
		"sign-up, first step":   `<h1>Create your account</h1>` + form(anyUser, `<button>Next</button>`),
		"sign-up by heading":    `<h1>Sign up</h1>` + form(anyUser, anyPass, `<button>Continue</button>`),
		"sign-up by button":     form(anyUser, anyPass, `<button>Register</button>`),
		"choose a password":     form(`<label>Choose a password <input type=password></label><button>Continue</button>`),
		"invitation":            signedIn + form(anyUser, `<button>Submit</button>`),
		"stored password":       signedIn + form(anyPass, `<button>Save</button>`),
		"stored credentials":    signedIn + form(anyUser, anyPass, `<button>Save</button>`),
		"service, no sign-out":  form(`<label>SMTP password <input type=password></label>`),
		"service credentials":   signedIn + `<h2>Mirror credentials</h2>` + form(anyUser, anyPass, `<button>Connect</button>`),
		"a new user":            signedIn + form(anyUser, anyPass, `<button>Add user</button>`),
		"a shown password":      signedIn + `<label>Current password <input value=x></label>`,
		"a lone password":       signedIn + `<h1>Overview</h1>` + anyPass,
		"change, one field":     `<h2>Change password</h2>` + form(anyPass, `<button>Submit</button>`),
	} {
		page := parse(t, markup, true)
		if got := Detect(page).Login(); got != nil {
			t.Errorf("%s: found a %s: %v", name, got.Kind, got.Reasons)
		}
	}
}

func TestOtherCodesAreNoOneTimeCode(t *testing.T) {
	for _, label := range []string{"Promo code", "Zip code", "Company code", "Recovery code", "API token"} {
		for _, f := range Detect(parse(t, form(`<label>`+label+` <input inputmode=numeric></label>`, next), true)).Forms {
			if f.Kind == Code {
				t.Errorf("%q was taken for a one-time code", label)
			}
		}
	}
}

func TestHiddenLoginIsReturned(t *testing.T) {
	got := Detect(parse(t, `<dialog>`+form(user, pass, signIn)+`</dialog>`, true)).Login()
	if got == nil || got.Kind != Login || got.Visible {
		t.Fatalf("got %+v, want a hidden login", got)
	}
}

func TestFramesAreNotGroupedTogether(t *testing.T) {
	page := parse(t, `<h1>Sign in</h1>`+anyUser+`<iframe srcdoc="<input type=password><button>Sign in</button>"></iframe>`, true)
	got := Detect(page).Login()
	if got == nil || got.Kind != PasswordOnly || got.Root.Owner() == page.Root.Document {
		t.Fatalf("got %+v, want the frame's password alone", got)
	}
}
