package scrub

import (
	"keyusher/dom"
	"keyusher/fault"
	"keyusher/origin"
)

// ErrGuess says that the password showed on a page of an unapproved origin.
var ErrGuess = fault.New("password_guessed", "the password turned up where only a guess could have put it", "ask the owner to release the entry")

var errUnbuilt = fault.New("internal", "views are not built yet", "wait for the next commit")

type Scrubber struct{}
type View struct{}
type Format string

const (
	FormatText Format = "text"
	FormatHTML Format = "html"
	FormatJSON Format = "json"
)

type Options struct {
	Format   Format
	All      bool
	Page     int
	Find     string
	Within   string
	Controls bool
	Changes  bool
}

type Match struct {
	Node     *dom.Node
	Line     Text
	Labelled bool
}

func New(approved func(origin.Origin) bool) *Scrubber          { return &Scrubber{} }
func (s *Scrubber) Add(Label, Secret)                          {}
func (s *Scrubber) AddSession(values []Secret)                 {}
func (s *Scrubber) Text(raw string) Text                       { return Text{} }
func (s *Scrubber) URL(raw string) Text                        { return Text{} }
func (s *Scrubber) Sprintf(format string, args ...Text) Text   { return Text{} }
func (s *Scrubber) Carries(data string) bool                   { return false }
func (s *Scrubber) Holds(data string) bool                     { return true }
func (s *Scrubber) Guessed(text string) bool                   { return false }
func (s *Scrubber) View(*dom.Page) (*View, error)              { return nil, errUnbuilt }
func (s *Scrubber) Fixture(*dom.Page) (Text, error)            { return Text{}, errUnbuilt }
func (v *View) URL() Text                                      { return Text{} }
func (v *View) Title() Text                                    { return Text{} }
func (v *View) Render(o Options, previous *View) (Text, error) { return Text{}, errUnbuilt }
func (v *View) Contains(text string) bool                      { return false }
func (v *View) Locate(target string) []Match                   { return nil }
func (v *View) Suggest(target string) []Text                   { return nil }
func ParseRef(target string) (int32, bool)                     { return 0, false }
