package mcpdoor

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli/agent"
)

type arguments map[string]json.RawMessage

// read turns a tool call into a command. Arguments are read as the command
// line's flags are, so every spelling that works there works here.
func read(tool string, raw json.RawMessage) (agent.Command, error) {
	var args arguments
	// Some models send the object as a string.
	if object := scalar(raw); object != "" && json.Unmarshal([]byte(object), &args) != nil {
		return agent.Command{}, fault.New("usage", "the arguments are not a JSON object", `send them as {"name": value}`)
	}
	verb := strings.TrimPrefix(tool, "browser_") + " " + args.take("action")
	switch verb = strings.TrimPrefix(verb, actTool+" "); strings.TrimSpace(verb) {
	case "fill_form":
		return readForm(args)
	case "handle_dialog":
		if verb = "dialog accept"; args.take("accept") == "false" {
			verb = "dialog dismiss"
		}
	case "type":
		// Playwright's type replaces the value, unless it is told to go slowly.
		if tool == "browser_type" && args.take("slowly") != "true" {
			verb = "fill"
		}
	}
	return agent.Build(verb, args.flags())
}

// readForm reads Playwright's browser_fill_form.
func readForm(args arguments) (agent.Command, error) {
	var fields []arguments
	if json.Unmarshal([]byte(args.take("fields")), &fields) != nil || len(fields) == 0 {
		return agent.Command{}, fault.New("usage", "fields is not a list of objects", `send [{"target": "e7", "type": "textbox", "value": "text"}]`)
	}
	var commands []agent.Command
	for _, field := range fields {
		verb, value := api.Fill, field.take("value")
		switch field.take("type") {
		case "combobox":
			verb = api.Select
		case "checkbox", "radio":
			if verb = api.Check; value == "false" {
				verb = api.Uncheck
			}
		}
		flags := append(args.flags(), agent.Flag{Name: "target", Value: cmp.Or(field.take("target"), field.take("ref"), field.take("name"))})
		if verb == api.Fill || verb == api.Select {
			flags = append(flags, agent.Flag{Name: "value", Value: value})
		}
		command, err := agent.Build(string(verb), flags)
		if err != nil {
			return command, err
		}
		commands = append(commands, command)
	}
	return agent.Batch(commands), nil
}

func (a arguments) take(name string) string {
	value := scalar(a[name])
	delete(a, name)
	return value
}

// flags returns a flag for each argument, and for each item of a list. Models
// send null or "" for what they mean to leave out; only text can be empty.
func (a arguments) flags() []agent.Flag {
	var flags []agent.Flag
	for _, name := range slices.Sorted(maps.Keys(a)) {
		var items []json.RawMessage
		if json.Unmarshal(a[name], &items) != nil {
			items = []json.RawMessage{a[name]}
		}
		for _, item := range items {
			if value := scalar(item); value != "" || string(item) == `""` && (name == "text" || name == "new" || name == "value" || name == "values") {
				flags = append(flags, agent.Flag{Name: name, Value: value})
			}
		}
	}
	return flags
}

// scalar returns a JSON string's content, "" for null, and anything else as it is written.
func scalar(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	return string(raw)
}
