package scrub

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// wantAllHidden tries each page with several random values.
func wantAllHidden(t *testing.T, alphabet string, length int, pages ...string) {
	t.Helper()
	random := rand.New(rand.NewPCG(9, 10))
	for _, markup := range pages {
		for range 8 {
			shown := randomToken(random, alphabet, length-2) + "7e"
			if got := allFormats(t, viewOf(t, newScrubber(), fmt.Sprintf(markup, shown))); leak(shown, got) != "" {
				t.Errorf("%s shows in %s", shown, markup)
				break
			}
		}
	}
}

func wantKept(t *testing.T, kept, markup string) {
	t.Helper()
	if got := body(t, viewOf(t, loggedIn(), fmt.Sprintf(markup, kept)), Options{}); !strings.Contains(got, kept) {
		t.Errorf("%s:\n%s", markup, got)
	}
}

func TestPasswordsInCommandsAndCode(t *testing.T) {
	for _, length := range []int{12, 24} {
		wantAllHidden(t, base62, length,
			"<pre>mysql -h db.example -u admin -p%s shop</pre>",
			"<pre>mysql -uroot -p'%s'</pre>",
			"<pre>redis-cli -h cache.example -p 6380 -a %s</pre>",
			"<pre>sqlcmd -S db.example \\\n  -U sa \\\n  -P \"%s\"</pre>",
			"<pre>docker login -p %s -u deploy registry.example</pre>",
			"<pre>sshpass -p %s ssh deploy@host.example</pre>",
			"<pre>mongosh --username app --password %s</pre>",
			"<pre>mongosh --username app --password=%s</pre>",
			"<pre>curl --user 'app:%s' /v1</pre>",
			"<pre>curl -u \"app:%s\" /v1</pre>",
			"<pre>PGPASSWORD=%s psql -h db.example</pre>",
			"<pre>define( 'DB_PASSWORD', '%s' );</pre>",
			`<pre>props.setProperty("password", "%s");</pre>`,
			`<pre>headers.set("X-Api-Key", "%s")</pre>`,
			`<pre>{"user":"app","password":"%s","port":5432}</pre>`,
			`<pre>connect(host="db",user="app",password="%s")</pre>`,
			`<pre>$config['smtp_pass'] = '%s';</pre>`,
			`<pre>'password' => '%s',</pre>`,
			`<pre>&lt;password&gt;%s&lt;/password&gt;</pre>`,
			`<pre>&lt;property name="password" value="%s"/&gt;</pre>`,
			"<pre>spring.datasource.password=%s</pre>",
			"<pre>Server=db;Uid=app;Pwd=%s;Encrypt=True</pre>",
			"<pre>app:%s@tcp(db.example:3306)/shop</pre>",
			"<pre>CREATE USER app IDENTIFIED BY '%s';</pre>",
			"<pre>CREATE ROLE app WITH LOGIN PASSWORD '%s';</pre>",
			"<pre>machine api.example login deploy password %s</pre>",
			"<pre>requests.get(url, auth=('app', '%s'))</pre>",
			"<pre>redis://:%s@cache.example:6379</pre>",
			"<pre>psk=\"%s\"</pre>",
		)
	}
}

func TestPasswordsInSentences(t *testing.T) {
	wantAllHidden(t, base62, 12,
		"<p>Hasło do bazy danych: %s",
		"<p>Mot de passe de la base de données : %s",
		"<p>Пароль администратора: %s",
		"<p>Passwort für den FTP-Zugang: %s",
		"<table><tr><td>Contraseña temporal<td>%s</table>",
		"<dl><dt>Senha do banco de dados<dd>%s</dl>",
		"<p>The account was created with the password %s",
		"<p>The new password for anna is <b>%s</b>. She must change it.",
		"<p>The password has been reset to %s.",
		"<p>Ihr neues Passwort lautet: %s",
		"<p>初始密码：%s",
		"<p>仮パスワードは「%s」です。",
		"<p>Password (shown once): %s",
		"<h3>Root password</h3><p>It is shown only once.</p><code>%s</code>",
	)
}

func TestPasswordsOfAnyLook(t *testing.T) {
	for _, c := range []struct{ shown, markup string }{
		{"48219041", "<p>Your support PIN: %s"},
		{"83920174652", "<p>Wi-Fi password: %s"},
		{"83920174652", "<pre>password=%s</pre>"},
		{"sunflower", "<pre>DB_PASSWORD=%s</pre>"},
		{"sunflower", `<pre>{"password": "%s"}</pre>`},
		{"sunflower", "<pre>db:\n  password: %s\n  port: 5432</pre>"},
		{"violet otter canal window", `<pre>password = "%s"</pre>`},
		{"(k9Lm2xQ!7pZw4", "<p>Password: <code>%s</code>"},
		{"k9Lm2x/Q7p?Zw4=aa", "<p>Password: <code>%s</code>"},
		{"k9#Lm/2xQ7pZw4aa", "<p>postgres://app:%s@db.example/main"},
		{"k9$lm(2x^q7p=zw4@aa+b8!r3t*u6v-y1c5e%h0j)n", "<pre>SECRET_KEY = '%s'</pre>"},
		{"k9$lm(2x^q7p=zw4@aa+b8!r3t*u6v-y1c5e", "<dl><dt>Client secret<dd>%s</dl>"},
		{"Xy7pq2zAb9", "<p>Credentials: anna / %s"},
		{"Summer2031", "<p>The account was created with the password %s"},
		{someUUID, "<pre>machine api.example.test login deploy password %s</pre>"},
		{someHash, "<p>Cookie: theme=dark; PHPSESSID=%s"},
	} {
		wantHidden(t, newScrubber(), c.markup, c.shown, fmt.Sprintf(c.markup, c.shown))
	}
}

func TestAPlainWordAfterItsLabel(t *testing.T) {
	for _, markup := range []string{
		"<p>Password: %s", "<p><b>Password:</b> <code>%s</code> <button>Copy</button>", "<p>SMTP password: %s", "<li>Passphrase: %s",
		"<table><tr><td>Password:<td>%s</table>", "<table><tr><th>Password<td>%s</table>", "<dl><dt>Password<dd>%s</dl>",
	} {
		for _, word := range []string{"sunflower", "Marmalade"} {
			wantHidden(t, newScrubber(), markup, word, fmt.Sprintf(markup, word))
		}
		for _, word := range []string{"required", "Change", "Optional", "Forgotten", "Strong", "expired", "Generate", "Unavailable"} {
			wantKept(t, word, markup)
		}
	}
	for _, markup := range []string{
		"<p>Password: <a href=/p>%s</a>", "<p>Password: <button>%s</button>", "<p>Password: <input type=password> %s", "<p>Password:<h2>%s</h2>",
		"<p>Password: %s is our new tool", "<p>Ways to choose a better password: %s", "<p>Password:<p>%s:", "<p>Forgot password: %s",
		"<table><tr><td>Password<td>%s</table>", "<table><tr><td>Password:<td><input><td>%s</table>", "<dl><dt>Password<dd><a href=/p>%s</a></dl>",
	} {
		wantKept(t, "Sunflower", markup)
	}
}

func TestLabelsAtADistance(t *testing.T) {
	for _, length := range []int{32, 40} {
		wantAllHidden(t, base16, length,
			"<dl><dt>Signing secret<dd><span>Used to verify deliveries.</span><div><code>%s</code><button>Copy</button></div></dl>",
			"<div><b>API key</b><p>Send it with each request. It has all of your rights.</p><p>Anyone who has it can act as you.</p><code>%s</code></div>",
			"<div><div>Auth token</div><button>Hide</button><div>%s</div></div>",
			"<div><div>Client secret</div><div>Added on 3 May by anna</div><input readonly value=%s></div>",
			"<h2>API keys</h2><ul><li><b>Production</b> <code>%s</code> <button>Revoke</button></ul>",
			"<h2>API keys</h2><table><tr><th>Name<th>Value<tr><td>Production<td>%s</table>",
			"<table><tr><th>Variable<th>Value<tr><td>STRIPE_SECRET<td>%s</table>",
			"<p>API key (read-only): %s",
			"<p>Token de acceso personal: %s",
			"<p>AppSecret(应用密钥) %s",
			"<pre>curl -H \"X-Auth-Key: %s\" /v1</pre>",
			"<pre>curl -H \"Authorization: Token token=%s\" /v1</pre>",
			"<pre>//registry.example/:_authToken=%s</pre>",
			"<pre>secret_key_base: %s</pre>",
			"<pre>define('AUTH_SALT', '%s');</pre>",
			"<pre>AccountName=shop;AccountKey=%s;EndpointSuffix=example</pre>",
			"<pre>https://api.example/v1/data?appid=1&apikey=%s</pre>",
			"<pre>curl -u %s: https://api.example/v1</pre>",
			"<pre>{\"auths\": {\"registry.example\": {\"auth\": \"%s\"}}}</pre>",
		)
	}
}

func TestAddressesThatAreSecrets(t *testing.T) {
	for _, alphabet := range []string{base16, base62} {
		wantAllHidden(t, alphabet, 32,
			`<label>Secret address in iCal format <input readonly value="https://cal.example/ical/%s/basic.ics"></label>`,
			"<p>https://cal.example/ical/private-%s/basic.ics",
			"<p>Private feed URL: https://news.example/feeds/%s.xml",
			"<dl><dt>Webhook URL<dd>https://flows.example/catch/41/%s/</dl>",
			"<p>https://chat.example/api/webhooks/1029384756/%s",
			"<p>Password reset link: https://app.example/r/%s",
			"<p>Stream key and server: rtmp://live.example/app/%s",
		)
	}
}

func TestOrdinarySettingsStay(t *testing.T) {
	for _, c := range []struct{ kept, markup string }{
		{"build2026/output", "<pre>mkdir -p %s</pre>"},
		{"release2026b", "<pre>cp -a %s /srv</pre>"},
		{"127.0.0.1:8080:80/tcp", "<pre>docker run -u 1000 -p %s web</pre>"},
		{"-p8080:80", "<pre>docker run -h web %s web</pre>"},
		{"9fceb02d0a", "<pre>git log -u -p %s</pre>"},
		{"-pretty2", "<pre>report %s</pre>"},
		{"YOUR_PASSWORD", "<pre>mysql -u root -p %s</pre>"},
		{"$DB_PASSWORD1", "<pre>mysql -u root -p %s</pre>"},
		{"shop_2026", "<pre>mysql -u root -p %s</pre>"},
		{"address2", `<pre>fields = ["password", "%s"]</pre>`},
		{"required", "<p>Password: %s"},
		{"obligatoire", "<p>Mot de passe : %s"},
		{"string", `<pre>{"password": "%s"}</pre>`},
		{"Enter your password", `<pre>{"password": "%s"}</pre>`},
		{"${DB_PASS}", `<pre>password: "%s"</pre>`},
		{"getenv(name)", "<pre>password=%s</pre>"},
		{"${{ secrets.DEPLOY_TOKEN }}", "<pre>token: %s</pre>"},
		{"86400000", "<pre>password_timeout: %s</pre>"},
		{"560001", "<p>PIN: %s"},
		{"https://social.example:8443/@anna", "<p>%s"},
		{someUUID, "<p>Reset password %s"},
		{"1Password", "<p>Password manager: %s"},
		{"argon2id", "<p>Password storage: %s"},
		{"PBKDF2-SHA256", "<p>Password hashing: %s"},
		{"14.03.2026", "<p>Passwort geändert am: %s"},
		{"anna1987", "<p>Password changed by: %s"},
		{"anna1987", "<p>Password reset for %s"},
		{"anna1987", "<p>We sent a new password to %s"},
		{"INC0012345", "<p>The customer cannot remember the password %s"},
		{someHash, "<p>No longer write to the log the password %s"},
		{"9fceb02d0a", "<p>No longer write to the log the password %s"},
		{someHash, "<p>API key<p>Used for the nightly export.<p>Commit<p>%s"},
		{someHash, "<p>Fix token<p>It was sent twice on a retry.<p>%s"},
		{someHash, "<nav><a href=/t>Access tokens</a></nav><p>The last build passed.<p>%s"},
		{someUUID, "<h2>API keys</h2><table><tr><th>Name<th>ID<tr><td>Production<td>%s</table>"},
		{someHash, "<p>Private repository: https://code.example/a/b/commit/%s"},
		{someUUID, "<p>Token endpoint: https://login.example/%s/oauth2/token"},
		{someUUID, "<p>Webhook delivered for https://shop.example/orders/%s"},
		{someKey, "<p>Document URL: https://docs.example/d/%s/edit"},
		{"git@code.example:team/api2.git", "<p>%s"},
		{"mailto:anna1987@shop.example", "<p>%s"},
		{"web:1.27b3@sha256:" + someHash, "<p>%s"},
	} {
		wantKept(t, c.kept, c.markup)
	}
}

func TestWhatOnlyResemblesAKeyStays(t *testing.T) {
	for _, c := range []struct{ kept, markup string }{
		{"cfg.apiKey2024", "<pre>api_key = %s</pre>"},
		{"settings.DB_PASSWORD_2", "<pre>password = %s;</pre>"},
		{"this.opts.authToken2", "<pre>{ token: %s }</pre>"},
		{"Linux-node-" + someHash, "<pre>Cache restored from key: %s</pre>"},
		{"v1-deps-" + someHash, "<pre>cache:\n  paths: [vendor]\n  key: %s</pre>"},
		{someHash, "<p>Build cache key: %s"},
		{someHash, "<h1>Caches</h1><table><tr><th>Key<th>Size<tr><td>%s<td>4 MB</table>"},
		{someUUID, "<nav><a href=/token>Token</a></nav><p>%s"},
		{someKey, "<ul><li><a href=/users>Users</a><li><a href=/token>Token</a></ul><p>%s"},
		{someKey, "<p>%s<nav><a href=/new>Create your token</a><a href=/help>Help</a></nav>"},
	} {
		wantKept(t, c.kept, c.markup)
	}
	wantAllHidden(t, base62, 32,
		"<p>Cache access key: %s", "<pre>CACHE_SERVICE_KEY=%s</pre>", "<button>Clear cache</button><p>Key: %s",
		"<nav><a href=#token>Token</a></nav><p>%s", "<ul><li><a href=/t/1>Deploy token</a> %s</ul>",
		"<nav><a href=/token>Token</a></nav><h1>Token</h1><p>%s",
	)
	wantHidden(t, newScrubber(), "dotted", "my.Password1", "<p>Password: my.Password1")
}
