// Package replay runs the login detector over saved pages.
package replay

import (
	"context"
	"errors"
	"io"

	"keyusher/dom"
)

// Options say what to replay and what to print.
type Options struct {
	Paths   []string // files and folders
	JSON    bool     // print a JSON line for each file
	Explain bool     // show the signals behind each choice
	Update  bool     // write each result as the expected one
	Report  string   // where to write an HTML report, if anywhere
	// Live, if set, lays a page out in a browser that has no network.
	Live func(ctx context.Context, html []byte) (*dom.Page, error)
}

// Run replays the pages.
func Run(ctx context.Context, options Options, stdout, stderr io.Writer) error {
	return errors.ErrUnsupported
}
