package ownercli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

// ListKept is `vault kept`.
type ListKept struct{}

// Run lists the kept secrets, without their values.
func (ListKept) Run(out *cli.Output) error {
	v, err := unlock()
	if err != nil {
		return err
	}
	all, err := v.Kept()
	if err != nil {
		return err
	}
	list, text := []api.KeptInfo{}, ""
	for _, k := range all {
		list = append(list, api.KeptInfo{Name: k.Name, Kind: string(k.Kind), Origin: k.Origin, Login: k.Entry, Time: k.Time})
		text += cli.OneLine(strings.Join([]string{k.Name, string(k.Kind), k.Origin, k.Entry, k.Time.Local().Format(time.DateTime)}, "  ")) + "\n"
	}
	out.Print(struct {
		Kept []api.KeptInfo `json:"kept"`
	}{list}, cmp.Or(text, "nothing is kept"))
	return nil
}

// Reveal is `vault reveal`.
type Reveal struct {
	Name string `arg:"" help:"The name under which an agent kept or generated it."`
}

// Run prints a kept secret, once the audit trail says so. A file comes byte for byte.
func (c Reveal) Run(out *cli.Output) error {
	v, err := unlock()
	if err != nil {
		return err
	}
	kept, err := v.FindKept(c.Name)
	if errors.Is(err, secret.ErrNotKept) {
		return fault.New("not_kept", "no secret is kept under that name, and a login's present secrets are never printed", "`keyusher vault kept` lists the names")
	}
	if err == nil {
		err = v.noteReveal(kept)
	}
	if err != nil {
		return err
	}
	var shown struct {
		Value string `json:"value,omitempty"`
		File  []byte `json:"file,omitempty"`
	}
	switch value := kept.Value.Reveal(); {
	case kept.Kind != secret.KeptFile:
		shown.Value = value
	case out.JSON:
		shown.File = []byte(value)
	default:
		_, _ = io.WriteString(out, value) // Finish reports a failure
	}
	out.Print(shown, shown.Value)
	return nil
}

// noteReveal writes to the trail itself only when no worker has it open.
func (v unlocked) noteReveal(kept vault.Kept) error {
	_, err := v.callWorker(api.Request{Op: api.Reveal, Name: kept.Name})
	if err == nil || v.installed || fault.From(err).Code != "no_worker" {
		return err
	}
	trail, err := audit.Open(v.home.AuditLog())
	if err != nil {
		return err
	}
	return errors.Join(trail.Write(audit.Revealing(kept.Entry, kept.Name)), trail.Close())
}

// Discard is `vault discard`.
type Discard struct {
	Name string `arg:"" help:"The kept secret."`
}

// Run deletes a kept secret. The site still honours it.
func (c Discard) Run(out *cli.Output) error {
	v, err := unlock()
	if err == nil {
		err = v.Update(func(tx *vault.Tx) error { return tx.Discard(c.Name) })
	}
	if err == nil {
		out.Print(nil, "discarded "+c.Name)
	}
	return err
}

// Rotate is `vault rotate`.
type Rotate struct {
	Name string `arg:"" help:"The entry."`
}

// Run has the worker change the entry's password, and waits for the proof.
func (c Rotate) Run(out *cli.Output) error {
	v, err := unlock()
	if err != nil {
		return err
	}
	old, err := v.Get(c.Name)
	if err != nil {
		return err
	}
	out.Say("changing the password of %s; if the site wants a person, answer in `keyusher owner console`", c.Name)
	reply, err := v.callWorker(api.Request{Op: api.Rotate, Name: c.Name})
	text := ""
	if err == nil {
		v.forget(out, old)
		text = fmt.Sprintf("rotated %s: a fresh login has proved the new password; `keyusher vault kept` lists the old one", c.Name)
	}
	return out.Report(struct {
		Rotations []api.Rotation `json:"rotations,omitempty"`
	}{reply.Rotations}, text, err)
}
