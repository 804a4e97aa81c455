package scrub

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"keyusher/scrub/internal/chars"
	"keyusher/secret"
)

const (
	someKey  = "Zk3vQ9xT1bLm7RwYp2HdC8sN4eGu6AjF"
	someHash = "7c4a8d09ca3762af61e59520943dc26494f8941b"
	someUUID = "0b9d6f52-31ac-4e87-a1d3-5c7e2f8b9a40"
)

func TestSecretsThatASiteShows(t *testing.T) {
	pem := inGroups(toBase64(someKey+someHash+someUUID), 64, "\n")
	for _, c := range []struct{ shown, markup string }{
		{someKey, "<p>Your new API key: <code>%s</code>"},
		{someKey, "<p><span>API key</span><span>%s</span><span>Copy</span>"},
		{someKey, "<h2>Access tokens</h2><p>Made on Monday for the nightly export.<p>%s"},
		{someKey, "<p>%s<p>Copy this token now."},
		{someKey, "<pre>curl -H 'Authorization: Bearer %s' /v1</pre>"},
		{someKey, `<pre>{"name": "ci", "client_secret": "%s"}</pre>`},
		{someKey, "<pre>DEBUG=1\nSERVICE_API_KEY=%s</pre>"},
		{someKey, "<p>Ihr API-Schlüssel lautet %s."},
		{someKey, "<p>您的密钥：%s"},
		{someKey, `<div id="api-token">%s</div>`},
		{someKey, `<input value="WEBHOOK_SECRET"><input value="%s">`},
		{someKey, `<p>Secret <b>%[1]s</b><button aria-label="Copy %[1]s"></button><a href="/x/%[1]s">Use</a>`},
		{someKey, `<a href="https://other.example/cb?access_token=%s">Go</a>`},
		{someKey, `<p>https://app.example/password/reset/%s`},
		{someKey, `<p>https://hooks.chat.example/services/T01/B02/%s`},
		{someHash, "<div><p>Your new token has been generated. Copy it now as it will not be shown again.</div><div><p>%s</div>"},
		{inGroups(someKey, 8, "\n"), "<p>API key:<pre>%s</pre>"},
		{someHash, "<label>Token <input readonly value=%s></label>"},
		{someHash, "<dl><dt>Webhook secret<dd>%s</dl>"},
		{someHash, "<p>Access token for this user: %s"},
		{someHash, "<table><tr><th>Name<th>Token<th>Made<tr><td>a<td>-<td>x<tr><td>build<td>%s<td>today</table>"},
		{someUUID, "<table><tr><th>Type<td>User<tr><th>API key<td>%s</table>"},
		{"Xy7!pq2z#", "<p>Temporary password: <b>%s</b>"},
		{"Summer2031", "<p>password=%s"},
		{"s3cr3tpw", "<p>postgres://app:%s@db.example/main"},
		{"q7k2m9x4p1", "<p>Client secret: %s"},
		{"ghp_" + someKey + "a1B2", "<p>%s"},
		{"AKIAQ7X2M4TB5LZC3VHN", "<p>%s"},
		{"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9." + someKey, "<p>%s"},
		{"$2b$12$" + someKey + "abcdefghijklmnopqrstu", "<p>%s"},
		{pem, "<pre>-----BEGIN EC PRIVATE KEY-----\n%s\n-----END EC PRIVATE KEY-----</pre>"},
		{"4242 4242 4242 4242", "<p>Paid with %s."},
		{"3782-822463-10005", "<p>%s"},
		{"5555555555554444", "<p>Card %s"},
		{"5555 5555 5555 4444", "<p>Card on file %s"},
		{"eyJhbGciOiJub25lIn0.eyJzdWIiOiI0MiJ9.", "<p>%s"},
		{"MZXW 6YTB OI2D K3TQ PF4H A5LT", "<p>Type this into your authenticator:<p>%s"},
		{someHash, "<pre>agent register --url x --token %s</pre>"},
		{someHash, "<p>Use the token %s to call the service."},
		{someHash, "<pre>curl -u admin:%s /v1</pre>"},
		{someHash, `<input placeholder="API key" value=%s>`},
		{someHash, "<table><tr><td>Name<td>Secret<tr><td>build<td>%s</table>"},
		{someKey, "<p>https://app.example/join/%s"},
		{someHash, "<p>We generated an access token for you. %s"},
		{someHash, "<p>%s is your API key."},
		{"violet-otter-canal-window", "<p>Database password: %s"},
		{"violetotters", "<label>Mail password <input value=%s></label>"},
		{"1111222233334445", "<label>Card number <input value=%s></label>"},
		{"AAE" + someKey, "<p>402118853:%s"},
		{someKey, "<p>API keys<p>Production: %s"},
		{someKey, "<p>Use the following token.<p>Staging %s"},
		{someKey, "<h2>Tokens</h2><p>Nightly export %s"},
		{someKey, "<p>Staging %s<p>Copy this token now."},
		{"MZXW 6YTB OI2D K3TQ PF4H A5LT", "<p>Or enter this key by hand: %s"},
		{"qwhz kxpd vbtr mjcn", "<h2>Your app password</h2><p>Type this code %s"},
		{"JBSWY3DPEHPK3PXP", "<p>otpauth://totp/app?secret=%s&issuer=app"},
		{"MZXW6YTBOI2DK3TQ", "<p>Or enter the secret: %s"},
		{"7gk2p9xq", "<p>Your single-use recovery key is %s. Keep it safe."},
		{"ridge olive canal tumble worry pact fabric lunar sketch ozone drift maple", "<h2>Recovery phrase</h2><p>%s"},
	} {
		wantHidden(t, newScrubber(), c.markup, c.shown, fmt.Sprintf(c.markup, c.shown))
	}
}

func TestRecoveryCodeLists(t *testing.T) {
	for _, codes := range [][]string{
		{"3f9a1-c07be", "aa41d-9e2f0", "decaf-faced", "77120-45991"},
		{"4821 9041", "7731 2885", "1009 6642"},
		{"48219041", "77312885", "10096642"},
		{"xkqzv-bnmwt", "hjrtp-qwzxc", "banot-relim"},
		{"K7PQ-2MXV-9RTD", "B4NW-8ZCH-3JLF"},
	} {
		for _, layout := range []string{"<li>%s", "<code>%s</code> ", "<p>1. %s <button>Copy</button>"} {
			markup := "<h2>Recovery codes</h2><p>Each works once. Print them, or keep them in a safe place.</p>"
			for _, code := range codes {
				markup += fmt.Sprintf(layout, code)
			}
			for _, code := range codes {
				wantHidden(t, newScrubber(), layout, code, markup)
			}
		}
	}
}

func TestOrdinaryIdentifiersStay(t *testing.T) {
	for _, c := range []struct{ kept, markup string }{
		{someHash, "<p>Change password<p>Commit %s"},
		{someHash, "<ul><li>Fix token refresh<br>%s</ul>"},
		{someHash, "<p>Rotate the API key <code>%s</code>"},
		{someHash, "<h1>Access token</h1><p>New token <a href=/commit/%[1]s>%[1]s</a>"},
		{someHash, "<table><tr><th>Message<th>SHA<tr><td>API token<td>%s</table>"},
		{someHash, `<pre><span class="token string">%s</span></pre>`},
		{someUUID, "<h1>API keys</h1><p>Key ID: %s"},
		{someUUID, "<p>Your token was created.<p>Invoice %s"},
		{someUUID, "<p>Idempotency key: %s"},
		{someKey, "<p>Client ID: %s<p>Client secret: hidden"},
		{someKey, "<p>Tracking %s"},
		{someKey, "<p>Change password<p>%s"},
		{someUUID, "<p>A report was created<p>Your API keys<p>Team %s"},
		{"Kirschholztische", "<p>Schlüssel und Schlösser für das Haus<p>%s"},
		{someHash, "<table><tr><td>Kind<td>Token<tr><td>Commit<td>%s</table>"},
		{"first pet", `<label>Password hint <input value="%s"></label>`},
		{"ZX4417", "<p>Boarding pass: %s"},
		{someKey, "<p>Reset your password<p>Voucher %s"},
		{someKey, "<p>Tokens expire after 30 days<p>Vehicle %s<p>Set the API key in your shell"},
		{someKey, "<p>Öffentlicher Schlüssel: %s"},
		{someKey, "<h1>SSH keys</h1><p>SHA256:%s"},
		{"PROJ-10442", "<table><tr><th>Key<th>Summary<tr><td>%s<td>Slow</table>"},
		{"nightly-deploy-2031", "<p>Token: %s"},
		{"2031-04-09T10:15:00Z", "<p>Token %s"},
		{"export-8f3a9c2b1d77e0aa.csv", "<p>Your secret report: %s"},
		{"4242424242424242", "<p>Order %s"},
		{"1234 5678 9012 3456", "<p>%s"},
		{"10442001", "<a href=x>Recovery codes</a><p>Order %s<p>Order 10442002"},
		{"this will make your life easy", "<p>A token like %s"},
		{"sk-learn-for-absolute-beginners", "<p>%s"},
		{"https://app.example/list?page_token=abcdef123&code=US", "<p>%s"},
	} {
		wantKept(t, c.kept, c.markup)
	}
}

func TestShownSecretStaysScrubbed(t *testing.T) {
	s := newScrubber()
	viewOf(t, s, "<p>Your new token: "+someHash)
	wantHidden(t, s, "later", someHash, "<p>Commit "+someHash)
	if !holds(t, s, toBase64(someHash)) {
		t.Error("a download may hold it")
	}
}

func TestAnotherFieldsPasswordIsHiddenButMayBeSent(t *testing.T) {
	const other = "violet-Otter-31-canal"
	s := loggedIn()
	s.Add(Hidden, secret.New(other))
	wantSame(t, s.Text("is "+other+".").String(), "is "+Hidden.Tag()+".")
	if s.Carries(other) || s.Guessed(other) {
		t.Error("it is taken for the job's password")
	}
}

func TestAddresses(t *testing.T) {
	token := Token.Tag()
	for raw, want := range map[string]string{
		"https://a.example/cb?code=" + someKey + "&lang=en":       "https://a.example/cb?code=" + token + "&lang=en",
		"https://a.example/#id_token=abc.def.ghi&x=1":             "https://a.example/#id_token=" + token + "&x=1",
		"https://bob:open@a.example/":                             "https://bob:" + token + "@a.example/",
		"https://a.example/a;jsessionid=0A1B2C3D4E":               "https://a.example/a;jsessionid=" + token,
		"/in?next=" + url.QueryEscape("/x?token=abcdef12&a=b"):    "/in?next=%2Fx%3Ftoken%3D" + token + "%26a%3Db",
		"https://a.example/commit/" + someHash + "?state=open&q=": "https://a.example/commit/" + someHash + "?state=open&q=",
	} {
		wantSame(t, newScrubber().URL(raw).String(), want)
	}
}

func TestSessionValues(t *testing.T) {
	for _, c := range []struct {
		stored, shown string
		hidden        bool
	}{
		{someKey, someKey, true},
		{someUUID, someUUID, true},
		{url.QueryEscape("s:" + someKey + "." + someHash), someKey, true},
		{`{"user":{"accessToken":"` + someKey + `"}}`, someKey, true},
		{`"{\"auth\":\"` + someUUID + `\"}"`, someUUID, true},
		{toBase64(`{"t":"` + someKey + `"}`), someKey, true},
		{`{"commit":"` + someHash + `"}`, someHash, false},
		{`{"lastPage":"reports/quarterly-2031"}`, "reports/quarterly-2031", false},
		{"America/Argentina/Buenos_Aires", "America/Argentina/Buenos_Aires", false},
		{"2031-04-09T10:15:00.000Z", "2031-04-09T10:15:00.000Z", false},
		{"1933495200000", "1933495200000", false},
		{"dark", "dark", false},
	} {
		s := newScrubber()
		s.AddStored("", secret.New(c.stored))
		s.AddStored("", secret.Value{})
		if got := s.Text("see " + c.shown).String(); (got == "see "+Session.Tag()) != c.hidden {
			t.Errorf("stored %s: %s", c.stored, got)
		}
	}
}

func TestIdentifiersInPathsAreSpared(t *testing.T) {
	shows := func(s *Scrubber, value, markup string) bool {
		return strings.Contains(allFormats(t, viewOf(t, s, "<p>"+value+markup)), value)
	}
	link := func(path string) string { return `<a href="` + path + `">Open</a>` }
	s := newScrubber()
	s.AddStored("", secret.New(someUUID+" "+someKey))
	if shows(s, someUUID, link("/w/"+someUUID[:35])+link("/w?id="+someUUID)+link("https://other.example/"+someUUID)) {
		t.Error("part of a value, a query or another site's path spared it")
	}
	if !shows(s, someUUID, link("/w/"+someUUID+"/home")) || !shows(s, someUUID, "") {
		t.Error("a workspace's id is masked")
	}
	if shows(s, someKey, link("/download/"+someKey)) {
		t.Error("a session token in a path shows")
	}
	if s.AddStored("sid", secret.New(someUUID)); shows(s, someUUID, link("/w/"+someUUID)) {
		t.Error("a value named as a credential shows")
	}
}

const mostInnerLabels = 2 // as the manual states

func TestKnownStartOfATokenCannotBeExtended(t *testing.T) {
	s, confirmed := newScrubber(), 0
	s.AddStored("", secret.New(someKey))
	for at := 1; at < 10; at++ {
		if probe := someKey[at : at+10]; s.Text(probe).String() != probe {
			confirmed++
		}
	}
	if confirmed > mostInnerLabels {
		t.Errorf("labels confirmed %d guessed characters", confirmed)
	}
	s = newScrubber()
	s.AddStored("", secret.New(someKey))
	wantSame(t, s.Text(someKey[:10]+"."+someKey[10:11]).String(), Session.Tag()+"."+someKey[10:11])
}

func TestAnyPieceOfATokenIsHidden(t *testing.T) {
	for start := range len(someKey) - 9 {
		for end := start + 10; end <= len(someKey); end++ {
			s := newScrubber()
			s.AddStored("", secret.New(someKey))
			for range 2 * mostInnerLabels { // neither the whole token nor the same piece again uses up the ration
				wantSame(t, s.Text(someKey+" and "+someKey[start:end]).String(), Session.Tag()+" and "+Session.Tag())
			}
		}
	}
}

func TestCredentialsInOtherLanguages(t *testing.T) {
	for _, label := range []string{
		"Uusi salasanasi", "API-avain", "المفتاح السري", "מפתח סודי", "Mã thông báo truy cập", "Khóa API", "Kunci rahasia", "Tajný klíč",
		"API-nøgle", "Åtkomstnyckel", "Titkos kulcs", "Cheie secretă", "Μυστικό κλειδί", "Таємний ключ", "गुप्त कुंजी", "คีย์ลับ", "秘密鍵",
		"액세스 키", "Şifre", "Toegangssleutel", "Twój klucz API", "کلید", "Zugangscode",
	} {
		for _, value := range []string{someKey, someHash} {
			wantHidden(t, newScrubber(), label, value, "<p>"+label+": "+value)
		}
	}
	for _, heading := range []string{"Kody zapasowe", "Codici di recupero", "Herstelcodes", "Kurtarma kodları", "Záložní kódy", "백업 코드"} {
		wantHidden(t, newScrubber(), heading, "77120-45991", "<h2>"+heading+"</h2><li>3f9a1-c07be<li>77120-45991")
	}
}

func TestPlantedTokenCannotProbeASecret(t *testing.T) {
	for _, value := range []string{testPassword, testCookie, "ghp_" + someKey} {
		after := func(format, guess string) string {
			s := loggedIn()
			viewOf(t, s, into("<p>%s")(value))
			s.URL("/?token=" + fmt.Sprintf(format, guess))
			s.Add(Hidden, secret.New("the "+fmt.Sprintf(format, guess)))
			return body(t, viewOf(t, s, into("<p>The stored entry: %s until further notice")(value)), Options{})
		}
		for length := 1; length < 10; length++ {
			for format, right := range map[string]string{"stored-entry-%s": value[:length], "%s-until-further": value[len(value)-length:]} {
				wrong := strings.Map(func(r rune) rune {
					if chars.IsAlnum(byte(r)) {
						return 'z'
					}
					return r
				}, right)
				wantSame(t, after(format, right), after(format, wrong))
			}
		}
	}
}

func randomToken(random *rand.Rand, alphabet string, length int) string {
	token := make([]byte, length)
	for i := range token {
		token[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(token)
}

const (
	base16 = "0123456789abcdef"
	base36 = base16 + "ghijklmnopqrstuvwxyz"
	base62 = base36 + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func TestRandomTokensAreRecognised(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{base16, base36, base62, base62 + "-_", base62 + "+/", base62[36:] + "234567", base36[10:]} {
		for _, length := range []int{24, 32, 40} {
			for range 150 {
				token := randomToken(random, alphabet, length)
				s := newScrubber()
				if s.AddStored("", secret.New(token)); leak(token, s.Text(token).String()) != "" {
					t.Errorf("the cookie %s shows", token)
				}
				if leak(token, newScrubber().Text("Your API key: "+token).String()) != "" {
					t.Errorf("the key %s shows", token)
				}
			}
		}
	}
}

func TestSessionMemoryIsBounded(t *testing.T) {
	s, random := loggedIn(), rand.New(rand.NewPCG(3, 4))
	for range 600 {
		s.AddStored("", secret.New(testCookie+" "+randomToken(random, base62, 4000)))
	}
	if s.session.bytes > maxSessionBytes {
		t.Errorf("%d bytes are kept", s.session.bytes)
	}
	wantSame(t, s.Text(testCookie+" "+testPassword).String(), Session.Tag()+" "+Password.Tag())
}
