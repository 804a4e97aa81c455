package mcpdoor

import (
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// actTool stands for all the actions that have no tool of their own.
const actTool = "act"

type properties = map[string]*jsonschema.Schema

// tools lists what a model is shown. Each word costs it context in every turn.
var tools = sync.OnceValue(func() []*mcp.Tool {
	target := text("A ref such as e7, or visible text")
	dialog := choice("The answer to a dialog that this opens", "accept", "dismiss")
	inSession := func(p properties) properties {
		p["session"] = text("Only if several are open")
		return p
	}
	acting := func(p properties) properties {
		p["changes"] = flag("Return only what changed")
		return inSession(p)
	}
	return []*mcp.Tool{
		readOnly(tool("logins", "List the logins that you may ask for.", properties{})),
		tool("login", "Open a session and log in. Returns the outcome and the view.", properties{
			"name":    text("From logins"),
			"job":     text("A signed job, in place of a name"),
			"session": text("In place of a name: log in again in this session"),
		}),
		readOnly(tool("view", "Show the page as text, with refs.", inSession(properties{
			"target":   text("Only this element"),
			"find":     text("Only what holds this text"),
			"controls": flag("Only what can be acted on"),
			"changes":  flag("Only what changed"),
			"page":     number("Part of a long view, from 1"),
			"all":      flag("Every option, in longer parts"),
			"format":   choice("", "text", "html", "json", "csv"),
			"boxes":    flag("With positions"),
		}))),
		readOnly(tool("screenshot", "Draw the page, without secrets.", inSession(properties{}))),
		tool("open", "Go to an address, which may be relative.", acting(properties{"url": text("")}), "url"),
		tool("click", "Click an element.", acting(properties{"target": target, "dialog": dialog, "dialog_text": text("The answer to a prompt")}), "target"),
		tool("fill", "Replace a field's value.", acting(properties{"target": target, "text": text(""), "submit": flag("Then press Enter")}), "target", "text"),
		tool(actTool, "Any other action.", acting(properties{
			"action": choice("", "select", "check", "uncheck", "press", "type", "hover", "focus", "double_click", "right_click", "scroll", "upload", "confirm", "keep",
				"batch", "replace", "drag", "mouse_click", "mouse_move", "mouse_down", "mouse_up", "wheel", "select_text", "copy", "paste",
				"back", "forward", "reload", "tabs", "switch_tab", "new_tab", "close_tab", "sessions"),
			"target":   target,
			"text":     text("Text, keys, a direction or keep's name"),
			"old":      text("Text to replace"),
			"to":       text("Where a drag ends"),
			"by":       text("DX,DY of a drag or the wheel"),
			"at":       text("X,Y in the target, or else the viewport"),
			"count":    number("Of clicks or presses"),
			"commands": {Type: "array", Items: text(""), Description: `A batch, such as ["fill e3 'New York'", "click e7"]`},
			"values":   {Type: "array", Items: text(""), Description: "Options or files"},
			"tab":      number(""),
			"url":      text(""),
			"dialog":   dialog,
		}), "action"),
		readOnly(tool("wait", "Wait for text, an address or an element. With none, wait for a pending login or a person.", inSession(properties{
			"text":    text(""),
			"url":     text("Part of the address"),
			"target":  target,
			"gone":    flag("Wait for it to go"),
			"timeout": text("Such as 45s"),
		}))),
		tool("close", "End the session.", inSession(properties{})),
	}
})

func listed(name string) bool {
	return slices.ContainsFunc(tools(), func(t *mcp.Tool) bool { return t.Name == name })
}

func tool(name, description string, p properties, required ...string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, InputSchema: &jsonschema.Schema{Type: "object", Properties: p, Required: required}}
}

func readOnly(t *mcp.Tool) *mcp.Tool {
	t.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
	return t
}

func text(about string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: about}
}

func flag(about string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "boolean", Description: about}
}

func number(about string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "integer", Description: about}
}

func choice(about string, values ...string) *jsonschema.Schema {
	schema := text(about)
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}
