package worker

import (
	"cmp"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/store/ledger"
)

// Overview is what the console shows of a worker.
type Overview struct {
	Approvals []api.Approval `json:"approvals"`
	Sessions  []Watched      `json:"sessions"`
	Holds     []Held         `json:"holds"`
	Rests     []Rest         `json:"rests"`
	Kept      []api.KeptInfo `json:"kept,omitempty"`
	Rotations []api.Rotation `json:"rotations,omitempty"`
}

// Watched is an open session, with what its owner alone is told.
type Watched struct {
	api.SessionInfo
	Progress
}

// Progress is where a session's agent is, and why its login stands as it does.
type Progress struct {
	Page  string `json:"page,omitempty"`
	Title string `json:"title,omitempty"`
	// Verdicts counts them, since one can be like the one before.
	Verdicts int    `json:"verdicts"`
	Why      string `json:"why,omitempty"`
	Said     string `json:"said,omitempty"`
	// Fix is set where we did not go on, and the site gave no verdict.
	Fix string `json:"fix,omitempty"`
	// saidToPerson is what the next verdict's reply may leave out, since it could quote their typing.
	saidToPerson string
}

// Held is a hold, and whether Desk.CorrectPassword can end it.
type Held struct {
	api.Hold
	InVault bool `json:"in_vault"`
}

// Rest is a secret that will be tried again, but not yet.
type Rest struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

func (p *Progress) noteLogin(reply api.Reply) {
	p.Verdicts++
	p.Why, p.Said, p.Fix, p.saidToPerson = reply.Evidence, shorten(cmp.Or(reply.Said, p.saidToPerson)), "", ""
	if e := reply.Error; e != nil && (reply.Outcome == "" || e.Code == "refused") {
		p.Why, p.Fix = e.Message, e.Fix
	}
	p.notePage(reply)
}

func (p *Progress) notePage(reply api.Reply) {
	if reply.URL != "" {
		p.Page, p.Title = withoutQuery(reply.URL), shorten(reply.Title)
	}
}

// withoutQuery leaves out of a scrubbed address what may hold the agent's entries.
func withoutQuery(address string) string {
	page, _, _ := strings.Cut(address, "?")
	return shorten(page)
}

func (w *Worker) notePage(s *session, reply api.Reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.progress.notePage(reply)
}

func (w *Worker) pageOf(s *session) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.progress.Page
}

// Overview lacks only what the ledger or the vault could not give, if it comes with an error.
func (d desk) Overview() (Overview, error) {
	held, err := d.holds()
	kept, unread := d.listKept()
	overview := Overview{Approvals: d.approvals(), Sessions: d.watched(), Rests: d.rests(), Kept: kept.Kept, Rotations: kept.Rotations}
	for _, hold := range held.Holds {
		overview.Holds = append(overview.Holds, Held{hold, d.hasPasswordOf(hold.Name)})
		overview.Rests = slices.DeleteFunc(overview.Rests, func(r Rest) bool { return r.Name == hold.Name })
	}
	return overview, cmp.Or(err, unread)
}

func (d desk) watched() (list []Watched) {
	sessions := d.sessions(d.caller)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, info := range sessions {
		if s := d.open[info.ID]; s != nil {
			list = append(list, Watched{info, s.progress})
		}
	}
	return list
}

func (w *Worker) hasPasswordOf(name string) bool {
	if w.opts.Vault == nil {
		return false
	}
	entry, err := w.opts.Vault.Get(name)
	return err == nil && entry.Ref == nil
}

// rests looks at the latest sessions alone, since only a recent attempt causes one.
func (w *Worker) rests() (list []Rest) {
	const latest = 20
	secrets := map[string]ledger.Secret{}
	w.mu.Lock()
	for _, s := range slices.Concat(w.past[max(0, len(w.past)-latest):], w.pickLocked(func(s *session) bool { return s.obstacle == "" })) {
		secrets[s.grant.secret.Name] = s.grant.secret
	}
	w.mu.Unlock()
	for name, secret := range secrets {
		if err := w.opts.Ledger.Resting(secret); err != nil {
			list = append(list, Rest{name, fault.From(err).Message})
		}
	}
	slices.SortFunc(list, func(a, b Rest) int { return cmp.Compare(a.Name, b.Name) })
	return list
}
