package scrub

import (
	"errors"
	"strings"
	"testing"
)

func TestCSV(t *testing.T) {
	for name, c := range map[string]struct {
		markup string
		show   Options
		want   string
	}{
		"values and not their names": {`<h1>Stock</h1><table><caption>May</caption><tr><th>Item<th>Count<th>Sold
<tr><td><a href=/1>Oak, "red"</a><td><input aria-label=Count value=4><td><input type=checkbox checked></table>`, Options{},
			"Item,Count,Sold\n\"Oak, \"\"red\"\"\",4,true"},
		"spans": {`<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>1<td>2<td>3<tr><td>4</table>`, Options{}, "A,,B\n1,2,3\n,4,"},
		"formulas": {`<table><tr><td>=1+1<td> @SUM(A1)<td>-2+3<td>+cmd|x<td>＝1<td>a;=1<td>-12.50<td>a-b</table>`, Options{},
			"'=1+1,'@SUM(A1),'-2+3,'+cmd|x,'＝1,a;'=1,-12.50,a-b"},
		"a secret":   {`<table><tr><td>Cookie<td>` + testCookie + `</table>`, Options{}, "Cookie,<secret>session</secret>"},
		"two tables": {`<table><tr><td>a<td>b</table><table id=t><tr><td>c<td>d</table>`, Options{}, "a,b\n\nc,d"},
		"one of two": {`<table><tr><td>a<td>b</table><table id=t><tr><td>c<td>d</table>`, Options{Within: "#t"}, "c,d"},
		"found rows": {orders(3), Options{Find: "Customer 1"}, "No.,Name,Total,Order\n1,Customer 1,3.50,Open"},
	} {
		c.show.Format = FormatCSV
		if got, err := viewOf(t, loggedIn(), c.markup).Render(c.show, nil); err != nil || got.String() != c.want {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", name, err, got, c.want)
		}
	}
	if long, _ := viewOf(t, loggedIn(), orders(2000)).Render(Options{Format: FormatCSV}, nil); strings.Count(long.String(), "\n") != 2000 {
		t.Error("a long table is cut")
	}
	if _, err := viewOf(t, loggedIn(), "<p>None").Render(Options{Format: FormatCSV}, nil); !errors.Is(err, errNoTable) {
		t.Errorf("a page with no table: %v", err)
	}
}
