//go:build services

package fleet

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"keyusher/internal/api"
	"keyusher/internal/config"
	"keyusher/internal/door/fleet/natstest"
	"keyusher/internal/job"
	"keyusher/internal/store/ledger"
)

func TestTheDocumentedPermissions(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	for user, subjects := range map[string][]string{
		"dispatcher": {">", "_INBOX.>", jobsSubject, callsSubject, inboxPrefix + ">", inboxPrefix + "worker.>", partsPrefix + ">", workerPrefix + "*", keptPrefix + ">"},
		"worker":     {jobsSubject, callsSubject, inboxPrefix + "dispatcher.>", "_INBOX.>"},
	} {
		for _, subject := range subjects {
			l := connect(t, server, user)
			must(l.SubscribeSync(subject))
			if code(l.confirm()) != "bad_config" {
				t.Errorf("the %s may read %s", user, subject)
			}
		}
	}
	l := connect(t, server, "dispatcher")
	must(l.QueueSubscribeSync(jobsSubject, queueGroup))
	if code(l.confirm()) != "bad_config" {
		t.Error("a dispatcher may take jobs")
	}
	for _, subject := range []string{
		workerPrefix + "w", spillSubject, helloSubject, keptPrefix + "hold.a", inboxPrefix + "worker.a", "$JS.API.STREAM.PURGE." + keptStream,
	} {
		l := connect(t, server, "dispatcher")
		must(0, l.Publish(subject, nil))
		if code(l.confirm()) != "bad_config" {
			t.Errorf("a dispatcher may write to %s", subject)
		}
	}
}

func TestUnsafeOrWrongSettingsAreNamed(t *testing.T) {
	t.Parallel()
	const users = "authorization { users: [{user: worker, password: $WORKER_PASSWORD}] }\n"
	server, open, bare := natstest.Start(t), natstest.StartWith(t, ""), natstest.StartWith(t, users)
	plain := func(s *natstest.Server) config.NATS {
		return config.NATS{URL: s.Address, User: "worker", PasswordFile: s.As("worker").PasswordFile}
	}
	for want, change := range map[string]func(*config.NATS){
		"refused the credentials": func(n *config.NATS) { n.PasswordFile = server.As("dispatcher").PasswordFile },
		"nats.ca_file":            func(n *config.NATS) { n.CAFile = "" },
		"nats.user":               func(n *config.NATS) { n.User = "" },
		"holds credentials":       func(n *config.NATS) { n.URL = "worker:hunter2@" + server.Address },
		"not a NATS address":      func(n *config.NATS) { n.URL = "https://" + server.Address },
		"lets anyone in":          func(n *config.NATS) { *n = plain(open) },
		"turn JetStream on":       func(n *config.NATS) { *n = plain(bare) },
		"turn TLS on":             func(n *config.NATS) { *n = bare.As("worker") },
	} {
		settings := server.As("worker")
		change(&settings)
		if _, err := join(t, settings, ledger.InMemory()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if (config.NATS{URL: "localhost, nats://nats.example.com"}).Plain() {
		t.Error("another machine may be reached without TLS")
	}
}

func TestAPlainClientAtTheDoor(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	token := must(job.SignDispatcher(testKey(), job.ValidFor(time.Hour)))
	client := must(Dial(server.As("dispatcher"), token))
	defer client.Close()
	if reply := client.Call(t.Context(), api.Request{Op: api.Login, SignedJob: "ey"}); !failedWith(reply, "no_worker") {
		t.Errorf("with no worker: %+v", reply)
	}
	m := members(t, server, 1)[0]
	send := func(token, replyTo, body string) *nats.Msg {
		message := &nats.Msg{Subject: callsSubject, Reply: replyTo, Data: []byte(body), Header: nats.Header{"authorization": {token}}}
		if replyTo != "" {
			return must(message, client.link.PublishMsg(message))
		}
		return must(client.link.RequestMsg(message, time.Minute))
	}
	// Were these run, the first would revoke a job and the second damage the ledger.
	_, _, hold := m.store.place(`hold/"crm"/`)
	send("Bearer "+token, nats.NewInbox(), `{"op": "revoke", "job_id": "a"}`)
	send("", hold, "")

	for _, c := range []struct{ token, body, want string }{
		{" ", `{"op": "sessions"}`, "unauthorized"},
		{"Bearer guess", `{"op": "sessions"}`, "unauthorized"},
		{"Bearer kus_waaaaaaaa-saaaaaaaaa_A", `{"op": "view"}`, "worker_lost"},
		{"Bearer kus_w.>-saaaaaaaaa_A", `{"op": "view"}`, "unauthorized"},
		{"", `{"op": "holds"}`, "not_allowed"},
		{"", `{"op": "holds", "caller": {"role": "owner"}}`, "usage"},
		{"", `not JSON`, "usage"},
		{"", `eyJ.a.b`, "job_malformed"},
		{"", `{"op": "job", "job_id": "a"}`, "unknown_job"},
	} {
		var reply api.Reply
		must(0, json.Unmarshal(send(cmp.Or(c.token, "Bearer "+token), "", c.body).Data, &reply))
		if !failedWith(reply, c.want) {
			t.Errorf("%+v: got %+v", c, reply)
		}
	}
	if err := m.ledger.Check(ledger.Secret{Name: "crm"}); err != nil {
		t.Errorf("a reply went into the ledger: %v", err)
	}
}
