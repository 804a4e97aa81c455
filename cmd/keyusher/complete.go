package main

import (
	"context"
	"embed"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/cli/agent"
)

// completeVerb is what the completion scripts call. It prints no result line.
const completeVerb = "__complete"

//go:embed completion
var completionScripts embed.FS

type completionVerb struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (c completionVerb) Run(out *cli.Output) error {
	script, err := completionScripts.ReadFile("completion/keyusher." + c.Shell)
	if err == nil {
		out.PrintHelp(string(script))
	}
	return err
}

// complete returns the candidates for the last word. With none, the shell offers files.
func complete(root *kong.Node, words []string) []string {
	if len(words) == 0 {
		words = []string{""}
	}
	before, partial := words[:len(words)-1], words[len(words)-1]
	all := slices.DeleteFunc(candidates(root, before, strings.HasPrefix(partial, "-")), func(word string) bool {
		return !strings.HasPrefix(word, partial)
	})
	slices.Sort(all)
	return slices.Compact(all)
}

func candidates(root *kong.Node, before []string, wantsFlag bool) (words []string) {
	verb, previous := agent.VerbOf(before), ""
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	node := reached(root, before)
	switch choices := agent.FlagChoices(previous); {
	case choices != nil:
		return choices
	case previous == "--session":
		for _, session := range askWorker(api.Sessions).Sessions {
			words = append(words, session.ID)
		}
	case verb == "" && !wantsFlag || previous == "help":
		return slices.Concat(agent.VerbNames(), childNames(root), []string{"help"})
	case wantsFlag && (verb == "" || agent.Knows(verb)):
		return agent.FlagNames(verb)
	case wantsFlag:
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			words = append(words, "--"+flag.Name)
		}
	case agent.Knows(verb) && previous != "login":
	case previous == "login" || previous == node.Name && len(node.Positional) > 0 && node.Positional[0].Name == "name" && node.Name != "add":
		for _, login := range askWorker(api.Logins).Logins {
			words = append(words, login.Name)
		}
	case len(node.Positional) > 0 && node.Positional[0].Enum != "":
		return node.Positional[0].EnumSlice()
	default:
		return childNames(node)
	}
	return words
}

// askWorker answers with nothing if no worker answers soon.
func askWorker(op api.Op) api.Reply {
	worker, err := client.FromEnv()
	if err != nil {
		return api.Failure(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return worker.Call(ctx, api.Request{Op: op})
}
