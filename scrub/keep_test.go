package scrub

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"testing"

	"keyusher/dom"
	"keyusher/origin"
	"keyusher/secret"
)

func TestParseNamed(t *testing.T) {
	for text, want := range map[string]Named{
		"<secret>new:guest</secret>":                     {Name: "guest", Fresh: true},
		" '<secret> NEW : db.pass </secret>'":            {Name: "db.pass", Fresh: true},
		"&lt;secret&gt;kept:deploy-key&lt;/secret&gt;":   {Name: "deploy-key"},
		"<secret>deploy-key</secret>":                    {Name: "deploy-key"},
		"Bearer <secret>keep:token</secret>;":            {Name: "token", Before: "Bearer ", After: ";"},
		"<secret>password</secret>":                      {},
		"<secret>token</secret>":                         {},
		"<secret>new:</secret>":                          {},
		"<secret>kept:../crm</secret>":                   {},
		"<secret>kept:a</secret><secret>kept:b</secret>": {},
		"new:guest": {},
	} {
		if got, ok := ParseNamed(text); ok != (want.Name != "") || ok && got != want {
			t.Errorf("%s: got %+v, %v", text, got, ok)
		}
	}
}

func TestWhichSecretATargetHoldsOrNames(t *testing.T) {
	const one, two, cookie = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d", "Hq8wN2mB6vXc4Tz9Lk7PfR3s", "Yb5tG8nK2pWq6Dx9Mv4CsJ7e"
	both := []string{one, two}
	for _, c := range []struct {
		html, target string
		want         []string
	}{
		{`<p>API key: <code id=k>` + one + `</code>.</p>`, "API key", []string{one}},
		{`<p>API key:</p><pre id=k>` + one + `</pre><p>Secret key: ` + two, "#k", []string{one}},
		{`<p>API key: ` + one + ` Secret key: ` + two, "Secret key", []string{two}},
		{`<h1>Your keys</h1><p>API key: ` + one + `<p>Secret key: ` + two, "Your keys", both},
		{`<table><tr><th>API key<td>` + one + `<tr><th>Secret key<td>` + two + `</table>`, "Secret key", []string{two}},
		{`<div><span>Token: ` + one + `</span><button>Copy</button></div><p>Secret key: ` + two, "Copy", []string{one}},
		{`<label>Access token <input readonly value="` + one + `"></label><p>Secret key: ` + two, "Access token", []string{one}},
		{`<label>Password <input value="plain words"></label>`, "Password", []string{"plain words"}},
		{`<p>API key: ` + one + `<p>Again, the API key: ` + one, "API key", []string{one}},
		{`<h2>Recovery codes</h2><ul><li>7f3a9-c21d4<li>b8e05-6a7c3<li>41dc9-e0f82<li>9a6b2-d53e7</ul>`, "Recovery codes",
			[]string{"7f3a9-c21d4\nb8e05-6a7c3\n41dc9-e0f82\n9a6b2-d53e7"}},
		{`<p>Signed in as ada.k@example.test`, "Signed in", nil},
		{`<p>Visit ` + cookie, "Visit", nil},
		{`<p>API key: ` + one, "nothing of the kind", nil},
	} {
		s := New(func(origin.Origin) bool { return true })
		s.Add(Username, secret.New("ada.k@example.test"))
		s.AddStored("sid", secret.New(cookie))
		page, _ := dom.Parse(strings.NewReader(c.html))
		view, _ := s.View(page)
		var elements []*dom.Node
		for _, m := range view.Locate(c.target) {
			elements = append(elements, m.Node)
		}
		showings, err := s.Showings(page, elements, c.target)
		var got []string
		for _, shown := range showings {
			got = append(got, shown.Value.Reveal())
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s in %s: got %q, %v", c.target, c.html, got, err)
		}
	}
}

func TestWhereAShownSecretEnds(t *testing.T) {
	const key, mixed, blanked = "Zk3vQ9xT7bLm2Wc8Rj5HnY4d", "G#6t!R4e%w3q(9zL7k$j2H", ""
	for html, want := range map[string]string{
		"API key: <code>" + mixed + ".</code>":                                           mixed + ".",
		"API key: <code>" + key + ".</code> Copy it.":                                    key + ".",
		"API key: <b>!" + key + ";</b>":                                                  "!" + key + ";",
		"<dl><dt>API key<dd>" + key + ".</dl>":                                           key + ".",
		"<pre>API_KEY=" + key + ".\nPORT=1</pre>":                                        key + ".",
		`<pre>{"api_key": "` + key + `."}</pre>`:                                         key + ".",
		`API key: <code>"` + key + `"</code>`:                                            key,
		"API key: <code>" + key + "</code>.":                                             key,
		"<b>API key:</b> " + key + ".":                                                   key,
		"API key: " + key + " • Made today":                                              key,
		"API key: " + key + " <button>…</button>":                                        key,
		"API key: " + key + ".." + key:                                                   key + ".." + key,
		"<label>API password <input value=k9**Tq2$Lm7vXz4p></label>":                     "k9**Tq2$Lm7vXz4p",
		"API key: Zk3v..." + key:                                                         blanked,
		"API key: <code>64f1a2b3c4d5e6f708192a3b:" + key + "</code>":                     "64f1a2b3c4d5e6f708192a3b:" + key,
		"<label>API key <input value=64f1a2b3c4d5e6f708192a3b:" + key + "></label>":      "64f1a2b3c4d5e6f708192a3b:" + key,
		"<label>API webhook URL <input value=https://hooks.test/in/" + key + "></label>": "https://hooks.test/in/" + key,
		"API key: https://ci:" + key + "@git.test/shop":                                  key,
		"API key: " + key + "**":                                                         blanked,
		"API key: **" + key:                                                              blanked,
		"API key: " + key + "**4d7c":                                                     blanked,
		"API key: " + key + "..":                                                         blanked,
		"API key: " + key + "∗∗":                                                         blanked,
		"API key: " + key + "xxxxxxxx":                                                   blanked,
		"API key: " + key + "####":                                                       blanked,
		"API key: " + key + " **** ****":                                                 blanked,
		"<label>API password <input value=Zk3vQ9**></label>":                             blanked,
		"<h2>API recovery codes</h2><li>7f3a9-c21d4<li>b8e05-6a7c3<li>41dc9-eXXXX":       blanked,
	} {
		page := pageAt(t, site, "<div>"+html)
		showings, err := newScrubber().Showings(page, []*dom.Node{page.Root}, "API")
		if err != nil || len(showings) != 1 {
			t.Errorf("%s: %d secrets, %v", html, len(showings), err)
		} else if got := showings[0]; got.Partial != (want == blanked) || !got.Partial && got.Value.Reveal() != want {
			t.Errorf("%s: got %q, partial %v", html, got.Value.Reveal(), got.Partial)
		}
	}
}

func TestTheLoginsOwnSecretsAreToldFromTheSites(t *testing.T) {
	const password, token = "Vq7-plum-Harbour-58", "Zk3vQ9xT7bLm2Wc8Rj5HnY4d"
	s := New(func(origin.Origin) bool { return true })
	s.Add(Password, secret.New(password))
	s.Add(Username, secret.New("ada.k@example.test"))
	s.Add(Token, secret.New(token))
	for value, want := range map[string]bool{
		password: true, base64.StdEncoding.EncodeToString([]byte("ada:" + password)): true, token: false, "ada.k@example.test:" + token: false,
	} {
		if s.HoldsOwn(secret.New(value)) != want {
			t.Errorf("%s: want %v", value, want)
		}
	}
	before := s.Carries("t=" + token)
	if s.Add(Kept, secret.New(token)); before || !s.Carries("t="+token) {
		t.Error("a token must count as carried once it has been filled, and no sooner")
	}
}

func TestAKeptSecretCannotBeSpeltOut(t *testing.T) {
	const token = "Zk3vQ9xT7bLm2Wc8Rj5HnY4dHq8wN2mB"
	s, confirmed := New(func(origin.Origin) bool { return true }), 0
	s.Add(Kept, secret.New(token))
	for at := 1; at < 10; at++ {
		if probe := token[at : at+10]; s.Text(probe).String() != probe || s.Carries("t="+probe) {
			confirmed++
		}
	}
	if confirmed > 2 {
		t.Errorf("labels or the request guard confirmed %d guessed characters", confirmed)
	}
	for _, value := range []string{token, "4821", "!#*@#!*@@#*!", "Ab3!x#Qr9@Lm*Zt4Kp7w"} {
		s.Add(Kept, secret.New(value))
		for _, spelt := range []string{value, url.QueryEscape(value)} {
			if got := s.Text("is " + spelt).String(); got != "is "+Kept.Tag() || !s.Carries("t="+spelt) {
				t.Errorf("%s shows as %q, or may be sent", spelt, got)
			}
		}
	}
	if encoded := base64.StdEncoding.EncodeToString([]byte("ada:" + token)); !s.Carries(encoded) {
		t.Error("the token may be sent in base64")
	}
}
