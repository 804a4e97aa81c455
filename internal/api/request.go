package api

// Request is the input of every operation. Each reads the fields it needs.
type Request struct {
	// Op travels in the path over HTTP.
	Op      Op     `json:"op,omitempty" doc:"The operation of a step of a batch."`
	Session string `json:"session,omitempty" doc:"The session. Leave it out when only one is open."`

	Name      string `json:"name,omitempty" doc:"The login to ask for, as logins lists it. For keep: the secret's name."`
	SignedJob string `json:"job,omitempty" doc:"A signed job to run, in place of a name."`
	JobID     string `json:"job_id,omitempty" doc:"The id of a signed job."`
	Code      string `json:"code,omitempty" doc:"An emailed or texted code."`
	Number    int    `json:"number,omitempty" doc:"For approve: the request's number, as approvals lists it."`

	Target string   `json:"target,omitempty" doc:"A ref such as e7, or an element's visible text."`
	Text   string   `json:"text,omitempty" doc:"Text to enter or wait for, a key to press, or a direction to scroll."`
	URL    string   `json:"url,omitempty" doc:"An address to open or wait for."`
	Values []string `json:"values,omitempty" doc:"Options to select, or files to upload."`
	Amount int      `json:"amount,omitempty" doc:"Pixels to scroll. The default is one screen."`
	Tab    *int     `json:"tab,omitempty" doc:"A tab's index."`
	Submit bool     `json:"submit,omitempty" doc:"Press Enter afterwards."`
	Gone   bool     `json:"gone,omitempty" doc:"Wait for the thing to go away."`

	Old       string    `json:"old,omitempty" doc:"The part of a field's text to replace."`
	Every     bool      `json:"every,omitempty" doc:"Replace it wherever it stands."`
	At        *Point    `json:"at,omitempty" doc:"A place from the target's top left corner, or with no target in the viewport."`
	To        string    `json:"to,omitempty" doc:"The element on which a drag ends."`
	ToAt      *Point    `json:"to_at,omitempty" doc:"As at, for the end of a drag."`
	By        *Point    `json:"by,omitempty" doc:"How far to drag, or to turn the wheel."`
	Button    string    `json:"button,omitempty" doc:"left (the default), right or middle."`
	Count     int       `json:"count,omitempty" doc:"How many times to click, or to press the keys."`
	Modifiers []string  `json:"modifiers,omitempty" doc:"Keys to hold meanwhile: Shift, Control or Alt."`
	Steps     []Request `json:"steps,omitempty" doc:"The actions of a batch, each with its op."`

	Dialog     string `json:"dialog,omitempty" doc:"How to answer a dialog that the action opens: accept, or dismiss (the default)."`
	DialogText string `json:"dialog_text,omitempty" doc:"The answer to a prompt dialog. It implies accept."`
	TimeoutMS  int    `json:"timeout_ms,omitempty" doc:"How long the call may take."`

	NoView bool `json:"no_view,omitempty" doc:"Leave the view out of an action's reply."`

	Format   string `json:"format,omitempty" doc:"The view's format: text (the default), html, json, or csv for its tables."`
	All      bool   `json:"all,omitempty" doc:"Show the whole page, however long. For close: every session."`
	Page     int    `json:"page,omitempty" doc:"Which part of a long view to show, from 1."`
	Find     string `json:"find,omitempty" doc:"Show only what holds this text."`
	Controls bool   `json:"controls,omitempty" doc:"Show only what can be acted on."`
	Changes  bool   `json:"changes,omitempty" doc:"Show only what changed since the last view."`
	Boxes    bool   `json:"boxes,omitempty" doc:"Show where each thing lies, in CSS pixels of the viewport."`
}

// Point is a place or a distance, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}
