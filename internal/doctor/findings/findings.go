// Package findings keeps what `keyusher doctor` last found, so that a later
// failure can name the check that failed.
package findings

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli"
)

const (
	formatVersion = 1
	fileName      = "doctor.json"
	// citedAs starts what Cite adds to a message.
	citedAs = "; doctor's check "
)

// The checks that are about neither the browser nor its sandbox.
const (
	Config     = "config"
	Vault      = "vault"
	Worker     = "worker"
	Separation = "separation"
)

// Check is one thing that the doctor tried.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Todo marks what is not broken, only not set up yet.
	Todo bool `json:"todo,omitempty"`
	// Warn marks what works, at a risk.
	Warn   bool   `json:"warn,omitempty"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

type file struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Checks  []Check   `json:"checks"`
}

// Save replaces the findings in the home folder.
func Save(home api.Home, checks []Check) error {
	data, err := json.MarshalIndent(file{formatVersion, time.Now().UTC(), checks}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(home), 0o700); err != nil {
		return err
	}
	return os.WriteFile(home.File(fileName), append(data, '\n'), 0o600)
}

// Explain is Cite for any error. It returns nil for nil.
func Explain(err error) error {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return Cite(failure)
	}
	return err
}

// Cite adds to a failure the saved check that may have caused it. Findings that
// are missing, damaged or of another version add nothing.
func Cite(failure *fault.Error) *fault.Error {
	if cli.ExitCode(failure.Code) != cli.ExitSetup && failure.Code != "internal" || failure.Code == "check_failed" || strings.Contains(failure.Message, citedAs) {
		return failure
	}
	saved := load()
	for _, check := range saved.Checks {
		if !check.OK && !check.Todo && explains(check.Name, failure.Code) {
			message := failure.Message + citedAs + `"` + check.Name + `" failed on ` + saved.Time.Format("2006-01-02 15:04 MST") + ": " + check.Detail
			return fault.New(failure.Code, message, failure.Fix+"; for that check: "+check.Fix)
		}
	}
	return failure
}

func explains(check, code string) bool {
	aboutVault := strings.Contains(code, "vault") || strings.Contains(code, "passphrase")
	switch check {
	case Worker:
		return false // the failure itself is the fresher news
	case Config:
		return code == "no_worker" || code == "bad_config"
	case Vault:
		return aboutVault
	}
	return !aboutVault && code != "bad_config"
}

func load() file {
	var saved file
	home, err := api.FindHome()
	if err != nil {
		return file{}
	}
	data, err := os.ReadFile(home.File(fileName))
	if err != nil || json.Unmarshal(data, &saved) != nil || saved.Version != formatVersion {
		return file{}
	}
	return saved
}
