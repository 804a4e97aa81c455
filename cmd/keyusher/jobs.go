package main

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/backend/mailbox"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
	"keyusher/internal/door/fleet"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/job"
	"keyusher/secret"
)

type keygenVerb struct {
	File string `arg:"" optional:"" default:"dispatcher.key" help:"Where the private key goes (${default}). It is never overwritten."`
}

func (v keygenVerb) Run(out *cli.Output) error {
	public, err := job.CreateKey(v.File)
	if err != nil {
		return err
	}
	out.Print(struct {
		File      string `json:"file"`
		PublicKey string `json:"public_key"`
	}{v.File, public.String()}, fmt.Sprintf(`# The private key is in %s. To trust it, add this to the worker's config.toml:
[dispatchers.main]
key = %q
secrets = ["BACKEND:FOLDER/"] # what its jobs may name
origins = ["https://SITE.example"] # where they may send it; ["*"] is anywhere`, cli.OneLine(v.File), public))
	return nil
}

// signer is the flags by which a dispatcher is known.
type signer struct {
	Key      string   `placeholder:"FILE" env:"KEYUSHER_KEY_FILE" help:"The private key that keygen wrote."`
	Audience []string `placeholder:"NAME" help:"The worker's audience, if it has one."`
	NATS     string   `name:"nats" placeholder:"URL" env:"KEYUSHER_NATS_URL" help:"Call the fleet at this NATS server, with the credentials under [nats]."`
}

// call calls the worker with a passing token that the key signs.
func (s signer) call(ctx context.Context, key ed25519.PrivateKey, req api.Request) api.Reply {
	token, err := job.SignDispatcher(key, job.ValidFor(job.DefaultValidity, s.Audience...))
	if err != nil {
		return api.Failure(err)
	}
	if s.NATS != "" {
		return callFleet(ctx, s.NATS, token, req)
	}
	worker, err := client.WithToken(token)
	if err != nil {
		return api.Failure(err)
	}
	return worker.Call(ctx, req)
}

func callFleet(ctx context.Context, url, token string, req api.Request) api.Reply {
	home, err := api.FindHome()
	if err != nil {
		return api.Failure(err)
	}
	cfg, err := config.Load(home, "")
	if err != nil {
		return api.Failure(err)
	}
	cfg.NATS.URL = url
	workers, err := fleet.Dial(cfg.NATS, token)
	if err != nil {
		return api.Failure(err)
	}
	defer workers.Close()
	return workers.Call(ctx, req)
}

type dispatchVerb struct {
	signer      `embed:""`
	URL         string `name:"url" required:"" help:"The login page. Its origin is approved for the secrets."`
	Secret      string `required:"" placeholder:"BACKEND:PATH" help:"Where the secret is."`
	originFlags `embed:""`
	ownercli.MailFlags

	Keep        string        `placeholder:"BACKEND:PATH" help:"The path in Vault below which the agent's kept and generated secrets go."`
	Print       bool          `aliases:"sign-only" help:"Print the signed job for an agent or a queue to carry, and do not run it."`
	ID          string        `name:"id" help:"The job's id. A job with a used id never logs in again."`
	Expires     time.Duration `default:"5m" help:"How long the job may wait to be run."`
	Allow       []string      `placeholder:"ACTION" help:"The only actions that the agent may take, or \"read\"."`
	Grant       secret.Grants `placeholder:"GRANT" help:"Give the agent pictures, confirm or username, as in vault add. Repeatable."`
	Agent       string        `placeholder:"NAME" help:"The only agent that may have the session."`
	SessionFor  time.Duration `placeholder:"1h" help:"End the session after this long."`
	Remember    time.Duration `placeholder:"12h" help:"Keep the site's session this long."`
	Uploads     string        `placeholder:"DIR" help:"Let the agent upload files from this folder of the worker's."`
	Downloads   string        `placeholder:"DIR" help:"Save the agent's downloads in this folder of the worker's."`
	WrappedFrom string        `placeholder:"FILE" help:"Read a Vault wrapping token for the secret from a file, or standard input (-)."`
}

func (v dispatchVerb) Run(out *cli.Output) error {
	if v.Key == "" {
		return fault.New("usage", "there is no key to sign with", "give --key FILE; `keyusher keygen` makes one")
	}
	key, err := job.ReadKey(v.Key)
	if err != nil {
		return err
	}
	claims, err := v.claims()
	if err != nil {
		return err
	}
	signed, err := job.Sign(key, claims)
	if err != nil {
		return err
	}
	if v.Print {
		out.Print(struct {
			ID  string `json:"job_id"`
			Job string `json:"job"`
		}{claims.ID, signed}, signed)
		return nil
	}
	req := api.Request{Op: api.Login, SignedJob: signed}
	reply := v.call(context.Background(), key, req)
	if reply.Error != nil && reply.Error.Code == "outcome_unknown" {
		// A new job would log in again, so the id is what the caller needs now.
		reply.Error.Fix = fmt.Sprintf("read its state with `keyusher job %[1]s`, or repeat this with --id %[1]s, which never logs in twice", claims.ID)
	}
	return agent.Command{Request: req}.Print(out, agent.Result{Reply: reply})
}

func (v dispatchVerb) claims() (claims job.Claims, err error) {
	if slices.ContainsFunc([]time.Duration{v.SessionFor, v.Remember}, func(d time.Duration) bool { return d < 0 || d.Seconds() > math.MaxUint32 }) {
		return claims, fault.New("usage", "--session-for or --remember is out of range", "give a time such as 30m or 12h")
	}
	// Rounding down could give zero, which means no limit.
	seconds := func(d time.Duration) uint32 { return uint32(math.Ceil(d.Seconds())) }
	claims = job.Claims{
		ID: v.ID, Validity: job.ValidFor(v.Expires, v.Audience...), URL: v.URL, Secret: v.Secret, Keep: v.Keep, Allow: v.Allow, Grants: v.Grant, Route: v.Over(mailbox.Route{}), Agent: v.Agent,
		SessionSeconds: seconds(v.SessionFor), RememberSeconds: seconds(v.Remember), UploadDir: v.Uploads, DownloadDir: v.Downloads,
	}
	if claims.ID == "" {
		claims.ID = job.NewID()
	}
	if claims.Origins, claims.Reach, err = v.parse(); err == nil && v.WrappedFrom != "" {
		claims.Wrapped, err = readWrapped(v.WrappedFrom)
	}
	return claims, err
}

func readWrapped(path string) (*backend.Wrapped, error) {
	var content []byte
	var err error
	if path == "-" {
		content, err = io.ReadAll(io.LimitReader(os.Stdin, job.MaxSize))
	} else {
		content, err = os.ReadFile(path)
	}
	token := strings.TrimSpace(backend.FirstLine(content).Reveal())
	if err != nil || token == "" {
		// Not quoted: people give the token itself in place of a file.
		return nil, fault.New("usage", "--wrapped-from names no file that holds a token", "pipe the token in with --wrapped-from -; never put it in an argument")
	}
	return &backend.Wrapped{Token: backend.WrappingToken(token)}, nil
}

// whichJob is a job, asked about by its dispatcher or, with no key, by the owner.
type whichJob struct {
	ID     string `arg:"" name:"id" help:"The job's id."`
	signer `embed:""`
}

func (w whichJob) print(o owner, op api.Op) error {
	req := api.Request{Op: op, JobID: w.ID}
	if w.Key == "" {
		return o.print(req)
	}
	key, err := job.ReadKey(w.Key)
	if err != nil {
		return err
	}
	return o.out.PrintReply(op, w.call(context.Background(), key, req))
}

type jobVerb struct {
	whichJob `embed:""`
}

func (v jobVerb) Run(o owner) error { return v.print(o, api.JobState) }

type revokeVerb struct {
	whichJob `embed:""`
}

func (v revokeVerb) Run(o owner) error { return v.print(o, api.Revoke) }
