//go:build services

package executor_test

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"keyusher/executor/internal/act"
	"keyusher/testpages/flows"
)

// libraries serves the packages that .ci/run installs under /lib, and returns an import map for their modules.
func libraries(t *testing.T) (pages flows.Pages, importMap string) {
	root := os.DirFS("testdata/libraries/node_modules")
	pages, imports := flows.Pages{}, map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		pages["/lib/"+name] = func(v *flows.Visit) { http.ServeFileFS(v.Writer, v.Request, root, name) }
		var about struct{ Name, Module, Main string }
		if path.Base(name) == "package.json" && path.Dir(name) != "codemirror5" {
			if data, _ := fs.ReadFile(root, name); json.Unmarshal(data, &about) == nil && about.Name != "" {
				imports[about.Name] = path.Join("/lib", path.Dir(name), cmp.Or(about.Module, about.Main))
			}
		}
		return err
	})
	if err != nil {
		t.Fatalf("run `npm ci --ignore-scripts --prefix executor/testdata/libraries` first: %v", err)
	}
	encoded, _ := json.Marshal(map[string]map[string]string{"imports": imports})
	return pages, `<script type="importmap">` + string(encoded) + `</script>`
}

const (
	program = "def total(rows):\n    if rows:\n        return sum(r['n'] for r in rows)  # \"č\" 🐎\n\n\treturn {0: (\n"
	apiKey  = "Tq8mZx4Rv2Lp9Wd6Hs3Bn7Kc"
)

// editorPage holds an editor, whose script takes its text from old and sets read.
func editorPage(old, editor string) string {
	return `<script>old = ` + strconv.Quote(old) + `</script><div id="box" style="height:200px;width:600px"></div>
<button onclick="say([...read()].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 1000003, 7))">Save</button>` + editor
}

// holds has the page report a checksum of the editor's own text.
func (a *agent) holds(text string) *agent {
	a.t.Helper()
	sum := 7
	for _, r := range text {
		sum = (sum*31 + int(r)) % 1000003
	}
	return a.do(click("Save")).sees("got " + strconv.Itoa(sum))
}

func (a *agent) editor(shows string) string {
	a.t.Helper()
	return a.do(waitFor(shows)).ref("textbox")
}

func TestCodeEditors(t *testing.T) {
	pages, importMap := libraries(t)
	monaco := func(options string) string {
		return `<script src="/lib/monaco-editor/min/vs/loader.js"></script><script>require.config({paths: {vs: '/lib/monaco-editor/min/vs'}});
require(['vs/editor/editor.main'], () => { const editor = monaco.editor.create(box, {value: old, language: 'python', ` + options + `}); read = () => editor.getValue() })</script>`
	}
	var long strings.Builder
	for line := range 400 {
		long.WriteString("    step(" + strconv.Itoa(line) + ")\n")
	}
	old := "first\n" + long.String() + "API key: " + apiKey + "\nlast"
	var cases []pageCase
	for name, editor := range map[string]string{
		"Monaco":                  monaco(`editContext: true`),
		"Monaco with a text area": monaco(`editContext: false, formatOnPaste: true`),
		"CodeMirror 5": `<link rel="stylesheet" href="/lib/codemirror5/lib/codemirror.css"><style>.CodeMirror { height: 190px }</style><script src="/lib/codemirror5/lib/codemirror.js"></script>
<script src="/lib/codemirror5/mode/python/python.js"></script><script>const editor = CodeMirror(box, {value: old}); read = () => editor.getValue()</script>`,
		"CodeMirror 6": importMap + `<style>.cm-editor { height: 190px }</style><script type="module">import {EditorView, basicSetup} from 'codemirror'; import {python} from '@codemirror/lang-python';
const editor = new EditorView({doc: old, parent: box, extensions: [basicSetup, python()]}); window.read = () => editor.state.doc.toString()</script>`,
		"Ace": `<script src="/lib/ace-builds/src-min/ace.js"></script><script>const editor = ace.edit(box, {value: old, mode: 'ace/mode/python'}); read = () => editor.getValue()</script>`,
	} {
		cases = append(cases, pageCase{name, editorPage(old, editor), func(a *agent) {
			ref := a.editor("first")
			a.do(on(act.View, ref)).sees("    step(399)", "last").misses(apiKey)
			a.do(replace(ref, "step(398)", "if done:\n        stop()")).holds(strings.Replace(old, "step(398)", "if done:\n        stop()", 1))
			a.fails(replace(ref, apiKey[:6], "x"))
			_, _ = a.try(action{Verb: act.Press, Target: ref, Text: "Control+End ArrowUp"})
			a.do(just(act.View)).fails(typeIn(ref, " "))
			a.do(fill(ref, program)).holds(program)
			a.do(fill(ref, "")).holds("").do(typeIn(ref, "x"), fill(ref, "one line")).holds("one line")
		}})
	}
	runCases(t, pages, cases)
}

func TestRichTextEditors(t *testing.T) {
	pages, importMap := libraries(t)
	const old = "<p>We <strong>recieve</strong> alerts.</p><p>Call <em>Oslo</em> first.</p>"
	var cases []pageCase
	for name, editor := range map[string]string{
		"Quill": `<link rel="stylesheet" href="/lib/quill/dist/quill.core.css"><script src="/lib/quill/dist/quill.js"></script>
<script>box.innerHTML = old; const editor = new Quill(box); read = () => editor.root.innerHTML</script>`,
		"ProseMirror": importMap + `<link rel="stylesheet" href="/lib/prosemirror-view/style/prosemirror.css"><script type="module">import {EditorView} from 'prosemirror-view';
import {EditorState} from 'prosemirror-state'; import {DOMParser} from 'prosemirror-model'; import {schema} from 'prosemirror-schema-basic'; import {exampleSetup} from 'prosemirror-example-setup';
const doc = DOMParser.fromSchema(schema).parse(Object.assign(document.createElement('div'), {innerHTML: old}));
const editor = new EditorView(box, {state: EditorState.create({doc, plugins: exampleSetup({schema, menuBar: false})})}); window.read = () => editor.dom.innerHTML</script>`,
	} {
		cases = append(cases, pageCase{name, editorPage(old, editor), func(a *agent) {
			ref := a.editor("alerts")
			a.do(replace(ref, "recieve", "receive"), replace(ref, " first", "")).holds("<p>We <strong>receive</strong> alerts.</p><p>Call <em>Oslo</em>.</p>")
			a.do(fill(ref, "- not a list\n<b>nor bold</b>")).holds("<p>- not a list</p><p>&lt;b&gt;nor bold&lt;/b&gt;</p>")
			a.do(action{Verb: act.SelectText, Target: ref, Text: "not"}, press("Control+b")).holds("<p>- <strong>not</strong> a list</p><p>&lt;b&gt;nor bold&lt;/b&gt;</p>")
		}})
	}
	runCases(t, pages, cases)
}

func TestWidgets(t *testing.T) {
	pages, _ := libraries(t)
	const (
		ui    = `<link rel="stylesheet" href="/lib/jquery-ui-dist/jquery-ui.min.css"><script src="/lib/jquery/dist/jquery.min.js"></script><script src="/lib/jquery-ui-dist/jquery-ui.min.js"></script>`
		trees = `<ul id="trees"><li>Alder<li>Birch<li>Cedar<li>Douglas<li>Elm</ul><script>const order = () => say([...trees.children].map((li) => li.textContent[0]).join(''))</script>`
	)
	sortable := func(options string) string {
		return trees + `<script src="/lib/sortablejs/Sortable.min.js"></script><script>Sortable.create(trees, {onEnd: order, ` + options + `})</script>`
	}
	sorts := func(a *agent) {
		a.do(drag("Douglas", "Alder")).sees("got DABCE").do(drag("Alder", "Cedar")).sees("got DBCAE").do(drag("Alder", "Elm")).sees("got DBCEA")
	}
	runCases(t, pages, []pageCase{
		{"a list with native drags", sortable(`animation: 150`), sorts},
		{"a list with pointer events", sortable(`animation: 150, forceFallback: true`), sorts},
		{"jQuery UI's list", ui + trees + `<script>$(trees).sortable({stop: order})</script>`, sorts},
		{"jQuery UI's drop zone", ui + `<p id="card" style="width:80px">Invoice</p><p id="bin" style="margin:150px;padding:40px">Archive</p>
<script>$(card).draggable(); $(bin).droppable({drop: () => say('archived')})</script>`, func(a *agent) { a.do(drag("Invoice", "Archive")).sees("got archived") }},
		{"jQuery UI's slider", ui + `<div id="level" style="width:200px;margin:20px"></div><script>$(level).slider({max: 20, change: (_, ui) => say('level ' + ui.value)})</script>`, func(a *agent) {
			a.do(dragBy(".ui-slider-handle", 100, 0)).sees("got level 10").do(action{Verb: act.Press, Target: ".ui-slider-handle", Text: "ArrowRight", Count: 3}).sees("got level 13")
		}},
		{"a menu that opens under the resting pointer", ui + `<input id="city" aria-label="City"><br><button>Rest here</button>
<script>$(city).autocomplete({delay: 0, source: ['Bergen', 'Berlin', 'Bern'], select: (_, ui) => say(ui.item.value + '.')})</script>`, func(a *agent) {
			a.do(click("Rest here"), typeIn("City", "Ber"), waitFor("Berlin"), click("Berlin")).sees("got Berlin.")
		}},
	})
}
