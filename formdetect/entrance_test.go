package formdetect

import (
	"slices"
	"testing"
)

func TestEntrances(t *testing.T) {
	for _, c := range []struct {
		name, markup string
		want         []string // ids, with * after a federated one
	}{
		{"link", `<a href=/join>Create account</a><a id=a href=/x>Log in</a><a href=/recover>Forgot password?</a>`, []string{"a"}},
		{"own way first", `<button id=a>Sign in with Partner</button><button id=b>My account</button><button id=c>Sign in</button>`, []string{"c", "b", "a*"}},
		{"password instead", `<button>Sign in with a passkey</button><button id=a>Try another way</button><a id=b href=#>Use your password instead</a>`, []string{"b", "a"}},
		{"tab", `<div role=tab>QR code</div><div id=a role=tab>Password</div>`, []string{"a"}},
		{"email among providers", `<button id=a>Continue with Partner</button><button id=b>Continue with email</button>`, []string{"b", "a*"}},
		{"single sign-on", `<a id=a href=/x>SSO</a><button id=b>Partnerでログイン</button>`, []string{"a*", "b*"}},
		{"icon", `<a id=a href=/users/sign_in><svg></svg></a>`, []string{"a"}},
		{"both", `<a id=a href=/x>Log in / Register</a>`, []string{"a"}},
		{"from a sign-up page", `<a id=a href=/x>Already have an account?</a><a href=/y>Don't have an account?</a>`, []string{"a"}},
		{"wrapped button", `<x-button id=a><button id=b>Войти</button></x-button>`, []string{"b"}},
		{"hidden", `<a href=/login hidden>Log in</a>`, nil},
		{"a form's own button", form(user, pass, signIn), nil},
		{"signed in", `<a href=/logout>Sign out</a><a href=/h>Login history</a><a href=/p>Change password</a><a href=/s>Sign-in &amp; security</a>`, nil},
		{"prose", `<a href=/blog/1>Why we think that every sign in page should be as plain as it can possibly be, and what we did about it last year</a>`, nil},
	} {
		var got []string
		for _, e := range Detect(parse(t, c.markup, true)).Entrances {
			id := e.Node.Attr("id")
			if e.Federated {
				id += "*"
			}
			got = append(got, id)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
