package formdetect

import "keyusher/dom"

// Detect finds a page's credential forms and its ways in.
func Detect(page *dom.Page) Result { return Result{} }

// MatchExtra says which of a vault entry's field names belongs in the input.
func MatchExtra(field *dom.Node, names []string) (name string, ok bool) { return "", false }
