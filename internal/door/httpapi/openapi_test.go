package httpapi

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"keyusher/internal/api"
)

var update = flag.Bool("update", false, "write openapi.json anew")

// The document is made here, since its library would slow the start of every command.
func TestOpenAPIFileFitsTheWireTypes(t *testing.T) {
	want, err := json.MarshalIndent(describeAPI(), "", " ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		err = os.WriteFile("openapi.json", append(want, '\n'), 0o644)
	} else if openAPI != string(want)+"\n" {
		t.Error("openapi.json is out of date: run `go test ./internal/door/httpapi -update`")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// describeAPI covers the agent's and the dispatcher's operations. The schemas come from the wire types themselves.
func describeAPI() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	doc := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{Title: "keyusher", Version: "VERSION",
			Description: "Logs in to sites for an agent, and returns views with labels in place of secrets."},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
		Security: []map[string][]string{{"token": {}}},
	}
	reply := map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(reflect.TypeFor[api.Reply](), true, "")}}
	request := schemas.Schema(reflect.TypeFor[api.Request](), false, "")

	add := func(method, path, id, summary, fields string) {
		operation := &huma.Operation{
			Method: method, Path: path, OperationID: id, Summary: summary,
			Responses: map[string]*huma.Response{
				"200":     {Description: "Done. For a login, read ok and outcome.", Content: reply},
				"default": {Description: "Not done, or not yet: error has a code, a message and a fix.", Content: reply},
			},
		}
		if strings.Contains(path, "{id}") {
			operation.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
		}
		if fields != "" {
			body := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}}
			for name := range strings.FieldsSeq(fields) {
				body.Properties[name] = request.Properties[name]
			}
			operation.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: body}}}
		}
		doc.AddOperation(operation)
	}
	for _, op := range append(api.AgentOps(), api.JobState, api.Revoke, api.Code) {
		summary, fields := describe(op)
		if slices.Contains(api.Actions(), op) {
			fields += " session dialog dialog_text timeout_ms no_view" + viewFields
		}
		add(http.MethodPost, op.Path(), string(op), summary, fields)
	}
	for _, a := range aliases() {
		fields := ""
		switch a.op {
		case api.Login:
			fields = "job timeout_ms" + viewFields
		case api.Code:
			fields = "code timeout_ms"
		}
		add(a.method, a.path, a.id, a.summary, fields)
	}
	return doc
}

const viewFields = " format all page find controls changes boxes"

// describe returns what an operation does, and the fields that are its own.
func describe(op api.Op) (summary, fields string) {
	d := map[api.Op][2]string{
		api.Logins:      {"List the logins that may be asked for"},
		api.Login:       {"Log in by name or signed job, or carry on in a session", "name job session timeout_ms" + viewFields},
		api.Sessions:    {"List the caller's open sessions"},
		api.Close:       {"End a session", "session all"},
		api.View:        {"Read the page, or one element or region", "target"},
		api.Screenshot:  {"Draw the scrubbed viewport, or with all the whole page", "target"},
		api.Open:        {"Go to an address", "url"},
		api.Click:       {"Click an element or a place", "target at button count modifiers"},
		api.DoubleClick: {"Double-click an element or a place", "target at modifiers"},
		api.Drag:        {"Drag an element or a place to another, or by a distance", "target at to to_at by button modifiers"},
		api.MouseDown:   {"Press a button of the mouse, and keep it down", "button target at"},
		api.MouseUp:     {"Let the button go"},
		api.Wheel:       {"Turn the wheel", "by target at modifiers"},
		api.KeyDown:     {"Hold keys down", "text target"},
		api.KeyUp:       {"Let keys go", "text"},
		api.Replace:     {"Change part of a field's text", "target old text every submit"},
		api.SelectText:  {"Select an element's text, or some words of it", "target text"},
		api.Copy:        {"Copy an element's text, a text, or the selection; Control+v pastes it", "target text"},
		api.Batch:       {"Run actions in turn until one fails, and return one view", "steps"},
		api.Fill:        {"Replace a field's value", "target text submit"},
		api.Type:        {"Type key by key", "target text submit"},
		api.Select:      {"Choose options by label or value", "target values"},
		api.Check:       {"Tick a box", "target"},
		api.Uncheck:     {"Clear a box", "target"},
		api.Press:       {"Press keys, such as Enter or Control+a Delete", "text target count"},
		api.Hover:       {"Move the pointer to an element or a place", "target at"},
		api.Focus:       {"Focus an element", "target"},
		api.Scroll:      {"Scroll up, down, left, right, to the top or to the bottom", "text amount target"},
		api.Back:        {"Go back"},
		api.Forward:     {"Go forward"},
		api.Reload:      {"Reload the page"},
		api.Tabs:        {"List tabs and popups"},
		api.SwitchTab:   {"Switch to a tab", "tab"},
		api.NewTab:      {"Open a tab", "url"},
		api.CloseTab:    {"Close a tab", "tab"},
		api.Upload:      {"Attach files from the granted folder", "target values"},
		api.Confirm:     {"Answer the site's prompt for the password or a code", "target"},
		api.Keep:        {"Save a secret that the site shows, or a withheld download, for the owner", "target name"},
		api.Wait:        {"Wait for a login, an approval, text, an address or an element", "text url target gone job_id"},
		api.JobState:    {"Read a job's state", "job_id"},
		api.Revoke:      {"End a job's session, or keep the job from running", "job_id"},
		api.Code:        {"Give an emailed or texted code to the login that waits for one", "code job_id session timeout_ms"},
	}[op]
	return d[0], d[1]
}
