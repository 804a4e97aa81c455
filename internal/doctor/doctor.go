// Package doctor tries each thing that a login needs, and says how to mend
// what fails.
package doctor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/config"
	"keyusher/internal/doctor/findings"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/store/vault"
	"keyusher/sandbox"
)

const workerTimeout = 10 * time.Second

// Run makes the checks, prints them and saves them.
func Run(ctx context.Context, out *cli.Output, home api.Home) error {
	checks := examine(ctx, home)
	if ctx.Err() != nil {
		return fault.New("cancelled", "the checks were interrupted", "run the command again")
	}
	if err := findings.Save(home, checks); err != nil {
		checks = append(checks, findings.Check{Name: "home", Detail: "the findings cannot be saved: " + err.Error(),
			Fix: "set " + api.EnvHome + " to a folder that this user owns"})
	}
	var text strings.Builder
	var failure error
	for _, check := range checks {
		mark := "ok"
		if check.Todo {
			mark = "todo"
		} else if check.Warn {
			mark = "warn"
		} else if !check.OK {
			mark = "FAIL"
			if failure == nil {
				failure = fault.New("check_failed", fmt.Sprintf("the check %q failed: %s", check.Name, check.Detail), check.Fix)
			}
		}
		fmt.Fprintf(&text, "%-4s  %-14s %s\n", mark, check.Name, cli.OneLine(check.Detail))
		if check.Fix != "" {
			fmt.Fprintf(&text, "%20s %s\n", "fix:", cli.OneLine(check.Fix))
		}
	}
	return out.Report(struct {
		Checks []findings.Check `json:"checks"`
	}{checks}, text.String(), failure)
}

func examine(ctx context.Context, home api.Home) []findings.Check {
	cfg, err := config.Load(home, "")
	checks := []findings.Check{check(findings.Config, "the settings are valid", err)}
	if err != nil {
		cfg = config.Default()
	}
	if launcher, err := sandbox.New(cfg.SandboxConfig()); err != nil {
		checks = append(checks, check("browser", "", err))
	} else {
		for _, c := range launcher.Probe(ctx) {
			checks = append(checks, findings.Check{Name: c.Name, OK: c.OK, Detail: c.Detail, Fix: c.Fix})
		}
	}
	answer := askWorker(ctx)
	return append(checks, checkVault(home, cfg, answer), checkWorker(home, answer), checkSeparation(home, answer))
}

func check(name, detail string, err error) findings.Check {
	if err != nil {
		failure := fault.From(err)
		return findings.Check{Name: name, Detail: failure.Message, Fix: failure.Fix}
	}
	return findings.Check{Name: name, OK: true, Detail: detail}
}

// todo is a check of something that has not been set up yet, which is no fault.
func todo(name string, err error) findings.Check {
	c := check(name, "", err)
	c.Todo = true
	return c
}

// checkVault never prompts, since anyone may run the doctor.
func checkVault(home api.Home, cfg config.Config, answer api.Reply) findings.Check {
	if installed, ok := home.Installed(); ok {
		if errorCode(answer) == "vault_locked" {
			return todo(findings.Vault, answer.Error)
		}
		if strings.HasPrefix(errorCode(answer), "vault_") {
			return check(findings.Vault, "", answer.Error)
		}
		return check(findings.Vault, "it is in "+string(installed.Home())+", which only the worker can enter", nil)
	}
	path := home.File(vault.FileName)
	info, err := os.Stat(path)
	switch {
	case err != nil && len(cfg.Dispatchers) > 0:
		return check(findings.Vault, "there is none; logins come as signed jobs", nil)
	case err != nil:
		return todo(findings.Vault, vault.Missing(string(home)))
	case info.Mode().Perm()&0o022 != 0:
		return findings.Check{Name: findings.Vault, Detail: "other users can overwrite " + path, Fix: "run chmod 600 on it"}
	case os.Getenv(ownercli.EnvPassphraseFile) == "":
		return check(findings.Vault, path+" exists; it was not opened, since "+ownercli.EnvPassphraseFile+" is not set", nil)
	}
	opened, err := ownercli.Unlock(string(home))
	if err != nil {
		return check(findings.Vault, "", err)
	}
	entries, err := opened.List()
	return check(findings.Vault, fmt.Sprintf("it opens; entries: %d", len(entries)), err)
}

func askWorker(ctx context.Context) api.Reply {
	worker, err := client.FromEnv()
	if err != nil {
		return api.Failure(err)
	}
	ctx, cancel := context.WithTimeout(ctx, workerTimeout)
	defer cancel()
	return worker.Call(ctx, api.Request{Op: api.Logins})
}

func errorCode(reply api.Reply) string {
	if reply.Error == nil {
		return ""
	}
	return reply.Error.Code
}

func checkWorker(home api.Home, answer api.Reply) findings.Check {
	_, err := os.Lstat(home.Socket())
	switch code := errorCode(answer); {
	case code == "no_worker" && os.IsNotExist(err) && os.Getenv(api.EnvURL) == "":
		return todo(findings.Worker, answer.Error)
	case code == "same_user" || code == "not_allowed" || strings.HasPrefix(code, "vault_"):
		return check(findings.Worker, "it answers", nil)
	}
	return check(findings.Worker, fmt.Sprintf("it answers; logins for you: %d", len(answer.Logins)), cli.Failure(answer))
}
