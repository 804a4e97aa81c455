package executor

import (
	"time"

	"keyusher/scrub"
)

// Verb names an agent's action.
type Verb string

// The verbs, with the fields of Action that each reads.
const (
	View        Verb = "view"         // nothing, or Target for one element or region
	Open        Verb = "open"         // URL: absolute, relative or without a scheme
	Click       Verb = "click"        // Target, and Text "right" for the right button
	DoubleClick Verb = "double_click" // Target
	Fill        Verb = "fill"         // Target, Text, Submit: replaces the value
	Type        Verb = "type"         // Text, Submit, and Target unless it has the focus: appends key by key
	Select      Verb = "select"       // Target, Values: options by label or value
	Check       Verb = "check"        // Target
	Uncheck     Verb = "uncheck"      // Target
	Press       Verb = "press"        // Text such as "Enter" or "Control+a", and optionally Target
	Hover       Verb = "hover"        // Target
	Focus       Verb = "focus"        // Target
	Scroll      Verb = "scroll"       // Text (up, down, left, right, top, bottom), Amount, Target
	Back        Verb = "back"
	Forward     Verb = "forward"
	Reload      Verb = "reload"
	ListTabs    Verb = "tabs"
	SwitchTab   Verb = "tab"       // Tab
	NewTab      Verb = "new_tab"   // optionally URL
	CloseTab    Verb = "close_tab" // Tab, or the current one
	Upload      Verb = "upload"    // Target, Values: files in the job's UploadDir
	Wait        Verb = "wait"      // Text, URL (part or glob) or Target, and Gone; none waits for the page to settle
)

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
	// Dialog answers dialogs that the action opens. Nil dismisses them.
	Dialog *DialogAnswer
	// Timeout bounds the action. Zero means DefaultActionTimeout.
	Timeout time.Duration
	// Show shapes the view that the action returns.
	Show scrub.Options
}

// DefaultActionTimeout bounds an action that sets no Timeout.
const DefaultActionTimeout = 25 * time.Second

// DialogAnswer is the agent's reply to a confirm or prompt dialog.
type DialogAnswer struct {
	Accept bool
	Text   string
}
