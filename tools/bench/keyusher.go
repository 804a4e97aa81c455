package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"keyusher/internal/api"
	"keyusher/internal/client"
	"keyusher/testpages/rig"
)

// newKeyusher makes a worker with the default limits and pool, and returns its doors.
func (b *bench) newKeyusher(t rig.T, workFactor int, settings ...string) (*rig.Worker, []side) {
	w, address := rig.NewWorker(t, b.binary), rig.FreeAddress()
	w.OpenVault(workFactor)
	admit, caller := w.NewAgent("remote")
	w.Configure(slices.Concat([]string{admit, fmt.Sprintf("listen.address = %q", address)}, b.trust, settings)...)
	door := func(name string, connect func(rig.T) sender) side {
		return side{name: name, connect: func(t rig.T) tool { return &keyusher{worker: w, send: connect(t)} }}
	}
	return w, []side{
		door("Command line", func(t rig.T) sender { return byCommand(t, w) }),
		door("MCP", func(t rig.T) sender { return byMCP(t, w) }),
		door("HTTP", func(t rig.T) sender { return byHTTP(t, address, cmp.Or(w.Token, caller.Token)) }),
	}
}

// useWorker starts a further worker, and makes its doors the only sides until t ends.
func (b *bench) useWorker(t rig.T, settings ...string) {
	worker, sides := b.worker, b.sides
	t.Cleanup(func() { b.worker, b.sides = worker, sides })
	b.worker, b.sides = b.newKeyusher(t, rig.QuickKey, settings...)
	b.worker.Start()
}

// sender makes a call through one door. The session is that of a login.
type sender = func(api.Request) (view, session string)

type keyusher struct {
	worker  *rig.Worker
	send    sender
	session string
}

func (k *keyusher) prepare(site) {}
func (k *keyusher) close()       { k.do(api.Request{Op: api.Close}) }
func (k *keyusher) process() int { return k.worker.Server.Process.Pid }

func (k *keyusher) login(s site) (view string) {
	k.session = "" // a login that fails for want of a person goes on as the only session
	view, k.session = k.send(api.Request{Op: api.Login, Name: s.name})
	return view
}

func (k *keyusher) do(req api.Request) string {
	req.Session = k.session
	view, _ := k.send(req)
	return view
}

func printed(t rig.T, req api.Request, text string) (view, session string) {
	if req.Op == api.Login {
		session = rig.Extract(t, `(?m)^session: (\w+)`, text)
	}
	return text, session
}

func byCommand(t rig.T, w *rig.Worker) sender {
	return func(req api.Request) (string, string) {
		args := words(req)
		if req.Name != "" {
			args = append(args, req.Name)
		}
		for flag, value := range map[string]string{"--session": req.Session, "--format": req.Format, "--find": req.Find} {
			if value != "" {
				args = append(args, flag, value)
			}
		}
		for flag, set := range map[string]bool{"--all": req.All, "--controls": req.Controls, "--changes": req.Changes} {
			if set {
				args = append(args, flag)
			}
		}
		ctx, cancel := lasting(t)
		defer cancel()
		return printed(t, req, rig.Output(t, w.Command(ctx, args...)))
	}
}

func byMCP(t rig.T, w *rig.Worker) sender {
	server := connectMCP(t, w.Command(context.Background(), "mcp"))
	return func(req api.Request) (string, string) {
		name, arguments := string(req.Op), toolArguments{Request: req}
		switch req.Op {
		case api.SwitchTab:
			name = "switch_tab"
		case api.Batch:
			arguments.Commands, arguments.Steps = words(req)[1:], nil
		case api.Screenshot:
			arguments.Text = "" // the picture comes in the result, not in a file
		}
		if !slices.Contains([]api.Op{api.Login, api.View, api.Open, api.Click, api.Fill, api.Wait, api.Screenshot, api.Close}, req.Op) {
			name, arguments.Action = "act", name
		}
		view, session := printed(t, req, server.call(name, arguments))
		// A whole view comes in pages here, since clients cap a result.
		for page := 2; req.All && strings.Contains(view, fmt.Sprintf("`view --page %d`", page)); page++ {
			arguments.Page = page
			view += server.call(name, arguments)
		}
		return view, session
	}
}

func byHTTP(t rig.T, address, token string) sender {
	worker, err := client.New(address, token)
	rig.Check(t, err)
	return func(req api.Request) (string, string) {
		ctx, cancel := lasting(t)
		defer cancel()
		reply := worker.Call(ctx, req)
		if !reply.OK {
			t.Fatalf("%s: %v", req.Op, reply.Error)
		}
		return reply.View, reply.Session
	}
}
