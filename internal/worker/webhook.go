package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const webhookTimeout = 5 * time.Second

// notice is the webhook's body. Chat services show its text as it is.
type notice struct {
	Event   string   `json:"event"`
	Text    string   `json:"text"`
	Session string   `json:"session"`
	Caller  string   `json:"caller"`
	Name    string   `json:"name"`
	Origins []string `json:"origins"`
}

func (w *Worker) tellOwner(s *session, event, what string) {
	w.notify(notice{
		Event: event, Session: s.id, Caller: s.presenter.String(), Name: s.grant.name(), Origins: s.grant.originList(),
		Text: fmt.Sprintf("keyusher: the login %s of %s %s", s.grant.name(), s.presenter, what),
	})
}

// notify posts to the webhook, once and in the background. A notice gives no
// power to answer it.
func (w *Worker) notify(n notice) {
	address := w.opts.Config.Owner.Webhook
	if address.Empty() {
		return
	}
	body, _ := json.Marshal(n) // strings always marshal
	w.background.Go(func() {
		// The error is left out of the log: it quotes the address, which is a credential.
		if status := post(address.Reveal(), body); status/100 != 2 {
			w.metrics.count("keyusher_webhook_failures_total")
			w.opts.Log.Warn().Int("status", status).Str("event", n.Event).Msg("the webhook did not take a notice; check owner.webhook")
		}
	})
}

// post returns the response's status, or zero if there was none.
func post(address string, body []byte) int {
	ctx, cancel := context.WithTimeout(context.Background(), webhookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	// A redirect would turn the POST into a GET, which would look like success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}
