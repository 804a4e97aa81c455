package scrub

import (
	"strings"
	"testing"

	"keyusher/secret"
)

func named(username string) *Scrubber {
	s := withPassword(testPassword)
	s.Add(Username, secret.New(username))
	return s
}

func TestPlainUsernameIsLabelledWhereItNamesTheAccount(t *testing.T) {
	for _, name := range []string{"maria", "admin"} {
		for _, markup := range []string{
			"<p>Signed in as <b>NAME</b>", "<p>Signed in as NAME since noon", "<p>Welcome, Name.", "<p>Username: Name", "<button>NAME ▾</button>",
			"<title>NAME - Dashboard</title>", "<p><b>NAME</b> opened this issue", "<p>Ask @NAME about it", "<p>Changed by NAME", "<p>Log out (NAME)",
			"<table><tr><th>Owner<th>Size<tr><td>NAME<td>4</table>", "<label>Login <input value=NAME></label>", `<pre>{"login": "NAME"}</pre>`,
			"<a href=/users/NAME/edit>Edit</a>", "<a href='/issues?author=NAME&page=2'>Mine</a>", "<img alt=NAME>",
			"<a href='/in?next=%2Fusers%2FNAME'>Go</a>", "<p>" + toBase64("the "+name+" of this site"),
		} {
			markup = strings.NewReplacer("NAME", name, "Name", strings.ToUpper(name[:1])+name[1:]).Replace(markup)
			if out := allFormats(t, viewOf(t, named(name), markup)); strings.Contains(strings.ToLower(out), name) || !strings.Contains(out, Username.Tag()) {
				t.Errorf("%s shows in %s", name, markup)
			}
		}
	}
	wantSame(t, named("maria").URL("https://app.example/maria/notes").String(), "https://app.example/"+Username.Tag()+"/notes")
}

func TestPlainUsernameStaysInOtherText(t *testing.T) {
	for name, pages := range map[string][]string{
		"maria": {
			"<table><tr><td>Ana Maria Lopez<td>maria.k@other.test<td>Santa Maria depot<td>Maria<td>María<td>maria@other.test</table>",
			"<p>Hello Maria Lopez, ana-maria and <mark>Maria</mark> sang the ave maria", `<input value="Santa Maria">`,
			"<a href='/find?q=santa+maria&near=Santa%20Maria'>Maria's shop</a><a href=/maria-lopez>Maria</a>",
		},
		"admin": {
			"<a href=/admin/users>Admin</a><h1>Admin area</h1><p>Ask an admin, or write to admin@other.test<p>admin rights are needed",
			"<table><tr><th>Name<th>Role<tr><td>Noor<td>admin</table><p>Role: admin",
		},
	} {
		for _, markup := range pages {
			wantSame(t, allFormats(t, viewOf(t, named(name), markup))+".", allFormats(t, viewOf(t, newScrubber(), markup))+".")
		}
	}
}

func TestUsernameTakesNoMoreOfALink(t *testing.T) {
	for raw, want := range map[string]string{
		"/noor.4be1c7/notes/issues":                          "/NAME/notes/issues",
		"/in?next=%2Fnoor.4be1c7%2Fnotes":                    "/in?next=%2FNAME%2Fnotes",
		"/wiki/pages/" + toBase64(testUsername) + "/history": "/wiki/pages/NAME/history",
	} {
		wantSame(t, named(testUsername).URL(raw).String(), strings.ReplaceAll(want, "NAME", Username.Tag()))
	}
}

func TestGrantShowsTheUsername(t *testing.T) {
	before, after := named(testUsername), withPassword(testPassword)
	before.ShowUsername()
	after.ShowUsername()
	after.Add(Username, secret.New(testUsername))
	for _, s := range []*Scrubber{before, after} {
		wantSame(t, s.Text(testUsername+" "+testPassword).String(), testUsername+" "+Password.Tag())
		fixture, err := s.Fixture(pageAt(t, site, "<p>"+testUsername))
		if err != nil || leak(testUsername, fixture.String()) != "" || !s.MentionsUsername(testUsername) {
			t.Errorf("the grant reaches past the agent's text: %s, %v", fixture, err)
		}
	}
}

func TestShortExtraFieldStays(t *testing.T) {
	s := newScrubber()
	for _, value := range []string{"2", "EU", "4821"} {
		s.Add(Field, secret.New(value))
	}
	wantSame(t, s.Text("Page 2 in the EU, PIN 4821").String(), "Page 2 in the EU, PIN "+Field.Tag())
}

func TestFieldsThatMayAskForASecret(t *testing.T) {
	for description, want := range map[string]bool{
		"": true, "input password p": true, "input text smsCode": true, "input text a Mother's maiden name": true, "input text Kennwort": true,
		"input search q Search": false, "textarea note": false, "input number Quantity": false,
	} {
		if MayAskForSecret(description) != want {
			t.Errorf("MayAskForSecret(%q) = %v", description, !want)
		}
	}
}

func TestTypedWordsStayAndTypedSecretsDoNot(t *testing.T) {
	for _, c := range []struct {
		typed                 string
		inSecretField, hidden bool
	}{
		{"orders", false, false}, {"7", false, false}, {"late orders 12", false, false}, {"7", true, false},
		{"sunflower", true, true}, {"482", true, true}, {"482913", false, true}, {"482 913", false, true}, {"Xy7!pq2z", false, true},
	} {
		s := newScrubber()
		s.AddTyped(secret.New(c.typed), c.inSecretField)
		if got := s.Text(c.typed).String(); (got == Typed.Tag()) != c.hidden {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
