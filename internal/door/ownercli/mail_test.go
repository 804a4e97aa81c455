package ownercli

import "testing"

func TestAMailboxIsNamedAndCleared(t *testing.T) {
	o := newOwner(t)
	o.expect(addCRM+" --mail-from mailer.example", valuesDoc, "no mailbox")
	o.expect(addCRM+" --mailbox work --mail-to mina", valuesDoc, "not one plain address")
	o.expect(addCRM+" --mailbox work --mail-from mailer.example", `{"username": "mina"}`, "username; mailbox work; mail from mailer.example")
	o.expect("edit crm --mail-from codes@sso.example --mail-to mina@example.test", "", "mail address; mailbox work; mail from codes@sso.example, mailer.example")
	if got := must(o.vault().Get("crm")).Mail.To; got != "mina@example.test" {
		t.Errorf("the vault holds %q", got)
	}
	o.expect("edit crm --clear mailbox", "", "(approved): username\n")
}
