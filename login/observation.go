package login

import (
	"time"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/formdetect"
	"keyusher/origin"
	"keyusher/signs"
)

// Observation is all that a login knows of the world at one moment. Its JSON
// is part of the trace format.
type Observation struct {
	// Page is nil while there is none to read.
	Page  *Page    `json:"-"`
	Tab   Tab      `json:"tab,omitzero"`
	Reply Reply    `json:"reply,omitzero"`
	Gate  Standing `json:"gate"`
	// Dialogs are the texts of those that opened since the last submit.
	Dialogs []string `json:"dialogs,omitempty"`
	Answers Answers  `json:"answers,omitzero"`
	// Hindrance says why the move for this page could not be made.
	Hindrance Hindrance `json:"hindrance,omitzero"`
	// Interruption says why no more pages will be read.
	Interruption Interruption `json:"interruption,omitempty"`
}

// Page is a page with what the detector and the signs make of it.
type Page struct {
	*dom.Page
	found formdetect.Result
	signs signs.Signs
}

// Read reads a page once, however often it is decided on.
func Read(page *dom.Page) *Page { return &Page{page, formdetect.Detect(page), signs.Read(page)} }

// Tab is what the browser knows of the page.
type Tab struct {
	// Document numbers the top document among those of the session, from 1.
	Document  int  `json:"document,omitempty"`
	Status    int  `json:"status,omitempty"`
	Scripted  bool `json:"scripted,omitempty"`  // it can change by itself
	Animating bool `json:"animating,omitempty"` // something is fading or sliding in
	Popup     bool `json:"popup,omitempty"`     // its opener is open
	// Failure explains the browser's own error page.
	Failure *fault.Error `json:"failure,omitempty"`
}

// Reply is what has become of the last submit.
type Reply struct {
	Question Question `json:"question,omitzero"`
	Silent   bool     `json:"silent,omitempty"` // nothing at all was sent
	Socket   bool     `json:"socket,omitempty"` // something went over a socket
	// Disguised says that the password was filled, and no request was seen to hold it.
	Disguised bool `json:"disguised,omitempty"`
	// LaterStatus is that of the script's latest answered post, if that is not the question.
	LaterStatus int `json:"later_status,omitempty"`
	// BearerAccepted says that the site has taken an Authorization header.
	BearerAccepted bool `json:"bearer_accepted,omitempty"`
	// PostPending says that the form's page has a post on its way to the site.
	PostPending bool `json:"post_pending,omitempty"`
	// FormGone says that the form's document has ended, and FormOnTop that it is the tab's page.
	FormGone  bool `json:"form_gone,omitempty"`
	FormOnTop bool `json:"form_on_top,omitempty"`
	// Posted says that the document with the site's answer is the reply to a post.
	Posted bool `json:"posted,omitempty"`
}

// Question is the request that asked the site: the one with the password, or
// else the first post or navigation.
type Question struct {
	Made       bool `json:"made,omitempty"`
	ByScript   bool `json:"by_script,omitempty"`
	Navigation bool `json:"navigation,omitempty"`
	Status     int  `json:"status,omitempty"` // 0 until it is answered
	Failed     bool `json:"failed,omitempty"`
	// SinceAnswer is how long before the page's capture the answer came.
	SinceAnswer time.Duration `json:"since_answer_ns,omitempty"`
}

// Standing is a copy of the gate's state. The rules keep within it, and the gate
// would refuse a move that did not.
type Standing struct {
	Approved origin.Set `json:"approved"` // the job's own origin first
	// Trusted adds the origins of the job's site that a login has gone through.
	Trusted  origin.Set `json:"trusted,omitempty"`
	FilledAt origin.Set `json:"filled_at,omitempty"`
	// Providers were sent an OAuth or SAML request, the last of which wants its answer at ReturnTo.
	Providers origin.Set `json:"providers,omitempty"`
	ReturnTo  string     `json:"return_to,omitempty"`
	// ProviderError is the one of ProviderErrors that has come back since the last submit.
	ProviderError string `json:"provider_error,omitempty"`
	// Challenger asks for HTTP credentials.
	Challenger *origin.Origin `json:"challenger,omitempty"`

	// AgentMoved says that the agent has acted since the job's URL was opened,
	// and AgentChosePage that it did so while the site may have been open.
	AgentMoved     bool `json:"agent_moved,omitempty"`
	AgentChosePage bool `json:"agent_chose_page,omitempty"`
	AgentTyped     bool `json:"agent_typed,omitempty"`
	PersonIsDone   bool `json:"person_is_done,omitempty"`
	PersonGaveCode bool `json:"person_gave_code,omitempty"`
	PasskeyOffered bool `json:"passkey_offered,omitempty"`
	PasskeyUsed    bool `json:"passkey_used,omitempty"`

	Mail Mail `json:"mail,omitzero"`

	// PasswordHasWorked says that the site has accepted it before.
	PasswordHasWorked bool `json:"password_has_worked,omitempty"`
	// Remembers says that the job keeps the site's cookies for the next.
	Remembers bool `json:"remembers,omitempty"`

	// StoppedTo is where the guard last kept the password from going.
	StoppedTo string `json:"stopped_to,omitempty"`
	// Looped says that the guard broke a circle of redirects.
	Looped bool `json:"looped,omitempty"`
}

func (s Standing) home() origin.Origin { return s.Approved[0] }

// MayFill reports whether a login may use an origin's forms and controls.
func (s Standing) MayFill(o origin.Origin) bool {
	return s.Approved.Has(o) || !s.AgentMoved && o.SameSite(s.home()) || s.PersonGaveCode && s.FilledAt.Has(o)
}

// Probe names a fact that costs something to learn, so that it is asked for
// only when a rule needs it.
type Probe string

// The probes. Each fills the field of Answers of the same name.
const (
	ProbeVault      Probe = "vault"
	ProbeStranger   Probe = "stranger"
	ProbeCredential Probe = "credential"
	ProbeUsername   Probe = "username"
	ProbeOtherName  Probe = "other_name"
	ProbeReplyFails Probe = "reply_fails"
	ProbeReplySays  Probe = "reply_says"
	ProbeConsent    Probe = "consent"
)

// Answers are the probes that were made. Nil is one that was not.
type Answers struct {
	Vault    *Vault        `json:"vault,omitempty"`
	Stranger *StrangerView `json:"stranger,omitempty"`
	// Credential says that a cookie or a token has come since the first submit.
	Credential *bool `json:"credential,omitempty"`
	// Username says that the page shows it.
	Username *bool `json:"username,omitempty"`
	// OtherName says that the move's field holds the name of another account.
	OtherName *bool `json:"other_name,omitempty"`
	// ReplyFails says that the data in reply to a scripted login reports a failure.
	ReplyFails *bool `json:"reply_fails,omitempty"`
	// ReplySays is what that data reports, by the name of its kind.
	ReplySays *string `json:"reply_says,omitempty"`
	// Consent says where the forms of the move's document send the browser back to.
	Consent *Consent `json:"consent,omitempty"`
}

// Vault says which secrets the entry has, and holds none.
type Vault struct {
	Username   bool     `json:"username,omitempty"`
	Password   bool     `json:"password,omitempty"`
	Code       bool     `json:"code,omitempty"`
	Fields     []string `json:"fields,omitempty"`      // their names
	Blank      []string `json:"blank,omitempty"`       // the names of fields that are to stay empty
	PasskeyFor string   `json:"passkey_for,omitempty"` // its relying party
}

// StrangerView is what a visitor with no cookies gets in place of the page.
type StrangerView string

// The views, as strangersView in the page's script says them.
const (
	closedToStrangers  StrangerView = "closed"
	otherForStrangers  StrangerView = "other"
	openToStrangers    StrangerView = "open"
	UnknownToStrangers StrangerView = ""
)

// Consent lists the origins to which a consent page would hand its grant.
type Consent struct {
	ReturnsTo []string `json:"returns_to,omitempty"`
}

// Hindrance is what kept a move from being made, and for how long it has been tried.
type Hindrance struct {
	State  string        `json:"state"` // a word of the page's script, or one of those below
	Trying time.Duration `json:"trying_ns"`
	// Field names the field that it is about, if any, and Said is the page's own word on that field.
	Field string `json:"field,omitempty"`
	Said  string `json:"said,omitempty"`
}

// The hindrances that the gate finds.
const (
	TooLong    = "too_long"
	CodeMisfit = "code_misfit"
	Misfit     = "misfit" // of any other secret and its boxes
)

// Interruption is why a login ends with no page to decide on.
type Interruption string

// The interruptions.
const (
	TimeUp        Interruption = "time_up"
	TimeUpLoading Interruption = "time_up_loading" // and the page has not arrived
	PageTooLarge  Interruption = "page_too_large"
)
