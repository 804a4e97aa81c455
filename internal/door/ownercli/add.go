package ownercli

import (
	"cmp"
	"reflect"
	"slices"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/vault"
	"keyusher/internal/totp"
	"keyusher/secret"
)

// Add is `vault add`.
type Add struct {
	Name string `arg:"" help:"The name that agents log in by."`
	URL  string `name:"url" required:"" help:"The login page. Its origin is approved for the secrets."`
	Settings
}

// Run checks the flags, then asks for the passphrase, then for the values, so
// that nobody types a secret in vain.
func (c Add) Run(out *cli.Output) error {
	home, err := api.FindHome()
	if err != nil {
		return err
	}
	entry := vault.Entry{Name: c.Name, URL: c.URL, Approval: vault.Approved}
	if err := cmp.Or(c.apply(&entry, string(home)), entry.Validate()); err != nil {
		return err
	}
	if c.FromJSON != "" {
		if entry.Values, err = ReadValues(c.FromJSON, entry.Values); err != nil {
			return err
		}
	}
	v, err := unlockOrCreate()
	if err != nil {
		return err
	}
	if _, err := v.Get(c.Name); err == nil {
		return vault.NameTaken(c.Name)
	}
	if err := v.shareFolders(entry); err != nil {
		return err
	}
	if c.FromJSON == "" && entry.Ref == nil {
		if entry.Values, err = ReadValues("", entry.Values); err != nil {
			return err
		}
	}
	if err := v.Update(func(tx *vault.Tx) error { return tx.Add(entry) }); err != nil {
		return err
	}
	printEntry(out, "added", entry)
	return nil
}

// Edit is `vault edit`.
type Edit struct {
	Name   string `arg:"" help:"The entry."`
	URL    string `name:"url" help:"A new login page."`
	Rename string `placeholder:"NAME" help:"A new name."`
	Settings
	Revoke secret.Grants `placeholder:"GRANT" help:"Take a grant back. Repeatable."`
	Clear  []string      `placeholder:"PART" enum:"origins,reach,totp,fields,passkey,mailbox,uploads,downloads" help:"Remove these parts first: ${enum}."`
}

// Run changes what the flags name. With no flags it prompts for new values.
func (c Edit) Run(out *cli.Output) error {
	v, err := unlock()
	if err != nil {
		return err
	}
	old, err := v.Get(c.Name)
	if err != nil {
		return err
	}
	var change valueChange
	if c.FromJSON != "" || c.hasNoFlags() {
		if change, err = readChange(c.FromJSON, true); err != nil {
			return err
		}
	}
	var edited vault.Entry
	err = v.Update(func(tx *vault.Tx) error {
		// Read again: the entry may have changed while the owner typed.
		if old, err = tx.Get(c.Name); err != nil {
			return err
		}
		if edited, err = c.edit(old, change, string(v.home)); err != nil {
			return err
		}
		if c.Uploads+c.Downloads != "" {
			if err := v.shareFolders(edited); err != nil {
				return err
			}
		}
		if err := tx.Remove(c.Name); err != nil {
			return err
		}
		return tx.Add(edited)
	})
	if err != nil {
		return err
	}
	v.forget(out, old)
	if err := v.releaseShared(edited); err != nil {
		out.Say("note: %s; fix: %s", fault.From(err).Message, fault.From(err).Fix)
	}
	if !slices.Equal(old.Grants, edited.Grants) || old.UploadDir != edited.UploadDir || old.DownloadDir != edited.DownloadDir {
		out.Say("note: an open session keeps the grants that it began with; this change starts with the next login")
	}
	printEntry(out, "edited", edited)
	return nil
}

func (c Edit) hasNoFlags() bool { return reflect.DeepEqual(c, Edit{Name: c.Name}) }

func (c Edit) edit(e vault.Entry, change valueChange, home string) (_ vault.Entry, err error) {
	e.Name, e.URL = cmp.Or(c.Rename, e.Name), cmp.Or(c.URL, e.URL)
	for _, part := range c.Clear {
		switch part {
		case "origins":
			e.Origins = nil
		case "reach":
			e.Reach = nil
		case "totp":
			e.TOTP = totp.Key{}
		case "fields":
			e.Fields = nil
		case "passkey":
			e.Passkey = nil
		case "mailbox":
			e.Mail = mailbox.Route{}
		case "uploads":
			e.UploadDir = ""
		case "downloads":
			e.DownloadDir = ""
		}
	}
	if c.Secret != "" {
		e.Values = backend.Values{Passkey: e.Passkey}
	}
	if change != nil {
		if e.Values, err = change(e.Values); err != nil {
			return e, err
		}
	}
	if e.Ref != nil && e.HasTyped() {
		if e.Password.Empty() {
			return e, fault.New("bad_entry", "this entry's values come from "+e.Ref.String(),
				"change them there, or give a password too and the vault keeps all of them itself")
		}
		e.Ref = nil
	}
	err = c.apply(&e, home)
	e.Grants = e.Grants.With(nil, c.Revoke)
	return e, err
}
