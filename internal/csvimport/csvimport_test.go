package csvimport

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"keyusher/fault"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

const header = "name,url,username,password\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newVault(t testing.TB) *vault.Vault {
	return must(vault.OpenOrCreate(t.TempDir(), secret.New("passphrase"), 2))
}

func importText(t testing.TB, v *vault.Vault, text string, replace bool) (report Report) {
	t.Helper()
	export, err := Read(strings.NewReader(text))
	if err == nil {
		err = v.Update(func(tx *vault.Tx) (err error) {
			report, err = export.Merge(tx, replace)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func contents(v *vault.Vault) string {
	var lines []string
	for _, e := range must(v.List()) {
		lines = append(lines, strings.TrimRight(strings.Join([]string{
			e.Name, e.URL, e.Username.Reveal(), e.Password.Reveal(), e.TOTP.Seed().Reveal(), e.Fields["company"].Reveal(),
		}, "|"), "|"))
	}
	return strings.Join(lines, "\n")
}

func TestExports(t *testing.T) {
	const (
		crm    = `|https://crm.example.com/login|mina@example.com|tide,"pool"; 9741`
		wiki   = "|https://wiki.example.org|jörg|grüne-Wiese-77"
		titled = "büro-wiki" + wiki + "\nsales-crm" + crm + "|JBSWY3DPEHPK3PXP"
		hosts  = "crm.example.com" + crm + "\nwiki.example.org" + wiki
	)
	for name, want := range map[string]string{
		"bitwarden": titled + "|northwind", "1password": titled, "keepassxc": titled, "protonpass": titled, "dashlane": titled,
		"keepass1": "büro-wiki" + wiki + "\nsales-crm" + crm, "chrome": hosts, "firefox": hosts,
	} {
		v, text := newVault(t), string(must(os.ReadFile("testdata/"+name+".csv")))
		report := importText(t, v, text, false)
		if got := contents(v); got != want || len(report.Skipped) != 1 || len(report.Notes) != 0 {
			t.Errorf("%s: got\n%s\n%+v", name, got, report)
		}
		if slices.ContainsFunc(must(v.List()), func(e vault.Entry) bool { return e.Approval != vault.Pending || len(e.Fields) > 1 }) {
			t.Errorf("%s: an entry is approved, or has a checkbox as a field", name)
		}
		if again := importText(t, v, text, true); len(again.Skipped) != 3 || contents(v) != want {
			t.Errorf("%s: a second import gave %+v", name, again)
		}
	}
}

func TestOnlyKeePass1EscapesWithBackslashes(t *testing.T) {
	const keePass1 = `"Account","Login Name","Password","Web Site","Comments"` + "\n"
	for text, want := range map[string]string{
		keePass1 + `"a","me","Left\\right","a.example",""`: `Left\right`,
		keePass1 + `"a","me","\"a\\\",\\","a.example",""`:  `"a\",\`,
		header + `a,a.example,me,"Left\\right{1}\"`:        `Left\\right{1}\`,
	} {
		if export, err := Read(strings.NewReader(text)); err != nil || len(export.logins) != 1 || export.logins[0].Password.Reveal() != want {
			t.Errorf("%s was misread: %v", text, err)
		}
	}
}

func TestRecycleBinsInAnyLanguage(t *testing.T) {
	for group, kept := range map[string]int{
		"Passwörter/Papierkorb": 0, "Racine/Corbeille/Travail": 0, "Корень/КОРЗИНА": 0, "ルート/ゴミ箱": 0, "Root/Papierkorb-Shop": 1, "": 1,
	} {
		if export := must(Read(strings.NewReader("Group,URL,Password\n" + group + ",a.example,hunter2"))); len(export.logins) != kept {
			t.Errorf("%s: %d logins were taken", group, len(export.logins))
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const row = "CRM,https://crm.example.com,jörg,0042\n"
	swap := func(from, to string) string { return strings.ReplaceAll(header+row, from, to) }
	for name, text := range map[string]string{
		"CRLF and BOM":    "\ufeff" + swap("\n", "\r\n"),
		"CR":              swap("\n", "\r"),
		"UTF-16 and tabs": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t"))),
		"semicolons":      "sep=;\n" + swap(",", ";"),
		"spaces":          swap(",", ", "),
		"title and gaps":  "My \"passwords\",,,\n\n" + header + ",,,\n\n" + row + " \n",
		"headings":        "Password ,Extra,User Name,WEBSITE,Title\n0042,x,jörg,crm.example.com,CRM",
		"empty columns":   swap("\n", ",,\n"),
		"short row":       "name,url,username,password,note\n" + row,
	} {
		v := newVault(t)
		if report := importText(t, v, text, false); contents(v) != "crm|https://crm.example.com|jörg|0042" || len(report.Skipped) > 0 {
			t.Errorf("%s: got %q, %+v", name, contents(v), report)
		}
	}
}

func TestEachSkippedRowIsReportedByLine(t *testing.T) {
	rows := []struct{ text, reason string }{
		{"a,https://a.example,me,", "no password"},
		{"a,,me,hunter2", "no http"},
		{"a,ssh://a.example,me,hunter2", "no http"},
		{"a,https://me:hunter2@a.example,me,hunter2", "username or password"},
		{"a,https://a.example,me,hunter2,x", "more cells"},
		{"a,https://a.example,hunter2", "too few"},
		{"a,https://a.example,me,1.23457E+15", "spreadsheet"},
		{"a,https://a.example,me,#NAME?", "spreadsheet"},
		{"a,https://a.example,me,{REF:P@I:AB}", "KeePass"},
		{"a,https://a.example,{s:WorkMail},hunter2", "KeePass"},
		{"name,url,username,password", "header"},
	}
	text := "Title\n" + header + "\"two\nlines\",https://b.example,me,hunter2\nquote,https://c.example,me,hun\"ter\n\n"
	for _, row := range rows {
		text += row.text + "\n"
	}
	v := newVault(t)
	report := importText(t, v, text, false)
	if len(report.Skipped) != len(rows) || must(v.Get("quote")).Password.Reveal() != `hun"ter` || strings.Contains(fmt.Sprint(report), "hunter2") {
		t.Fatalf("got %+v", report)
	}
	for i, row := range rows {
		if got := report.Skipped[i]; got.Line != i+7 || !strings.Contains(got.Text, row.reason) {
			t.Errorf("%s: got %+v", row.text, got)
		}
	}
}

func TestAmbiguousFilesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                        "no header",
		"a,https://a.example,me,hunter2\n":        "no header",
		"url,password,Password\n":                 "two password columns",
		header + "a,a.example,me,hunter2\xe4\n":   "line 2 is not UTF-8",
		header + "a,a.example,me,\"hunter2\nb\n":  "line 2 does not end",
		header + strings.Repeat("a\n", maxRows+1): "200,000 rows",
	} {
		_, err := Read(strings.NewReader(text))
		if err == nil || !strings.Contains(fault.From(err).Message, cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v", text, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	for cell, want := range map[string]string{
		"a.example,b.example":                         "https://a.example https://b.example",
		"iosapp://a.b, https://a.example/x,y":         "https://a.example/x,y",
		"https://a.example/?to=x,y,http://b.example/": "https://a.example/?to=x,y http://b.example/",
		"a.example/?next=https://b.example":           "https://a.example/?next=https://b.example",
		"10.0.0.1:8443":                               "https://10.0.0.1:8443",
		"me@a.example":                                "",
		`^https://.*\.example$`:                       "",
		"bank":                                        "",
	} {
		if got := strings.Join(webAddresses(cell), " "); got != want {
			t.Errorf("%s: got %q", cell, got)
		}
	}
}

func TestNamesAreDistinctAndGiveNothingAway(t *testing.T) {
	report := importText(t, newVault(t), header+
		"CRM,a.example,u1,p1\nCRM,a.example,u2,p2\ncrm 2,a.example,u3,p3\n"+
		"Mail (Mina.K),www.b.example,mina.k@example.com,p4\nPIN hunter2,c.example,u5,hunter2\n--,d.example,u6,p6\n", false)
	if got := strings.Join(report.Added, " "); got != "crm crm-2 crm-2-2 b.example c.example d.example" {
		t.Errorf("got %s", got)
	}
}

func TestAnotherPasswordIsTakenOnlyOnRequest(t *testing.T) {
	v := newVault(t)
	importText(t, v, "name,url,username,password,totp\ncrm,a.example,me,old,JBSWY3DPEHPK3PXP\n", false)
	if err := v.Update(func(tx *vault.Tx) error { return tx.SetApproval("crm", vault.Approved) }); err != nil {
		t.Fatal(err)
	}
	const newer = header + "other,https://a.example/,me,new\n"
	if report := importText(t, v, newer, false); report.Skipped[0].Entry != "crm" || must(v.Get("crm")).Password.Reveal() != "old" {
		t.Errorf("got %+v", report)
	}
	report := importText(t, v, newer, true)
	if len(report.Replaced) != 1 || contents(v) != "crm|https://a.example|me|new|JBSWY3DPEHPK3PXP" || must(v.Get("crm")).Approval != vault.Pending {
		t.Errorf("got %+v and %s", report, contents(v))
	}
}

func TestAnyPasswordSurvives(t *testing.T) {
	letters := rapid.SampledFrom([]rune("a0 ,;|\t\n\"'\\=éą漢"))
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringOf(letters).Draw(t, "start") + "x" + rapid.StringOf(letters).Draw(t, "end")
		title := rapid.String().Filter(func(s string) bool { return !strings.ContainsRune(s, 0) }).Draw(t, "title")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator")
		if err := w.WriteAll([][]string{{"name", "url", "password", "note"}, {title, "https://a.example", password, password}}); err != nil {
			t.Fatal(err)
		}
		export, err := Read(strings.NewReader(text.String()))
		if err != nil || len(export.logins) != 1 || export.logins[0].Password.Reveal() != password {
			t.Fatalf("%q was misread: %v", text.String(), err)
		}
		if err := vault.ValidateName(export.logins[0].name()); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkImportTenThousand(b *testing.B) {
	var text strings.Builder
	text.WriteString(header)
	for i := range 10_000 {
		fmt.Fprintf(&text, "Site,https://site%d.example.com/login,user%d@example.com,password-%d\n", i, i, i)
	}
	for b.Loop() {
		if report := importText(b, newVault(b), text.String(), false); len(report.Added) != 10_000 {
			b.Fatal(len(report.Added))
		}
	}
}
