package agent

import (
	"strings"

	"keyusher/internal/api"
)

// verb is one of the agent's verbs.
type verb struct {
	names string // ours first, then other spellings
	args  string
	help  string // empty for a verb that only other tools document
	op    api.Op
	// read takes the words after the verb. It may choose another operation.
	read func(c *Command, words []string) error
	// entersText keeps "true" after a switch as the text.
	entersText bool
	note       string
}

const (
	noPixels = "there are no PDFs, which cannot be scrubbed of secrets: this is the page's view, and `screenshot --all` draws it"
	noLayout = "the window's size and settings are fixed, and the view covers the whole page"
)

var verbs = []verb{
	{names: "logins list entries accounts", op: api.Logins, read: readNothing, help: "list the logins that you may ask for"},
	{names: "login signin log-in", args: "NAME", op: api.Login, read: readLogin, help: "open a session and log in; with --session and no name, try again there"},
	{names: "sessions status", op: api.Sessions, read: readNothing, help: "list the open sessions"},
	{names: "close quit exit logout", args: "[--all]", op: api.Close, read: readClose, help: "end the session and destroy its browser"},
	{names: "view snapshot show", args: "[REF]", op: api.View, read: readView, help: "show the page, or one element"},
	{names: "screenshot take-screenshot", args: "[REF] [FILE] [--all]", op: api.Screenshot, read: readScreenshot, help: "draw the page as a PNG, with labels in place of secrets"},
	{names: "open goto navigate go visit pushstate", args: "URL", op: api.Open, read: readOpen, help: "go to an address, which may be relative"},
	{names: "click tap", args: "REF [--count N] [--at DX,DY]", op: api.Click, read: readClick, help: "click an element; visible text works in place of any REF"},
	{names: "dblclick double-click", args: "REF", op: api.DoubleClick, read: readPointed, help: "double-click an element"},
	{names: "rightclick right-click context-menu", args: "REF", op: api.Click, read: readRightClick, help: "open an element's context menu"},
	{names: "fill input set-value", args: "REF TEXT [--submit]", op: api.Fill, read: readFill, entersText: true, help: "replace a field's value"},
	{names: "replace", args: "REF OLD NEW [--all]", op: api.Replace, read: readReplace, entersText: true, help: "change part of a field's or an editor's text"},
	{names: "type press-sequentially", args: "[REF] TEXT [--submit]", op: api.Type, read: readType, entersText: true, help: "add text key by key"},
	{names: "select select-option choose", args: "REF OPTION...", op: api.Select, read: readValues, entersText: true, help: "choose options by label or value"},
	{names: "check", args: "REF", op: api.Check, read: readCheck, help: "tick a checkbox or radio button"},
	{names: "uncheck", args: "REF", op: api.Uncheck, read: readTarget, help: "clear a checkbox"},
	{names: "press key press-key keypress", args: "[REF] KEY... [--count N]", op: api.Press, read: readPress, help: "press keys, such as Enter or Control+a"},
	{names: "hover", args: "REF", op: api.Hover, read: readPointed, help: "move the pointer onto an element"},
	{names: "drag drag-to drag-and-drop mouse-drag mouse-drag-xy", args: "FROM TO | FROM --by DX,DY", op: api.Drag, read: readDrag, help: "drag an element onto another, or by pixels"},
	{names: "mouse", args: "move X Y | down | up | click X Y | wheel DY", read: readMouse, help: "use the mouse at the positions of `view --boxes`"},
	{names: "select-text highlight-text", args: "REF [WORDS]", op: api.SelectText, read: readPassage, help: "select an element's text, or some words of it"},
	{names: "copy", args: "[REF [WORDS]]", op: api.Copy, read: readPassage, help: "copy the selection, or that text, inside the session"},
	{names: "paste", args: "[REF]", op: api.Press, read: readPaste, help: "paste what was copied"},
	{names: "focus", args: "REF", op: api.Focus, read: readTarget, help: "give an element the focus"},
	{names: "scroll", args: "[DIRECTION] [PX] [REF]", op: api.Scroll, read: readScroll, help: "scroll up, down, left, right, top or bottom, or to an element"},
	{names: "back go-back navigate-back", op: api.Back, read: readNothing, help: "go back"},
	{names: "forward go-forward navigate-forward", op: api.Forward, read: readNothing, help: "go forward"},
	{names: "reload refresh", op: api.Reload, read: readNothing, help: "load the page again"},
	{names: "tabs tab window", args: "[N | new [URL] | close [N]]", op: api.Tabs, read: readTabs, help: "list, switch to, open or close tabs and popups"},
	{names: "upload file-upload set-input-files", args: "REF FILE...", op: api.Upload, read: readValues, help: "attach files from the folder that the owner granted"},
	{names: "batch", args: "\"COMMAND\"...", op: api.Batch, read: readBatch, help: "run commands until one fails, and show one view"},
	{names: "confirm reauthenticate sudo", args: "[REF]", op: api.Confirm, read: readConfirm, help: "answer the site's prompt for the password or a code, and send its form"},
	{names: "keep save-secret keep-secret", args: "REF NAME", op: api.Keep, read: readKeep, help: "save a labelled secret, or a withheld download, for the owner"},
	{names: "get", args: "url | title | text REF", op: api.View, read: readGet, help: "print one thing"},
	{names: "wait wait-for sleep wait-for-text wait-for-selector wait-for-url wait-for-timeout", op: api.Wait, read: readWait,
		args: "[--text TEXT | --url PART | REF] [--gone] | --person | --job ID | 2s", help: "wait for the page, a person, a job or a time"},

	{names: "wait-for-load-state", op: api.Wait, read: readAnything},
	{names: "dialog handle-dialog", args: "accept [TEXT] | dismiss", op: api.View, read: readDialog},
	{names: "auth", args: "login NAME | list", read: readAuth},
	{names: "session", args: "list | close", op: api.Sessions, read: readSession},
	{names: "tab-list", op: api.Tabs, read: readNothing},
	{names: "tab-new new-tab", args: "[URL]", op: api.NewTab, read: readAddress},
	{names: "tab-close close-tab", args: "[N]", op: api.CloseTab, read: readTab},
	{names: "tab-select switch-tab tab-switch", args: "N", op: api.SwitchTab, read: readTab},
	{names: "clear", args: "REF", op: api.Fill, read: readTarget},
	{names: "scroll-into-view scrollinto scroll-to", args: "REF", op: api.Scroll, read: readTarget},
	{names: "download", args: "REF", op: api.Click, read: readDownload, note: "a download goes to the folder that the owner granted"},
	{names: "keyboard", args: "type TEXT | press KEY | down KEY | up KEY", read: readKeyboard},
	{names: "mouse-move mouse-move-xy", args: "X Y", op: api.Hover, read: readPlace},
	{names: "mouse-click mouse-click-xy", args: "X Y [BUTTON]", op: api.Click, read: readPlace},
	{names: "mouse-dblclick", args: "X Y", op: api.DoubleClick, read: readPlace},
	{names: "mouse-down", args: "[BUTTON]", op: api.MouseDown, read: readPlace},
	{names: "mouse-up", op: api.MouseUp, read: readPlace},
	{names: "wheel", args: "DY [DX] [REF]", op: api.Wheel, read: readWheel},
	{names: "mouse-wheel", args: "DX DY", op: api.Wheel, read: readWheelAcrossFirst},
	{names: "key-down", args: "KEY", op: api.KeyDown, read: readPress},
	{names: "key-up", args: "KEY", op: api.KeyUp, read: readPress},
	{names: "clipboard", args: "copy | paste | write TEXT", op: api.Copy, read: readClipboard},
	{names: "find search grep", args: "TEXT | text TEXT click | label TEXT fill VALUE | role ROLE click --name TEXT", op: api.View, read: readFind},
	{names: "is", args: "visible|enabled|checked REF", op: api.View, read: readIs},
	{names: "read", args: "[URL | REF]", op: api.View, read: readRead},
	{names: "text get-text content highlight", args: "[REF]", op: api.View, read: readView},
	{names: "html get-html source", args: "[REF]", op: api.View, read: readHTML},
	{names: "url get-url", op: api.View, read: func(c *Command, _ []string) error { c.ask = askURL; return nil }},
	{names: "title get-title", op: api.View, read: func(c *Command, _ []string) error { c.ask = askTitle; return nil }},
	{names: "diff", op: api.View, read: func(c *Command, _ []string) error { c.Changes = true; return nil }},
	{names: "pdf pdf-save", op: api.View, read: readAnything, note: noPixels},
	{names: "frame", op: api.View, read: readAnything, note: "frames are part of the view, and their refs work as they are"},
	{names: "resize set emulate-media viewport", op: api.View, read: readSet, note: noLayout},
}

// verbTable is verbs. Readers look other verbs up, and Go refuses a variable
// whose initialiser leads back to itself.
var verbTable []verb

func init() { verbTable = verbs }

func findVerb(word string) *verb {
	folded := spelling(word)
	for i := range verbTable {
		if among(verbTable[i].names, folded) {
			return &verbTable[i]
		}
	}
	return nil
}

func (v *verb) name() string { name, _, _ := strings.Cut(v.names, " "); return name }

func (v *verb) synopsis() string { return strings.TrimSpace(v.name() + " " + v.args) }
