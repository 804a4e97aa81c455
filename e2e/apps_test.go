//go:build services

package e2e

import (
	"strings"
	"testing"

	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

func TestApps(t *testing.T) {
	for name, start := range map[string]func(rig.T) apps.App{"MinIO": apps.StartMinIO, "DokuWiki": apps.StartDokuWiki, "oauth2-proxy and Gitea": apps.StartSignOn} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, w := start(t), newWorker(t)
			wrong := site.Account
			wrong.Password = apps.NewPassword()
			w.add("right", site.URL, site.Account, site.Flags...)
			w.add("wrong", site.URL, wrong, site.Flags...)
			w.serve()

			if reply := w.ask("login", "right"); reply.Outcome != "logged_in" {
				t.Errorf("with the right password: %+v, %v", reply, reply.Error)
			} else if reply = w.ask("wait", "--text", site.Inside); !reply.OK {
				t.Errorf("the page behind the login does not show: %v", reply.Error)
			}
			w.ask("close")

			if reply := w.ask("login", "wrong"); reply.Outcome != "rejected" || reply.Said == "" {
				t.Errorf("with a wrong password: %+v, %v", reply, reply.Error)
			}
			// These applications keep a refused password in their HTML.
			w.ask("view", "--format", "html", "--all")
			if reply := w.ask("login", "wrong"); reply.Outcome != "refused" || !strings.Contains(reply.Evidence, "held") {
				t.Errorf("a second try is not held back: %+v, %v", reply, reply.Error)
			}
		})
	}
}
