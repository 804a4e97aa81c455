package passwords

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyusher/dom"
)

func fieldsOf(t *testing.T, markup string) []*dom.Node {
	t.Helper()
	page, err := dom.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(page.Inputs(), func(n *dom.Node) bool { return n.Tag != "input" })
}

func TestAPasswordFitsItsFields(t *testing.T) {
	// Each password matches every expression, but for those that start with "not ".
	for markup, wanted := range map[string][]string{
		`<input>`:                                   {`^.{20}$`, `[a-z]`, `[A-Z]`, `\d`, `[!#*@]`},
		`<input minlength=12 maxlength=16>`:         {`^.{16}$`},
		`<input minlength=" 32 " maxlength=none>`:   {`^.{32}$`},
		`<input maxlength=30><input maxlength=10>`:  {`^.{10}$`, `[a-z]`, `[A-Z]`, `\d`},
		`<input inputmode=numeric maxlength=6>`:     {`^\d{6}$`},
		`<input pattern="[0-9]{4}">`:                {`^\d{4}$`},
		`<input pattern="[A-Za-z0-9]{8,12}">`:       {`^[A-Za-z0-9]{12}$`},
		`<input pattern=".{24,}">`:                  {`^.{24}$`},
		`<input pattern="(">`:                       {`^.{20}$`},
		`<input pattern="^(?=.*[$%(])(?!.*#).+$">`:  {`[$%]`, `not #`},
		`<input passwordrules="nonsense; x: y;;">`:  {`^.{20}$`},
		`<input passwordrules="allowed: unicode">`:  {`^[A-Za-z0-9!#*@]{20}$`},
		`<input passwordrules="required: special">`: {`^\W{20}$`},

		`<form><input type=password><p>Use 8–16 characters.</p></form>`:                               {`^.{16}$`},
		`<p>Must be between 6 and 12 characters</p><div><input type=password></div>`:                  {`^.{12}$`},
		`<input placeholder="Maximum length is 14 characters">`:                                       {`^.{14}$`},
		`<ul><li>At least 24 characters<li>Not more than 64 characters</ul><input>`:                   {`^.{24}$`},
		`<label>Passwort (8 bis 15 Zeichen) <input></label>`:                                          {`^.{15}$`},
		`<input title="10 characters or fewer">`:                                                      {`^.{10}$`},
		`<p>At least 8 characters, and no more than 2 characters in a row.</p><input>`:                {`^.{20}$`},
		`<p>Must be longer than 10 characters.</p><input>`:                                            {`^.{20}$`},
		`<p>Up to 12 characters.</p><input minlength=14>`:                                             {`^.{14}$`},
		`<form><p>Name, 3-10 characters <textarea></textarea></p><p><input type=password></p></form>`: {`^.{20}$`},

		`<input passwordrules="Required: Upper; required: digit; minlength: 25">`:               {`^[A-Z0-9]{25}$`, `[A-Z]`, `\d`},
		`<input passwordrules="required: [;,]]; allowed: lower; maxlength: 9" maxlength=12>`:    {`^[a-z;,\]]{9}$`, `[;,\]]`},
		`<input passwordrules="required: upper, [-]; required: [~]; allowed: lower, digit">`:    {`[A-Z-]`, `~`, `^[A-Za-z0-9~-]+$`},
		`<input passwordrules="allowed: digit; max-consecutive: 1; minlength: 8; maxlength:8">`: {`^\d{8}$`, `not 00|11|22|33|44|55|66|77|88|99`},
	} {
		for range 5 {
			password, err := Generate(fieldsOf(t, markup)...)
			for _, want := range wanted {
				expression, negated := strings.CutPrefix(want, "not ")
				if err != nil || regexp.MustCompile(expression).MatchString(password.Reveal()) == negated {
					t.Fatalf("%s got %q, %v; want %s", markup, password.Reveal(), err, want)
				}
			}
		}
	}
}

func TestRulesThatNothingFitsAreAnError(t *testing.T) {
	for _, markup := range []string{
		`<input minlength=12 maxlength=8>`, `<input minlength=99999999>`, `<input pattern="open sesame">`,
		`<input maxlength=1 passwordrules="required: upper; required: digit">`,
	} {
		if password, err := Generate(fieldsOf(t, markup)...); err == nil {
			t.Errorf("%s got %q", markup, password.Reveal())
		}
	}
}

func TestPasswordsDiffer(t *testing.T) {
	var made []string
	for range 200 {
		password, _ := Generate()
		made = append(made, password.Reveal()[:8])
	}
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(made)))); distinct != len(made) {
		t.Errorf("%d of %d passwords start differently", distinct, len(made))
	}
}
