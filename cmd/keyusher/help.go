package main

import (
	"runtime"
	"strings"

	"github.com/alecthomas/kong"

	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
	"keyusher/internal/door/cli/version"
)

const introduction = `keyusher logs an agent in to a site from a sandboxed browser, and shows it the site without the secrets.

  keyusher demo                                           see it work
  sudo keyusher setup; keyusher vault add NAME --url URL  the owner, once
  keyusher login NAME; keyusher click e7                  the agent; "keyusher guide" is its whole manual

Agent (each action waits for the page, then prints the view):
`

func overview(root *kong.Node) string {
	text := introduction + agent.VerbHelp() + "\nThe agent's flags, before or after the verb:\n" + agent.FlagHelp()
	group := ""
	for _, verb := range root.Children {
		if verb.Group.Title != group {
			group = verb.Group.Title
			text += "\n" + group + ":\n"
		}
		synopsis := verb.Name
		for _, word := range verb.Positional {
			synopsis += " " + strings.NewReplacer("<", "", ">", "", " ", "").Replace(strings.ToUpper(word.Summary()))
		}
		text += agent.HelpLine(synopsis, verb.Help)
	}
	return text + "\n\"keyusher VERB --help\" says more. Every verb takes --json.\n"
}

type guideVerb struct{}

func (guideVerb) Run(out *cli.Output) error {
	out.PrintHelp(agent.Guide)
	return nil
}

type versionVerb struct{}

func (versionVerb) Run(out *cli.Output) error {
	build := struct {
		Version string `json:"version"`
		Go      string `json:"go"`
	}{version.String(), runtime.Version()}
	out.Print(build, "keyusher "+build.Version+" ("+build.Go+")")
	return nil
}
