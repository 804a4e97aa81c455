package signs

import "keyusher/dom"

// Read returns the signs on a page.
func Read(page *dom.Page) Signs { return Signs{} }

// Classify returns what a text from outside a page reports.
func Classify(text string) Kind { return None }
