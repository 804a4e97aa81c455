// Package console is the owner's web page: approvals, sessions, holds, the audit
// trail, and taking over a login that needs a person.
//
// A worker starts it before it opens the owner's socket:
//
//	doors.Console, err = console.Start(console.Options{
//		Config:   cfg.Console, // the [console] table; its zero value is the default
//		Desk:     w.Desk(),
//		AuditLog: home.AuditLog(),
//		// Listen serves the handler, over TLS if it is given a certificate, keeps
//		// every sandbox from the listener, and returns the URL that it serves.
//		Listen: func(address, certFile, keyFile string, h http.Handler) (string, error) { … },
//	})
//
// Config.Validate checks the settings, and Start calls it too. The console has
// nothing of its own to stop: it ends with its listener and the worker's sessions.
// Console.URL may be logged, since only a link from Console.Link signs anyone in.
package console
