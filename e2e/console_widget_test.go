//go:build services

package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"keyusher/testpages/apps"
)

// altchaShop guards its form with ALTCHA, whose widget finds the number that a hash was made of.
func altchaShop(t *testing.T) *shop {
	widget, err := os.ReadFile("../node_modules/altcha/dist/main/altcha.min.js")
	if err != nil {
		t.Fatalf("%v; `npm ci` installs it", err)
	}
	const number = 137
	s, salt := newShop(t), rand.Text()
	s.HandleFunc("GET /altcha.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(widget)
	})
	s.HandleFunc("GET /challenge", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * time.Second) // the widget says that it is at work, and the form must wait for it
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"algorithm": "SHA-256", "salt": %q, "challenge": "%x", "signature": "unsigned"}`, salt, sha256.Sum256(fmt.Append(nil, salt, number)))
	})
	s.ServeLogin(`<script type=module src=/altcha.js></script>
		<style>altcha-widget { position: absolute; left: 460px; top: 372px; width: 360px }
		:where(altcha-widget) :where(input, svg, p, button) { position: static; width: auto; height: auto }</style>
		<altcha-widget challenge=/challenge workers=1></altcha-widget>`, "", func(w http.ResponseWriter, r *http.Request) {
		var proof struct {
			Salt   string
			Number int
		}
		payload, _ := base64.StdEncoding.DecodeString(r.FormValue("altcha"))
		if json.Unmarshal(payload, &proof) != nil || proof.Salt != salt || proof.Number != number {
			apps.Show(w, captchaFailed)
			return
		}
		s.Admit(w, r)
	})
	return s
}

func TestTakeOverOfARealWidget(t *testing.T) {
	t.Parallel()
	site := altchaShop(t)
	w := site.attend(t, "/")
	if reply := w.expect("needs_human", "login", "shop"); reply.Obstacle != "captcha" {
		t.Fatalf("%+v", reply)
	}
	site.gotPasswords(t, 0)
	owner := openConsole(w)
	owner.takeOver("#waiting", site.URL)
	owner.inspect("widget")
	owner.click(spot{540, 398})
	owner.sees("#notice", "Logged in to shop")
	owner.sees("#trail", "logged in")
	if trail := evaluate[string](owner, `document.querySelector("#trail").innerText`); strings.Count(trail, "password ·") != 1 {
		t.Errorf("the form was not filled once, when the widget had its proof:\n%s", trail)
	}
	w.loggedIn()
	site.gotPasswords(t, 1)
}
