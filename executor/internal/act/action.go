package act

import (
	"slices"
	"strings"
	"time"

	"keyusher/executor/internal/chrome"
	"keyusher/fault"
	"keyusher/scrub"
)

// Verb names an agent's action.
type Verb string

// The verbs, with the fields of Action that each reads.
const (
	View        Verb = "view"         // nothing, or Target for one element or region
	Open        Verb = "open"         // URL: absolute, relative or without a scheme
	Click       Verb = "click"        // Target, At, Button, Count, Modifiers
	DoubleClick Verb = "double_click" // as Click
	Drag        Verb = "drag"         // from Target and At, to To and ToAt or else By; Button, Modifiers
	MouseDown   Verb = "mouse_down"   // Button, and optionally Target and At
	MouseUp     Verb = "mouse_up"
	Wheel       Verb = "wheel"       // By, Modifiers, and optionally Target and At
	Replace     Verb = "replace"     // Target, Old, Text, Every, Submit
	SelectText  Verb = "select_text" // Target, and Text for only those words
	Copy        Verb = "copy"        // as SelectText; or Text alone; or nothing for the selection
	KeyDown     Verb = "key_down"    // as Press
	KeyUp       Verb = "key_up"      // Text
	Fill        Verb = "fill"        // Target, Text, Submit: replaces the value
	Type        Verb = "type"        // Text, Submit, and Target unless it has the focus: appends key by key
	Select      Verb = "select"      // Target, Values: options by label or value
	Check       Verb = "check"       // Target
	Uncheck     Verb = "uncheck"     // Target
	Press       Verb = "press"       // Text such as "Enter" or "Control+a Delete", Count, and optionally Target
	Hover       Verb = "hover"       // Target, At
	Focus       Verb = "focus"       // Target
	Scroll      Verb = "scroll"      // Text (up, down, left, right, top, bottom), Amount, Target
	Back        Verb = "back"
	Forward     Verb = "forward"
	Reload      Verb = "reload"
	ListTabs    Verb = "tabs"
	SwitchTab   Verb = "tab"       // Tab
	NewTab      Verb = "new_tab"   // optionally URL
	CloseTab    Verb = "close_tab" // Tab, or the current one
	Upload      Verb = "upload"    // Target, Values: files in the job's UploadDir
	Confirm     Verb = "confirm"   // optionally Target: answers a prompt for the password or a code
	Keep        Verb = "keep"      // Target, and Text for the name
	Wait        Verb = "wait"      // Text, URL (part or glob) or Target, and Gone; none waits for the page to settle
)

// pickOption is the second half of Select, in a list that the page draws itself.
const pickOption Verb = "pick_option"

// Action is one step of an agent's.
type Action struct {
	Verb Verb
	// Target is a ref (e7, @e7, ref=e7, [ref=e7]) or an element's visible text.
	Target string
	Text   string
	URL    string
	Values []string
	Amount int // pixels; zero scrolls by a screen
	Tab    *int
	Submit bool // press Enter afterwards
	Gone   bool // wait for the thing to go away
	// At is a place from the target's top left corner, or with no target in the viewport. ToAt is the same for To.
	To           string
	At, ToAt, By *chrome.Point
	Button       chrome.Button
	Count        int      // of clicks or presses; zero is one
	Modifiers    []string // keys to hold meanwhile
	Old          string   // what Text replaces
	Every        bool     // in each place
	// Unseen spares the view, which nobody will read.
	Unseen bool
	// Dialog answers dialogs that the action opens. Nil dismisses them.
	Dialog *chrome.DialogAnswer
	// Timeout bounds the action. Zero means DefaultTimeout.
	Timeout time.Duration
	// Show shapes the view that the action returns.
	Show scrub.Options
}

// DefaultTimeout bounds an action that sets no Timeout.
const DefaultTimeout = 25 * time.Second

// mostRepeats bounds the clicks or keys of one action.
const mostRepeats = 1000

// normalised returns an action with one way to say each thing.
func (a Action) normalised() (Action, error) {
	if a.Verb == DoubleClick {
		a.Verb, a.Count = Click, max(2, a.Count)
	}
	if a.Verb == Click && a.Text == "right" {
		a.Button = chrome.Right
	}
	if a.Verb == View && a.Target != "" {
		a.Show.Within = a.Target
	}
	if a.Submit && slices.Contains([]Verb{Select, Check, Uncheck, Upload}, a.Verb) {
		return a, fault.New("bad_request", "only fill, type and replace can submit", "leave that out, and then click the form's button")
	}
	if a.Count < 0 || a.Count > mostRepeats {
		return a, errTooMany
	}
	if a.Button = chrome.Button(strings.ToLower(string(a.Button))); !slices.Contains([]chrome.Button{"", chrome.Left, chrome.Right, chrome.Middle}, a.Button) {
		return a, fault.New("bad_request", "the mouse has no such button", "use left, right or middle")
	}
	return a, nil
}
