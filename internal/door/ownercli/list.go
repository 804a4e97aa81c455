package ownercli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"keyusher/fault"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/secret"
)

// summary is all that is ever shown of an entry.
type summary struct {
	Name     string         `json:"name"`
	URL      string         `json:"url"`
	Origins  origin.Set     `json:"origins,omitempty"`
	Reach    origin.Set     `json:"reach,omitempty"`
	Approval vault.Approval `json:"approval"`
	// Held is the reason for a hold.
	Held string `json:"held,omitempty"`
	// Has names the values that are set.
	Has       []string      `json:"has"`
	Secret    string        `json:"secret,omitempty"`
	Remember  string        `json:"remember,omitempty"`
	Uploads   string        `json:"uploads,omitempty"`
	Downloads string        `json:"downloads,omitempty"`
	Grants    secret.Grants `json:"grants,omitempty"`
	Mailbox   string        `json:"mailbox,omitempty"`
	MailFrom  []string      `json:"mail_from,omitempty"`
}

func summarize(e vault.Entry) summary {
	s := summary{
		Name: e.Name, URL: e.URL, Origins: e.Origins, Reach: e.Reach, Approval: e.Approval, Has: []string{},
		Remember: formatLifetime(e.Remember), Uploads: e.UploadDir, Downloads: e.DownloadDir, Grants: e.Grants,
		Mailbox: e.Mail.Box, MailFrom: e.Mail.From,
	}
	has := func(name string, present bool) {
		if present {
			s.Has = append(s.Has, name)
		}
	}
	has("username", !e.Username.Empty())
	has("password", !e.Password.Empty())
	has("next_password", !e.NextPassword.Empty())
	has("totp", !e.TOTP.Empty())
	has("mail address", e.Mail.To != "")
	has("passkey", e.Passkey != nil)
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		has("field:"+name, true)
	}
	if e.Ref != nil {
		s.Secret = e.Ref.String()
	}
	return s
}

func (s summary) details() string {
	var parts []string
	add := func(label, value string) {
		if value != "" {
			parts = append(parts, label+value)
		}
	}
	add("", strings.Join(s.Has, ", "))
	add("from ", s.Secret)
	for _, o := range s.Origins {
		add("origin ", o.String())
	}
	for _, o := range s.Reach {
		add("reach ", o.String())
	}
	add("mailbox ", s.Mailbox)
	add("mail from ", strings.Join(s.MailFrom, ", "))
	add("remember ", s.Remember)
	add("uploads ", s.Uploads)
	add("downloads ", s.Downloads)
	for _, grant := range s.Grants {
		add("grant ", string(grant))
	}
	add("held: ", s.Held)
	return cli.OneLine(cmp.Or(strings.Join(parts, "; "), "no values"))
}

func printEntry(out *cli.Output, done string, e vault.Entry) {
	s := summarize(e)
	out.Print(struct {
		Entry summary `json:"entry"`
	}{s}, fmt.Sprintf("%s %s for %s (%s): %s", done, s.Name, origin.Of(s.URL), s.Approval, s.details()))
}

// List is `vault list`.
type List struct {
	Match string `arg:"" optional:"" help:"Only entries whose name or URL holds this text."`
}

// Run prints the entries and their holds.
func (c List) Run(out *cli.Output) error {
	v, err := unlock()
	if err != nil {
		return err
	}
	entries, err := v.List()
	if err != nil {
		return err
	}
	held, err := v.holds()
	if err != nil {
		out.Say("note: holds are not shown: %s", fault.From(err).Message)
	}
	summaries := []summary{}
	for _, e := range entries {
		if strings.Contains(strings.ToLower(e.Name+" "+e.URL), strings.ToLower(c.Match)) {
			s := summarize(e)
			s.Held = held(e)
			summaries = append(summaries, s)
		}
	}
	out.Print(struct {
		Entries []summary `json:"entries"`
	}{summaries}, table(summaries))
	return nil
}

// maxURLWidth keeps one long address from widening every row.
const maxURLWidth = 60

func table(summaries []summary) string {
	if len(summaries) == 0 {
		return "no entries"
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "NAME\tSTATE\tURL\tDETAILS")
	for _, s := range summaries {
		state, address := string(s.Approval), s.URL
		if s.Held != "" {
			state = "held"
		}
		if len(address) > maxURLWidth { // the origin is what the owner approves
			address = origin.Of(address).String() + "/…"
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", s.Name, state, address, s.details())
	}
	_ = w.Flush() // a Builder takes everything
	return text.String()
}
