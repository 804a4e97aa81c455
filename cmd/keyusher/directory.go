package main

import (
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/config"
	"keyusher/internal/door/cli"
)

type directoryVerb struct {
	Headers bool `help:"Print the headers to serve it with, which are good for a year."`
}

func (v directoryVerb) Run(out *cli.Output, cfg config.Config) error {
	signer, err := cfg.Visitor.Signer()
	if err != nil {
		return err
	}
	if signer == nil {
		return fault.New("bad_config", "the settings have no key that signs requests",
			"make one with `keyusher keygen FILE`, and set visitor.key_file and visitor.directory")
	}
	directory, err := signer.Directory(time.Now())
	if err != nil {
		return err
	}
	text := string(directory.Body)
	if v.Headers {
		var lines strings.Builder
		_ = directory.Header.Write(&lines)
		text = strings.ReplaceAll(lines.String(), "\r", "")
	} else {
		out.Say("Serve this at %s, with the headers that --headers prints.", directory.URL)
	}
	out.Print(directory, text)
	return nil
}
