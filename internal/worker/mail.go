package worker

import (
	"keyusher/internal/backend/mailbox"
)

// addMail gives a grant the mailbox that its entry or job names, if any.
func (w *Worker) addMail(g *grant, route mailbox.Route) (err error) {
	if route.Box != "" {
		g.mail, err = w.opts.Backends.Mail(route, g.origins, w.opts.Ledger.MailTurn)
	}
	return err
}
