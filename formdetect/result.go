// Package formdetect finds the forms of a page that deal with credentials, tells
// a login from a sign-up, a password change or a reset, and finds the way in on
// a page that shows no form.
//
// It is pure: it reads a [dom.Page], changes nothing and is safe for concurrent
// use. It judges by structure and wording, never by a site's name.
package formdetect

import "keyusher/dom"

// Kind says what a form is for.
type Kind string

// The kinds of form.
const (
	Login        Kind = "login"         // a username and its password
	FirstStep    Kind = "first_step"    // a username whose password is asked for later
	PasswordOnly Kind = "password_only" // a password with no username to fill
	Code         Kind = "code"          // a one-time code
	SignUp       Kind = "sign_up"       // creates an account
	Change       Kind = "change"        // changes a password, or stores one as a setting
	Reset        Kind = "reset"         // recovers an account
)

// SignsIn reports whether a form of this kind takes an existing account's
// username or password in order to sign in.
func (k Kind) SignsIn() bool { return k == Login || k == FirstStep || k == PasswordOnly }

// Role says what belongs in a field.
type Role string

// The roles of a field.
const (
	RoleUsername    Role = "username"
	RolePassword    Role = "password"
	RoleCode        Role = "code"
	RoleNewPassword Role = "new_password"
	RoleCaptcha     Role = "captcha"  // the answer to a CAPTCHA
	RoleExtra       Role = "extra"    // any other text input, list or set of radio buttons, such as a tenant
	RoleRemember    Role = "remember" // the "remember me" box
)

// Field is an input and its role.
type Field struct {
	Node *dom.Node
	Role Role
	// Caption is what a person reads as its name.
	Caption string
	// Needed marks an extra field, or a code beside a password, that may not stay empty.
	Needed bool
	// Unchosen marks a list whose value only asks for a choice.
	Unchosen bool
	Part     Part
	// Joining is set if the field takes a one-time code together with its secret.
	Joining *Joining
}

// Reason is a signal that fired. A positive weight speaks for the choice.
// Signal is one of this package's own names, never text from the page.
type Reason struct {
	Signal string  `json:"signal"`
	Weight float64 `json:"weight"`
}

// Form is a set of fields that are submitted together, all in one document.
type Form struct {
	Kind Kind
	// Fields are in document order. Each box of a row is a field.
	Fields []Field
	// Submit may be disabled until the fields are filled. When nil, press Enter.
	Submit *dom.Node
	// Root holds every field. It need not be a form element.
	Root    *dom.Node
	Visible bool
	// FixedName is the field in which the page itself shows whose password it wants, if any.
	FixedName *dom.Node
	// Enrols says that the form wants the first code of a new authenticator.
	Enrols bool
	// Confidence, from 0 to 1, is how sure the detector is that the form does,
	// or does not, sign in.
	Confidence float64
	// Reasons are the signals for (positive) and against a sign-in, strongest first.
	Reasons []Reason
}

// Field returns the first field with the role, or nil.
func (f *Form) Field(role Role) *dom.Node {
	for _, field := range f.Fields {
		if field.Role == role {
			return field.Node
		}
	}
	return nil
}

// Entrance is a visible control that leads towards a login form.
type Entrance struct {
	Node *dom.Node
	// Federated marks single sign-on through another provider.
	Federated bool
	// Plain marks a caption that asks the visitor to sign in, which a page does
	// not show to someone who has. An account menu is not plain.
	Plain bool
	// ToPassword marks the choice of a password over another way to sign in.
	ToPassword bool
	// ToOtherWays marks the way to a list of them.
	ToOtherWays bool
	Reasons     []Reason
}

// Result is what a page offers. Both lists are ranked, best first.
type Result struct {
	Forms     []Form
	Entrances []Entrance
}

// Login returns the best form that signs in, or nil. It may be hidden.
func (r Result) Login() *Form {
	for i := range r.Forms {
		if r.Forms[i].Kind.SignsIn() {
			return &r.Forms[i]
		}
	}
	return nil
}
