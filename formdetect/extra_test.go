package formdetect

import "testing"

func TestNamedBy(t *testing.T) {
	for _, c := range []struct {
		markup string
		names  []string
		want   string
	}{
		{`<label>Company <input name=t></label>`, []string{"region", "company"}, "company"},
		{`<input name=companyId>`, []string{"company", "Company ID"}, "Company ID"},
		{`<label for=x>Your branch number</label><input id=x>`, []string{"number", "branch number"}, "branch number"},
		{`<table><tr><td>Région:<td><input></table>`, []string{"region"}, "region"},
		{`<x-box label=Realm><input></x-box>`, []string{"realm"}, "realm"},
		{`<input placeholder=会社コード>`, []string{"会社"}, "会社"},
		{`<input placeholder=Organisation>`, []string{"tenant", "pin"}, "tenant"},
		{`<input placeholder=Organisation>`, []string{"tenant", "company"}, ""},
		{`<input placeholder=Shipping>`, []string{"pin", "", "*"}, ""},
		{`<input placeholder=Database>`, []string{"company"}, ""},
	} {
		got, ok := Field{Node: parse(t, c.markup, true).Inputs()[0]}.NamedBy(c.names)
		if got != c.want || ok != (c.want != "") {
			t.Errorf("%s with %q: got %q, %v; want %q", c.markup, c.names, got, ok, c.want)
		}
	}
}
