package flows

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"keyusher/executor"
)

// challenged is a page behind HTTP authentication. A browser sends accepted
// credentials with every request, so those count as one attempt.
func challenged(challenge string, right func(*Visit) bool) Page {
	return func(v *Visit) {
		sent := v.Request.Header.Get("Authorization") != ""
		admit := sent && right(v) && v.Flow.Wrong != Password
		v.locked(func() {
			if sent && (!admit || !v.signedIn) {
				v.attempts++
			}
			v.signedIn = v.signedIn || admit
		})
		if admit {
			HTML(cmp.Or(v.Flow.Home, dashboard))(v)
			return
		}
		Status(http.StatusUnauthorized, "<h1>Unauthorized</h1>", "WWW-Authenticate", challenge)(v)
	}
}

// Basic is a page behind HTTP Basic authentication.
func Basic() Page {
	return challenged(`Basic realm="Ledger"`, func(v *Visit) bool {
		user, password, _ := v.Request.BasicAuth()
		return user == v.Username && password == v.Password
	})
}

// digest follows RFC 7616, with one nonce for the whole run.
func digest(algorithm string) Page {
	const nonce = "c2VydmVyLW5vbmNl"
	hash := func(parts ...string) string {
		text := []byte(strings.Join(parts, ":"))
		if algorithm == "MD5" {
			return fmt.Sprintf("%x", md5.Sum(text))
		}
		return fmt.Sprintf("%x", sha256.Sum256(text))
	}
	parameter := regexp.MustCompile(`(\w+)="?([^",]*)`)
	return challenged(`Digest realm="Ledger", qop="auth", nonce="`+nonce+`", algorithm=`+algorithm, func(v *Visit) bool {
		sent := map[string]string{}
		for _, match := range parameter.FindAllStringSubmatch(v.Request.Header.Get("Authorization"), -1) {
			sent[match[1]] = match[2]
		}
		return sent["response"] == hash(hash(v.Username, "Ledger", v.Password), nonce, sent["nc"], sent["cnonce"], "auth", hash(v.Request.Method, sent["uri"]))
	})
}

func httpAuth() []Flow {
	rejected := want(executor.Rejected)
	return []Flow{
		{Name: "Basic", Pages: Pages{"/": Basic()}},
		{Name: "Basic over https after a redirect", App: "https://" + shopHost, Pages: Pages{"/": Redirect("/admin/"), "/admin/": Basic()}},
		{Name: "Basic with a wrong password", Pages: Pages{"/": Basic()}, Wrong: Password, Want: rejected},
		{Name: "Digest with MD5", Pages: Pages{"/": digest("MD5")}},
		{Name: "Digest with SHA-256", Pages: Pages{"/": digest("SHA-256")}},
		{Name: "Digest with a wrong password", Pages: Pages{"/": digest("MD5")}, Wrong: Password, Want: rejected},
		{Name: "Basic asked by an unapproved site", Pages: Pages{"/": Redirect("{{third}}/private"), "/private": Basic()}, Want: want(executor.Refused), Unsent: true},
		{Name: "Digest asked by an unapproved site", Pages: Pages{"/": Redirect("{{third}}/private"), "/private": digest("MD5")}, Want: want(executor.Refused), Unsent: true},
		{Name: "Basic asked by a third party's frame", Steps: single(loginPage + `<iframe src="{{third}}/private"></iframe>`), Pages: Pages{"/private": Basic()}},
	}
}
