package signs

// Kind is what a message reports.
type Kind uint8

// The kinds of message. None is the zero value, and no Message has it.
const (
	None           Kind = iota
	BadCredentials      // a wrong or unknown user or password
	LoginFailed         // with no reason given
	BadCode             // a wrong or expired one-time code
	Locked              // the account is locked, disabled or suspended
	Expired             // the password has expired, or must be changed now
	RateLimited         // too many attempts or requests
	BotWall             // the site takes the browser for a robot
	CaptchaFailed       // a CAPTCHA was wrong or left unsolved
	SentCode            // a code was sent by email, text message or call
	AppCode             // the page asks for an authenticator's code
	Push                // approve on a device, follow an emailed link or touch a key
	Demand              // terms, a question or a check stand before the way in
	Denied              // the user has no access
	SignedOut           // the user is signed out, or the page asks to sign in
	Lapsed              // the session, the form or its token is out of date
	ServerError         // the site is broken or down
	Required            // a field is missing or malformed
	Error               // looks like an error, in words that are not known
	Success             // the site says that the login worked
)

var kindNames = [...]string{"none", "bad_credentials", "login_failed", "bad_code", "locked", "expired", "rate_limited", "bot_wall",
	"captcha_failed", "sent_code", "app_code", "push", "demand", "denied", "signed_out", "lapsed", "server_error", "required", "error", "success"}

// String returns the kind's name in snake case.
func (k Kind) String() string { return kindNames[k] }
