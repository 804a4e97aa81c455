package mailbox

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"keyusher/origin"
)

var crm = origin.Set{origin.Of("https://app.crm.example")}

// email takes a text that starts with "<" for HTML.
func email(subject, text string) message {
	kind := "plain"
	if strings.HasPrefix(text, "<") {
		kind = "html"
	}
	return readEmail([]byte("Subject: " + subject + "\r\nContent-Type: text/" + kind + "; charset=utf-8\r\n\r\n" + text))
}

func TestCodes(t *testing.T) {
	for _, c := range []struct {
		subject, text, want string
		why                 *reason
	}{
		{"Sign in", "Your code is 481516. It lasts 10 minutes.\n\n© 2027 CRM, 548 Market St, CA 94104", "481516", nil},
		{"481516 is your CRM code", "Enter it to go on.", "481516", nil},
		{"Sign-In Code", "CRM\n\nYour sign-in code is below.\n\nBKTR-WXZP\n\nThank you for using CRM!", "BKTR-WXZP", nil},
		{"Verify", "Security code: 481 516\nRequested on 2027-01-04 at 13:40 from 203.0.113.9\nCall +1 555 0100", "481516", nil},
		{"Verify", "Use G-481516 as your verification code.", "481516", nil},
		{"Verify", "Hi mina1984,\n\nyour one-time password is 4815", "4815", nil},
		{"Your code", "Hello mina1984, here it is:\n\n  *7KQ2M*\n\nTicket #123456", "7KQ2M", nil},
		{"Anmeldung", "Ihr Bestätigungscode lautet 481516.\nFalls Sie das nicht waren, ändern Sie Ihr Passwort.", "481516", nil},
		{"Sign in", "If this was not you, reset your password.\n\nCode: 481516", "481516", nil},
		{"登录", "您的验证码是481516，5分钟内有效。", "481516", nil},
		{"Innskráning", "Sláðu þetta inn\n\n481516\n", "481516", nil},
		{"Sign in", "<style>p{color:#123456}</style><p>Your code</p><table><tr><td>4<td>8<td>1<td>5<td>1<td>6</table><a href='https://crm.example/?id=999999'>Help</a>", "481516", nil},
		{"Sign in", "<p>Code: <b><span>481</span><span>516</span></b></p>", "481516", nil},
		{"Password Reset Code", "Your code is 481516.", "", resetsPassword},
		{"Your code", "Use this code to reset your password:\n\n481516", "", resetsPassword},
		{"Your code", "If you forgot your password, enter the code 481516.", "", resetsPassword},
		{"Codes", "Your codes are 481516 and 234200.", "", severalCodes},
		{"New sign-in", "Chrome on Linux, 4 January 2027, from 203.0.113.9. Order 481516 has shipped.", "", nothingInIt},
		{"Spring sale", "Use promo code SPRING25 today.", "", nothingInIt},
	} {
		if got, why := email(c.subject, c.text).code(); got != c.want || why != c.why {
			t.Errorf("%q: got %q, %v", c.text, got, why)
		}
	}
}

func TestLinks(t *testing.T) {
	fill := strings.NewReplacer("SITE", "https://app.crm.example", "TICKET", "q7Zt0mW4xKp2Rb9sLd3e")
	for _, c := range []struct {
		subject, text, want string
		why                 *reason
	}{
		{"Sign in to CRM", "Click this link to sign in:\n\nSITE/m/TICKET\n\nIf this was not you, reset your password: SITE/r/TICKET", "SITE/m/TICKET", nil},
		{"Your sign-in link", "Here you go (SITE/m/TICKET).", "SITE/m/TICKET", nil},
		{"Halló", "Smelltu: SITE/auth/callback?token=TICKET&email=a%40b.example", "SITE/auth/callback?token=TICKET&email=a%40b.example", nil},
		{"CRM", `<a href="SITE/?u=TICKET"><img></a><p>Was it you?</p><a href="SITE/n/TICKET">This wasn't me</a> <a href="SITE/y?t=TICKET&amp;a=1">Sign in</a>`, "SITE/y?t=TICKET&a=1", nil},
		{"Reset your password", "Sign in here: SITE/login/TICKET", "", resetsPassword},
		{"CRM", "Sign in here: SITE/users/password/edit?reset_password_token=TICKET", "", resetsPassword},
		{"CRM", "If you asked to change your password, confirm it: SITE/c/TICKET", "", resetsPassword},
		{"CRM", "SITE/login/TICKET\n\nOpen the link above to choose a new password.", "", resetsPassword},
		{"CRM", `<a href="SITE/login/TICKET">Passwort zurücksetzen</a>`, "", resetsPassword},
		{"Sign in", "Sign in: https://app.crm.example.net/m/TICKET", "", foreignLink},
		{"Sign in", "Sign in: http://app.crm.example/m/TICKET", "", foreignLink},
		{"Sign in", `<a href="https://click.crm.example/TICKET">Sign in at SITE/m/TICKET</a>`, "", foreignLink},
		{"Sign in", "Sign in: https://app.crm.example@elsewhere.example/m/TICKET", "", nothingInIt},
		{"Was it you?", `<p>We saw a new device.</p><a href="SITE/d/TICKET">Confirm</a>`, "SITE/d/TICKET", nil},
		{"Confirm your new email", "You will sign in with it. Confirm: SITE/c/TICKET", "", nothingInIt},
		{"CRM", `<p>You signed in, and asked to delete your account.</p><a href="SITE/c/TICKET">Confirm</a>`, "", nothingInIt},
		{"One more step", `<a href="SITE/confirm/TICKET">Confirm the order</a>`, "", nothingInIt},
		{"New sign-in", "Sign in at SITE/login. If this was not you, lock your account: SITE/auth/TICKET", "", nothingInIt},
		{"New sign-in", `<p>We saw a new sign-in.</p><a href="SITE/a/TICKET">Review activity</a><a href="SITE/u/TICKET">Unsubscribe</a>`, "", nothingInIt},
	} {
		if got, why := email(c.subject, fill.Replace(c.text)).link(crm); got != fill.Replace(c.want) || why != c.why {
			t.Errorf("%q: got %q, %v", c.text, got, why)
		}
	}
}

func TestEncodingsAndAttachments(t *testing.T) {
	m := readEmail([]byte(strings.ReplaceAll(`Subject: =?iso-8859-1?q?Best=E4tigung?=
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain; charset=windows-1252
Content-Transfer-Encoding: quoted-printable

Ihr Best=E4tigungscode:=A0481=
516
--b
Content-Type: text/plain
Content-Disposition: attachment

Code: 234200
--b--
`, "\n", "\r\n")))
	if got, why := m.code(); got != "481516" {
		t.Errorf("got %q, %v", got, why)
	}
}

func TestWhoseMessageItIs(t *testing.T) {
	f := newFilter(Route{From: []string{"Codes@Mailer.example", "@sso.example"}}, crm)
	f.account = "mina@example.test"
	const to, site, results = "To: Mina <MINA@example.test>\n", "From: a@crm.example\n", "Authentication-Results: "
	for header, want := range map[string]*reason{
		to + site:                                        nil,
		to + "From: a@mail.crm.example\n":                nil,
		to + "From: codes@mailer.example\n":              nil,
		to + "From: a@eu.sso.example\n":                  nil,
		to + "From: other@mailer.example\n":              otherSender,
		to + "From: a@notcrm.example\n":                  otherSender,
		to + "From: \"a@crm.example\" <a@b.example>\n":   otherSender,
		to + "From: a@crm.example, a@b.example\n":        otherSender,
		to + site + "From: a@b.example\n":                otherSender,
		"To: mina+other@example.test\n" + site:           otherRecipient,
		to + site + "Received-SPF: Fail (not allowed)\n": forged,

		to + site + results + "mx; spf=none; dkim=none\n":                                       nil,
		to + site + results + "mx; spf=softfail (a; b);\n dkim=pass header.i=@crm.example\n":    nil,
		to + site + results + "mx; dmarc=pass\n" + results + "mx; spf=fail\n":                   nil,
		to + site + results + "mx; spf=pass smtp.mailfrom=crm.example; DMARC=fail (p=none)\n":   forged,
		to + site + results + "spf=fail (sender IP is 203.0.113.9) smtp.mailfrom=crm.example\n": forged,
		to + site + results + "mx; spf=fail; dkim=pass header.d=b.example\n":                    forged,
		to + site + results + "mx; dkim=fail (; dmarc=pass)\n" + results + "mx; dmarc=pass\n":   forged,
	} {
		if got := f.judge([]byte(header + "\n")); got != want {
			t.Errorf("%q: got %v", header, got)
		}
	}
}

func TestNoTextYieldsAForeignLink(t *testing.T) {
	parts := rapid.SampledFrom([]string{
		"<", "<a href=", `"`, ">", "</a>", " ", "\n\n", "Sign in", "https://", "app.crm.example", "b.example", "@", "/", `\`, "#", "q7Zt0mW4xKp2Rb9sLd3e",
	})
	rapid.Check(t, func(t *rapid.T) {
		m := email("Your sign-in link", strings.Join(rapid.SliceOf(parts).Draw(t, "text"), ""))
		if got, why := m.link(crm); (got == "") == (why == nil) || got != "" && !strings.HasPrefix(got, "https://app.crm.example") {
			t.Fatalf("got %q, %v", got, why)
		}
	})
}
