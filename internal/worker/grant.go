package worker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/internal/job"
	"keyusher/internal/store/audit"
	"keyusher/internal/store/ledger"
	"keyusher/internal/store/vault"
	"keyusher/origin"
	"keyusher/secret"
)

// grant is an approved login, whether a vault entry or a signed job approved
// it. It holds no secret, and never changes.
type grant struct {
	entry, revision string     // the entry, or
	job             ledger.Job // the signed job
	claims          job.Claims // without its wrapping token
	// approver is who stands behind it, and holder who gets the session.
	approver, holder api.Caller
	ask              bool
	rotating         bool // the session is part of a change of password

	url            string
	origins, reach origin.Set // origins starts with the URL's own
	secret         ledger.Secret
	actions        []api.Op
	grants         secret.Grants
	mail           *mailbox.Watch // nil without a mailbox

	keeper secret.Keeper // of a signed job that names a place

	lifetime, remember     time.Duration
	uploadDir, downloadDir string
}

func (g *grant) signed() bool { return g.job.ID != "" }

// inBackEnd is true of a secret that can change with no new revision.
func (g *grant) inBackEnd() bool { return g.secret.Revision == "" }

// title is what agents call the login, and name what owners call its secret.
func (g *grant) title() string { return cmp.Or(g.entry, g.job.ID) }
func (g *grant) name() string  { return cmp.Or(g.entry, g.secret.Name) }

func (g *grant) is(job ledger.Job) bool {
	return g.job.ID == job.ID && g.job.Dispatcher == job.Dispatcher
}

func (g *grant) event(kind audit.Kind, caller api.Caller) audit.Event {
	return audit.Event{Kind: kind, Caller: caller.String(), Job: g.job.ID, Name: g.name()}
}

func (g *grant) originList() []string {
	list := make([]string, len(g.origins))
	for i, o := range g.origins {
		list[i] = o.String()
	}
	return list
}

// secretOf names an entry's password in the ledger. One that lives in a back end
// has the back end's name for it, so that entries and jobs share its hold.
func secretOf(entry vault.Entry) ledger.Secret {
	if entry.Ref != nil {
		return ledger.Secret{Name: entry.Ref.Account(), Via: ledger.Entry{Name: entry.Name, Revision: entry.Revision}}
	}
	return ledger.Secret{Name: entry.Name, Revision: entry.Revision}
}

// held returns the refusal for an entry that is held. Editing or releasing the
// entry ends a hold that it caused, wherever its password lives.
func (w *Worker) held(entry vault.Entry) error {
	secret := secretOf(entry)
	if entry.Ref != nil && w.opts.Ledger.ReleaseIfEdited(secret) {
		w.note(audit.Event{Kind: audit.Released, Caller: string(api.Owner), Name: secret.Name, Detail: "by a change to " + entry.Name})
	}
	return w.opts.Ledger.Check(secret)
}

// entries returns those that the caller may know of.
func (w *Worker) entries(caller api.Caller) ([]vault.Entry, error) {
	if w.opts.Vault == nil {
		return nil, nil
	}
	entries, err := w.opts.Vault.List()
	return slices.DeleteFunc(entries, func(e vault.Entry) bool { return !w.mayAsk(caller, e.Name) }), err
}

func (w *Worker) mayAsk(caller api.Caller, name string) bool {
	only := w.opts.Config.Agents[caller.Name].Logins
	return caller.Role == api.Owner || caller.Role == api.Agent && caller.Session == "" && (only == nil || slices.Contains(only, name))
}

func (w *Worker) logins(caller api.Caller) (api.Reply, error) {
	entries, err := w.entries(caller)
	reply := api.Reply{Logins: []api.LoginInfo{}}
	for _, e := range entries {
		if e.Approval != vault.Pending {
			reply.Logins = append(reply.Logins, api.LoginInfo{
				Name: e.Name, Site: origin.Of(e.URL).String(), Ask: e.Approval == vault.Ask, Held: w.held(e) != nil,
			})
		}
	}
	return reply, err
}

// findEntry takes a name, or failing that whatever can mean only one entry: the
// name in other letter case, or the site's address.
func (w *Worker) findEntry(caller api.Caller, name string) (vault.Entry, error) {
	if w.opts.Vault == nil {
		return vault.Entry{}, fault.New("unknown_entry", "this worker has no vault of its own, and runs only signed jobs",
			"ask the dispatcher for a job, or the owner to add an entry and restart the worker")
	}
	if entry, err := w.opts.Vault.Get(name); err == nil && w.mayAsk(caller, name) {
		return entry, nil
	}
	entries, err := w.entries(caller)
	if err != nil {
		return vault.Entry{}, err
	}
	name = strings.ToLower(name[:min(len(name), 4*vault.MaxNameLength)])
	var meant []vault.Entry
	var near []string
	for _, e := range entries {
		lower, site := strings.ToLower(e.Name), origin.Of(e.URL)
		switch {
		case e.Approval == vault.Pending:
		case lower == name || site == origin.Of(name) || site.Host() == name || site.HostPort() == name:
			meant = append(meant, e)
			near = append(near, e.Name)
		case len(name) > 2 && strings.Contains(lower, name) || levenshtein.ComputeDistance(lower, name) <= 2:
			near = append(near, e.Name)
		}
	}
	if len(meant) == 1 {
		return meant[0], nil
	}
	fix := "`keyusher logins` lists the names; the owner adds one with `keyusher vault add`"
	if len(near) > 0 {
		fix = fmt.Sprintf("did you mean %s? %s", strings.Join(near[:min(len(near), 5)], " or "), fix)
	}
	// The name is not repeated: it may be a password given by mistake.
	return vault.Entry{}, fault.New("unknown_entry", "there is no login of that name", fix)
}

func (w *Worker) grantEntry(caller api.Caller, name string) (*grant, secret.Source, error) {
	entry, err := w.findEntry(caller, name)
	if err != nil {
		return nil, nil, err
	}
	g := &grant{
		entry: entry.Name, revision: entry.Revision,
		approver: api.Caller{Role: api.Owner}, holder: caller, ask: entry.Approval == vault.Ask,
		url: entry.URL, origins: approvedOrigins(entry.URL, entry.Origins), reach: entry.Reach,
		secret: secretOf(entry), actions: api.Actions(), grants: entry.Grants,
		remember: entry.Remember, uploadDir: entry.UploadDir, downloadDir: entry.DownloadDir,
	}
	secrets, err := entry.Secrets(w.opts.Backends)
	return g, secrets, cmp.Or(err, w.addMail(g, entry.Mail))
}

func approvedOrigins(url string, others origin.Set) origin.Set {
	all := origin.Set{origin.Of(url)}
	for _, o := range others {
		if !all.Has(o) {
			all = append(all, o)
		}
	}
	return all
}

func (w *Worker) grantJob(caller api.Caller, signed string) (*grant, secret.Source, error) {
	verified, err := w.opts.Config.Trust().Verify(signed)
	if err != nil {
		return nil, nil, err
	}
	ref, _ := verified.Ref()
	g := &grant{
		job:      ledger.Job{Dispatcher: verified.Dispatcher, ID: verified.ID, Expires: verified.Expires.Time()},
		approver: api.Caller{Role: api.Dispatcher, Name: verified.Dispatcher}, holder: caller,
		url: verified.URL, origins: approvedOrigins(verified.URL, verified.Origins), reach: verified.Reach,
		secret: ledger.Secret{Name: ref.Account()}, actions: verified.Actions(), grants: verified.Grants,
		lifetime: time.Duration(verified.SessionSeconds) * time.Second, remember: time.Duration(verified.RememberSeconds) * time.Second,
		uploadDir: verified.UploadDir, downloadDir: verified.DownloadDir,
	}
	g.claims, g.claims.Wrapped = verified.Claims, nil
	if verified.Agent != "" {
		g.holder = api.Caller{Role: api.Agent, Name: verified.Agent}
	}
	switch {
	case caller == g.approver:
	case caller.Role != api.Agent || caller.Session != "" || caller != g.holder:
		return g, nil, fault.New("job_not_allowed", fmt.Sprintf("the job is not for %s", caller),
			"present it with the token of its dispatcher, or of the agent that it names")
	case ref.Wrapped != nil:
		// Anyone can read a JWS, so its carrier could unwrap the password.
		return g, nil, fault.New("job_not_allowed", "a job with a wrapping token must never pass through an agent",
			"have the dispatcher present it, and hand the agent the session's token")
	}
	if place, _ := backend.ParseRef(verified.Keep); verified.Keep != "" {
		if g.keeper, err = w.opts.Backends.Keeper(place, ref.Account()); err != nil {
			return g, nil, err
		}
	}
	secrets, err := w.opts.Backends.Secrets(ref)
	return g, secrets, cmp.Or(err, w.addMail(g, verified.Route))
}

// usable returns why the grant's secret may not be tried now. An entry is read
// again, since the owner may have changed it after the session began.
func (w *Worker) usable(g *grant) error {
	if !g.signed() {
		entry, err := w.opts.Vault.Get(g.entry)
		switch {
		case err != nil:
			return err
		case g.rotating && entry.Revision == g.revision:
			return w.opts.Ledger.Check(g.secret)
		case !entry.NextPassword.Empty():
			return fault.New("refused", fmt.Sprintf("the password of %s is being changed, and no login has yet proved the old or the new", g.entry),
				fmt.Sprintf("try again in a minute, or ask the owner to finish it with `keyusher vault rotate %s`", g.entry))
		case entry.Approval == vault.Pending:
			return fault.New("refused", fmt.Sprintf("the owner has not approved %s for agents", g.entry),
				fmt.Sprintf("ask the owner to run `keyusher vault approve %s`", g.entry))
		case entry.Revision != g.revision:
			return fault.New("refused", fmt.Sprintf("the owner changed %s after this session began", g.entry),
				fmt.Sprintf("open a new session with `keyusher login %s`", g.entry))
		}
		return w.held(entry)
	}
	return w.opts.Ledger.Check(g.secret)
}
