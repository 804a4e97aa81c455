// Package executor runs one job in one browser: it observes, has package login
// decide, and acts through the gate. All page text that it returns is a scrub.Text.
package executor

import (
	"time"

	"keyusher/executor/internal/gate"
	"keyusher/origin"
	"keyusher/secret"
)

// Job is an approved login: where to go, which origins may have the secrets,
// and where those come from.
type Job struct {
	URL string
	// Origins are approved for secrets, beside the URL's own.
	Origins origin.Set
	// Reach lists private addresses that pages may load from, without secrets.
	Reach origin.Set

	Secrets  secret.Source
	Attempts secret.Attempts
	Recorder gate.Recorder
	// Memory keeps the site's session between jobs. Nil keeps nothing.
	Memory secret.Memory
	// Keeper stores what the agent keeps or has generated. Nil refuses both.
	Keeper secret.Keeper
	// Mail has the codes and sign-in links that the site sends. Nil leaves them to a person.
	Mail gate.Mail

	// UploadDir and DownloadDir grant a folder each. Empty grants none.
	UploadDir, DownloadDir string
	// Grants are what the owner lets the agent do beyond the ordinary.
	Grants secret.Grants
	// Timeout bounds a login, apart from a wait for the next code, for mail or
	// for another job's attempt. Zero means DefaultLoginTimeout.
	Timeout time.Duration

	// Series names the jobs that share static files, and know what the last one
	// needed: those of one account, for one caller. Empty shares nothing.
	Series string
	// MayWait reports whether a browser may now wait at the form for the series'
	// next job. It is asked for some minutes after this one. Nil means never.
	MayWait func() bool
}

// mayWait is false with a Memory, whose session must be there before the page is.
func (j Job) mayWait() bool { return j.Series != "" && j.MayWait != nil && j.Memory == nil }

// DefaultLoginTimeout bounds a login whose job sets no Timeout.
const DefaultLoginTimeout = 30 * time.Second
