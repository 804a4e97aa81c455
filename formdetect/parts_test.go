package formdetect

import (
	"fmt"
	"strings"
	"testing"
)

// summary writes a form's fields as "role", with "@positions", "/widths", "+code" or "!" for one that is needed.
func summary(f Form) string {
	var words []string
	for _, field := range f.Fields {
		word := string(field.Role)
		switch part := field.Part; {
		case part.Positions != nil:
			word += fmt.Sprint("@", part.Positions)
		case part.Widths != nil:
			word += fmt.Sprint("/", part.Widths[part.Index])
		case field.Joining != nil && field.Joining.CodeFirst:
			word = "code+" + word
		case field.Joining != nil:
			word += field.Joining.Separator + "+code"
		}
		if field.Needed && f.Kind != Code {
			word += "!"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func boxes(box string, labels ...string) (html string) {
	for _, label := range labels {
		html += `<label>` + label + box + `</label>`
	}
	return html
}

func TestWhatEachFieldTakes(t *testing.T) {
	const box, digit = `<input type=password maxlength=1>`, `<input maxlength=1 inputmode=numeric>`
	const chosen, six = "password@[2] password@[5] password@[7]", "code code code code code code"
	three := strings.Repeat(box, 3)
	for markup, want := range map[string]string{
		`<p>Enter the 2nd, 5th and 7th characters of your password</p>` + boxes(box, "Box 1", "Box 2", "Box 3"):                              chosen,
		`<p>Step 2 of 2. Enter these 3 characters of your password: 2, 5, 7</p>` + three:                                                     chosen,
		`<p>Geben Sie das 2., 5. und 7. Zeichen Ihres Passworts ein</p>` + three:                                                             chosen,
		`<p>Saisissez les 2e, 5e et 7e caractères de votre mot de passe</p>` + three:                                                         chosen,
		`<p>パスワードの2文字目、5文字目、7文字目を入力</p>` + three:                                                                                             chosen,
		`<h2>Password</h2><p>Please enter characters 2, 5 and 7</p>` + three:                                                                 chosen,
		`<p>Password</p><table><tr><th>2nd<th>5th<th>7th<tr><td>` + box + `<td>` + box + `<td>` + box + `</table>`:                           chosen,
		boxes(box, "2nd character of your password", "5th character of your password", "7th character of your password"):                     chosen,
		`<p>Enter the first, second to last and last letters of your password</p>` + three:                                                   "password@[1] password@[-2] password@[-1]",
		`<p>Your password</p>` + boxes(box, "1st", "2nd", "3rd"):                                                                             "password@[1] password@[2] password@[3]",
		`<p>Enter the 1st, 3rd, 4th and 8th characters of your password</p>` + three + box:                                                   "password@[1] password@[3] password@[4] password@[8]",
		`<p>Digits 1 and 4 of your PIN</p>` + box + box + `<p>Characters 2, 5 and 7 of your password</p>` + three:                            "extra@[1]! extra@[4]! " + chosen,
		anyUser + anyPass + `<p>Letters 2, 5 and 7 of your memorable word, which is not your password</p>` + three:                           "username password extra@[2]! extra@[5]! extra@[7]!",
		`<p>Enter the code from your app</p>` + boxes(digit, "Digit 1", "Digit 2", "Digit 3", "Digit 4", "Digit 5", "Digit 6"):               six,
		`<p>Enter the number that we sent to your email</p>` + strings.Repeat(digit, 6):                                                      six,
		`<p>Enter the PIN from your authenticator</p>` + strings.Repeat(digit, 6):                                                            six,
		anyUser + `<p>Your password has 8 to 20 characters</p>` + anyPass:                                                                    "username password",
		anyUser + `<p>PIN</p>` + three + box:                                                                                                 "username password/1 password/1 password/1 password/1",
		`<p>Your 6-digit customer number</p>` + strings.Repeat(digit, 6):                                                                     strings.TrimSpace(strings.Repeat("username/1 ", 6)),
		`<label>Card number <input maxlength=4></label><input maxlength=4><input maxlength=6>` + anyPass:                                     "username/4 username/4 username/6 password",
		`<label>Email <input name=a></label> @ <input name=b>` + anyPass:                                                                     "username/0 username/0 password",
		`<input placeholder=Branch maxlength=4><input placeholder=Username maxlength=8>` + anyPass:                                           "extra! username password",
		anyUser + `<label>PIN <input type=password></label>` + anyPass:                                                                       "username extra! password",
		anyUser + `<label>Passwort und Einmalcode <input type=password></label>`:                                                             "username password+code",
		anyUser + `<input type=password placeholder="PIN + token">`:                                                                          "username password+code",
		anyUser + anyPass + `<p>Append a comma and your one-time code to your password.</p>`:                                                 "username password,+code",
		anyUser + anyPass + `<p>Put the OTP in front of your password.</p>`:                                                                  "username code+password",
		anyUser + `<label>Password or one-time code <input type=password></label>`:                                                           "username password",
		anyUser + anyPass + `<p>Sign in with your password and a verification code.</p>`:                                                     "username password",
		anyUser + anyPass + `<p>You will be asked for your password, followed by a one-time code.</p>`:                                       "username password",
		anyUser + anyPass + `<input placeholder="Second password" autocomplete=one-time-code>`:                                               "username password code!",
		anyUser + anyPass + `<p><label>One-time code <input></label> <small>Leave blank unless you have one</small></p>`:                     "username password code",
		anyUser + `<label>Password hint <input type=password></label><label>Key <input type=password autocomplete=current-password></label>`: "username extra! password",
		anyUser + `<label>Security code <input type=password autocomplete=current-password></label>`:                                         "username password",
		`<label>Email verification <input autocomplete=one-time-code></label>`:                                                               "code",
		anyUser + anyPass + `<p>Type your password and the code together.</p>`:                                                               "username password+code",
		`<p>Type these characters of your password</p>` + boxes(`<input type=password>`, "2nd", "5th", "7th"):                                chosen,
		anyUser + `<label>First password <input type=password></label><label>Second password <input type=password></label>`:                  "username password extra!",
		`<p>Member number</p><input size=3 name=m1>-<input size=5 name=m2>` + anyPass:                                                        "username/3 username/5 password",
		`<p>Member number</p>` + boxes(`<input maxlength=4>`, "First 4 digits", "Last 4 digits") + anyPass:                                   "username/4 username/4 password",
		anyUser + anyPass + `<label>Desk <input></label><label>Domain <input></label><label>Room, if any <input></label>`:                    "username password extra! extra extra",
		`<label>Email <input required></label><label>Password <input type=password required></label><label>Desk <input></label>`:             "username password extra",
	} {
		forms := Detect(parse(t, `<h1>Sign in</h1>`+form(markup, `<button>Sign in</button>`), true)).Forms
		if len(forms) == 0 {
			t.Errorf("no form in %s", markup)
		} else if got := summary(forms[0]); got != want || !forms[0].Kind.SignsIn() && forms[0].Kind != Code {
			t.Errorf("got a %s with %q, want %q in %s", forms[0].Kind, got, want, markup)
		}
	}
}

func TestNewAuthenticatorIsToldFromAnOldOne(t *testing.T) {
	for markup, want := range map[string]bool{
		`<h1>Enable two-factor authentication</h1>`:                        true,
		`<p>Scannen Sie den QR-Code mit Ihrer App.</p>`:                    true,
		`<img id=qrcode src=x>`:                                            true,
		`<a href="otpauth://totp/x">Open</a>`:                              true,
		`<p>Clave: JBSWY3DPEHPK3PXP</p>`:                                   true,
		`<h1>Two-factor authentication is enabled</h1>`:                    false,
		`<p>Open the app that you used to set up two-factor sign-in.</p>`:  false,
		`<a href=/new>Set up another authenticator</a>`:                    false,
		`<p>TYPE YOUR CODE HERE THEN WAIT. Reference 8f3a91c07be24d16</p>`: false,
	} {
		forms := Detect(parse(t, markup+form(`<input autocomplete=one-time-code>`, verify), true)).Forms
		if len(forms) != 1 || forms[0].Enrols != want {
			t.Errorf("got %+v, want %t for %s", forms, want, markup)
		}
	}
}

func TestVaultFieldTakesOnlyTheFieldThatItNames(t *testing.T) {
	names := []string{"password", "code", "PIN", "Security code", "Trading password"}
	for label, want := range map[string]string{
		"Password": "", "Password or PIN": "", "Verification code": "", "Your PIN": "PIN", "Security code": "Security code", "Trading password": "Trading password",
	} {
		field := Detect(parse(t, form(`<label>`+label+` <input type=password></label>`, signIn), true)).Forms[0].Fields[0]
		if got, ok := field.Match(names); ok != (want != "") || ok && got != want {
			t.Errorf("%q takes %q, %t", label, got, ok)
		}
	}
}
