package testpages

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"strings"
)

func demoLogin(w http.ResponseWriter, message string) {
	demoPage(w, "Sign in", `<main class="narrow"><h1>Sign in to Demo Shop</h1>`+message+`<form method="post" action="/login">
<label>Email <input name="email" type="email" autocomplete="username" required></label>
<label>Password <input name="password" type="password" autocomplete="current-password" required></label>
<button>Sign in</button></form></main>`)
}

func (d *Demo) overview(*http.Request) string {
	return `<p>Signed in as <b>` + html.EscapeString(d.Username) + `</b></p>
<p>Two orders are waiting to be packed. <a href="/orders?q=packing">Show them</a></p>`
}

func demoOrderTable(r *http.Request) string {
	query := r.FormValue("q")
	var rows strings.Builder
	for _, cells := range [][]string{
		{"1041", "Oak shelf", "2", "178.00", "Delivered"},
		{"1042", "Desk lamp", "1", "46.50", "Shipped"},
		{"1043", "Wool blanket", "3", "207.00", "Packing"},
		{"1044", "Cast-iron pan", "1", "39.90", "Packing"},
		{"1045", "Linen apron", "4", "92.00", "Refunded"},
	} {
		if strings.Contains(strings.ToLower(strings.Join(cells, " ")), strings.ToLower(query)) {
			rows.WriteString("<tr><td>" + strings.Join(cells, "<td>"))
		}
	}
	return fmt.Sprintf(`<form class="row"><input type="search" name="q" aria-label="Search orders" value="%s"><button>Search</button></form>
<table><thead><tr><th>Order<th>Item<th>Count<th>Total<th>Status<tbody>%s</table>`, html.EscapeString(query), rows.String())
}

// settings is as careless with secrets as real settings pages are.
func (d *Demo) settings(*http.Request) string {
	basic := base64.StdEncoding.EncodeToString([]byte(d.Username + ":" + d.Password))
	return fmt.Sprintf(`<h2>Account</h2><p>Your password is <code>%[1]s</code></p>
<label>Mail server password <input value="%[1]s" readonly></label>
<h2>API</h2><p>API key: <code>%[2]s</code></p><p>Try it with</p>
<pre>curl -H "Authorization: Basic %[3]s" /orders</pre>
<p>Running build 4be1c07a92d35f68e0b7a1c49d2f83e56a0c7b19</p>`, html.EscapeString(d.Password), d.APIKey, basic)
}
