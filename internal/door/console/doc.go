// Package console is the owner's web page: approvals, sessions, holds, the audit
// trail, and taking over a login that needs a person.
//
// Console.URL may be logged, since only a link from Console.Link signs anyone in.
package console
