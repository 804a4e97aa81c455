package main

import (
	"bytes"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/serve"
	"keyusher/internal/store/vault"
	"keyusher/internal/totp"
	"keyusher/internal/worker"
	"keyusher/origin"
	"keyusher/scrub"
	"keyusher/secret"
)

// maxPiped bounds the values that are piped in.
const maxPiped = 1 << 20

// originFlags are plain text, since a parser's error would quote a password inside an address.
type originFlags struct {
	Origin []string `sep:"none" placeholder:"ORIGIN" help:"Approve a further origin for the secrets. Repeatable."`
	Reach  []string `sep:"none" placeholder:"ORIGIN" help:"Let pages load from a private address that gets no secret. Repeatable."`
}

func (f originFlags) parse() (approved, reach origin.Set, err error) {
	if approved, err = parseOrigins(f.Origin); err == nil {
		reach, err = parseOrigins(f.Reach)
	}
	return approved, reach, err
}

func parseOrigins(addresses []string) (set origin.Set, err error) {
	for _, address := range addresses {
		if err := vault.ValidateURL(address); err != nil {
			return nil, err
		}
		set = append(set, origin.Of(address))
	}
	return set, nil
}

// siteFlags describe a site that is not in the vault.
type siteFlags struct {
	originFlags `embed:""`
	FromJSON    string        `name:"from-json" placeholder:"-" help:"Read {username, password, totp, fields} from standard input (-) or a file."`
	Timeout     time.Duration `placeholder:"30s" help:"How long the login may take."`
}

// job checks the addresses first, so that nobody types a password in vain.
func (f siteFlags) job(address string, logIn bool) (job worker.OneOff, err error) {
	job = worker.OneOff{URL: withScheme(address), Timeout: f.Timeout}
	if err := vault.ValidateURL(job.URL); err != nil {
		return job, err
	}
	if job.Origins, job.Reach, err = f.parse(); err != nil || !logIn {
		return job, err
	}
	var values backend.Values
	if f.FromJSON != "" || term.IsTerminal(int(os.Stdin.Fd())) {
		values, err = ownercli.ReadValues(f.FromJSON, values)
	} else {
		values, err = readPiped(os.Stdin)
	}
	if err == nil && values.Empty() {
		err = fault.New("usage", "no username or password was given", "type them at the prompts, or pipe them in, a line each")
	}
	job.Secrets = values.Secrets()
	return job, err
}

// withScheme completes an address as typed into a browser, but picks http only for this machine.
func withScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	if origin.IsLoopback(origin.Of("http://" + address).Host()) {
		return "http://" + address
	}
	return "https://" + address
}

// readPiped reads a JSON object, or what the prompts ask for, a line each.
func readPiped(in io.Reader) (values backend.Values, err error) {
	const fix = "pipe in the username, the password and, if there is one, the TOTP key, a line each"
	content, err := io.ReadAll(io.LimitReader(in, maxPiped+1))
	if err != nil || len(content) > maxPiped {
		return values, fault.New("usage", "standard input cannot be read, or is larger than 1 MiB", fix)
	}
	text := bytes.TrimRight(backend.DecodeText(content), "\r\n")
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return values.WithJSON(content)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	if len(lines) < 2 || len(lines) > 3 {
		return values, fault.New("usage", "standard input is no terminal, and does not hold two or three lines", fix)
	}
	if strings.TrimSpace(lines[1]) != lines[1] {
		return values, fault.New("usage", "line 2, the password, starts or ends with a space",
			`remove it; if it is part of the password, send {"username": "…", "password": "…"}`)
	}
	values.Username, values.Password = secret.New(strings.TrimSpace(lines[0])), secret.New(lines[1])
	if len(lines) == 3 {
		values.TOTP, err = totp.Parse(lines[2])
	}
	return values, err
}

type tryVerb struct {
	URL       string `arg:"" name:"url" help:"The login page."`
	siteFlags `embed:""`
	Format    string `enum:"text,html,json" default:"text" help:"The view's format: ${enum}."`
	All       bool   `help:"Show the whole page, however long."`
}

func (v tryVerb) Run(out *cli.Output, cfg config.Config) error {
	job, err := v.job(v.URL, true)
	if err != nil {
		return err
	}
	job.Show = api.Request{Op: api.Login, All: v.All}
	if v.Format != string(scrub.FormatText) {
		job.Show.Format = v.Format
	}
	return agent.Command{Request: job.Show}.Print(out, agent.Result{Reply: serve.Once(interruptible(), cfg, job)})
}
