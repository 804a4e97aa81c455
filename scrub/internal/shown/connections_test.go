package shown

import (
	"slices"
	"strings"
	"testing"
)

// wantMarked checks that of each text, exactly what stands between « and » is found.
func wantMarked(t *testing.T, texts ...string) {
	t.Helper()
	for _, marked := range texts {
		var want []string
		for _, rest := range strings.Split(marked, "«")[1:] {
			secret, _, _ := strings.Cut(rest, "»")
			want = append(want, secret)
		}
		got := secretsIn(Source{Text: strings.NewReplacer("«", "", "»", "").Replace(marked)})
		if !slices.Equal(slices.Compact(got), want) {
			t.Errorf("%s: found %q", marked, got)
		}
	}
}

func TestConnectionStrings(t *testing.T) {
	wantMarked(t,
		"DB=Server=db.test;User Id=sa;Pwd=«Lm3!xK92pq»;", "Server=db;Password=«Rb7!wT41zc»;Encrypt=True", "Password=«a?b#c&d=e9»;User ID=sa",
		"Host=db; Password=«two words»; Port=5432", "Uid=app;PWD={«k9;Lm2x»};", "Uid=app;Password='«k9;Lm2x»';", "Uid=app;pwd=«tiger»",
		`"Default": "Server=db;Password=«p@ss.w0rd»",`, `<add connectionString="Server=db;Password=«Rb7!wT41zc»" name="a;b"/>`,
		"jdbc:sqlserver://db:1433;user=sa;password=«Rb7!wT41zc»;encrypt=true", "Pwd=«Lm3!xK92pq»;",
		"cache:6379,password=«DW!ToY1Vp5»,ssl=True", "Uid=app;Pwd=«$KOoRGR-jj»;", "connect(host=h,password=typed)", "Uid=app;Pwd=$DB_PASS;",
		"Server=db;Password={0};", "Server=db;Password={your_password};", "Server=db;Password=${DB_PASS};", "Server=db;Password=;Port=1",
		"Server=db;Password=********;", "Server=db;Password=myPassword;", "a=1;password=read();",

		"ORACLE=scott/«Tg6hY3nVb8»@db.test:1521/orcl", "scott/«Tg6hY3nVb8»@db", "sqlplus scott/«tiger»@orcl", "hr/«Summer2031»@prod", "hr/«j8qaj7iuld»@db",
		"jdbc:oracle:thin:scott/«tiger»@//db/orcl",
		"actions/checkout@v4", "anna/Route53Sync@main", "types/d3@7.4.0", "social.example/@anna", "sales/support@shop.example", "sqlplus user/password@host",

		"PGPASS=db.test:5432:app:app:«Jc2vN8mXz5»", "*:*:*:app:«tiger»", `localhost:5432:*:postgres:«a\:b12»`,
		"2001:4860:ab:cd:8888", "fe:80:ab:cd:ef:01", "arn:aws:iam:user:anna", "root:x:0:0:root:/root:/bin/bash", "host:port:database:username:password",

		"WIFI:T:WPA;S:Guest room;P:«open sesame»;;", `WIFI:P:«a\;b\\cdef»;S:Office;;`, "WIFI:T:nopass;S:Lobby;P:;;",
	)
}

func TestSettingsWithSpaces(t *testing.T) {
	wantMarked(t,
		"SMTP_PASS=«kqzv mwpd xrtn bfhj»\nSMTP_PORT=587", "SMTP_PASS=«kqzv mwpd xrtn bfhj» SMTP_PORT=587", "smtp_password: «kqzv bane lome tiru»",
		"DB_PASSWORD=«correct horse battery staple» # rotate in May", "App password: «kqzv bane lome tiru»",
		"PGPASSWORD=«sunflower» psql -h db", "DB_PASSWORD=enter your password here", "DB_PASS=«cFygezrg-H»", "DB_PASS=xxxxxxxx",
	)
}

func TestValuesApartFromTheirNames(t *testing.T) {
	wantMarked(t,
		"- name: REDIS_PASSWORD\nvalue: \"«Ty6uMn29Bvc»\"\n- name: REDIS_HOST\nvalue: cache01eu", `{"Name": "/shop/db/password", "Value": "«Ty6uMn29Bvc»"}`,
		`{"ParameterKey":"DbPassword","ParameterValue":"«Ty6uMn29Bvc»"}`, `<add key="SmtpPassword" value="«Ty6uMn29Bvc»"/>`,
		"<name>db.password</name>\n<value>«Ty6uMn29Bvc»</value>", "name: BUILD_ID\nvalue: Ty6uMn29Bvc", "name: DB_PASSWORD\nvalueFrom: secretKeyRef",

		"host,password,port\ndb1,«Mx3cVb79Nlk»,5432\ndb2,«summer2031»,5432\ndb3,,1\n\nBuild Xz81Kq2m", "name;api key;owner\nci;«Mx3cVb79NlkPz5aQ»;ops",
		"| User | Password |\n| --- | --- |\n| anna | «Mx3cVb79Nlk» |\n| ben | «Pz5aQs81Wde» |", "user,password,id\nanna,\"«Mx3c,Vb79Nlk»\",7",
		"host,password policy\ndb1,strict2031", "user, password, host\nport, options, timeout", "key,value\nbuild2031,Xz81",
	)
}

func TestPasswordsByTheirPlaceInACommand(t *testing.T) {
	wantMarked(t,
		"redis-cli -a «Fd8sAq62Wer» ping", "smbclient //fs/share -U ops%«Bn6mQw13Ert»", `net use Z: \\fs\share /user:ops «Hy7uJk24Olp»`,
		"snmp-server community «Rk39xPw2Lq» RO", "mkdir -p Build2031", "ls -a Report2031v2", `net use Z: \\fs\share /user:ops /persistent:yes`,
	)
}

func TestCommandsThatStoreAToken(t *testing.T) {
	const hex = "7c4a8d09ca3762af61e59520943dc264"
	wantMarked(t,
		"tunnel config add-authtoken «"+hex+"»", "$ tool set-api-key «"+hex+"»", "npm config set _authToken «"+hex+"»", "tool authtoken «"+hex+"»",
		"Merge branch add-token "+hex, "fix refresh-token "+hex, "git show "+hex,
	)
}

func TestPlainPasswordsInSentences(t *testing.T) {
	wantMarked(t,
		"The password for anna is «sunflower».", "Her temporary password is «marmalade», so change it.", "Anna's password was «butterfly»",
		"The Wi-Fi password: «sunflower»", "The password is “«sunflower»”.", "The password has been reset to «sunflower».",
		"Log in as anna with the password «sunflower» and look.", "Username: anna\nPassword: «sunflower»",
		"The password is required.", "Your new password is invalid.", "The password for anna is incorrect.", "The new password is different from the old.",
		"Your new password is strong.", "The admin password is encrypted.", "Password: required", "Username: required\nPassword: required",
		"Sign in with password instead.", "The default password manager.", "User ID and Password Guidelines",
		"New password: minimum 8 characters",
	)
}
