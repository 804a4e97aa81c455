package gate

import (
	"fmt"
	"strings"
	"testing"
)

func TestProvidersAnswerBelongsToTheSubmitThatItFollows(t *testing.T) {
	for order, want := range map[string]string{
		"answer, click, report": "",
		"click, answer, report": "access_denied",
		"click, report, answer": "access_denied",
	} {
		w, stop := newWire()
		navigate := func(address string) {
			w.emit("tab", "Network.requestWillBeSent", fmt.Sprintf(`{"requestId":"r","frameId":"top","type":"Document","request":{"url":%q,"method":"GET"}}`, address))
			w.taken()
		}
		steps := map[string]func(){
			"click":  func() { w.browser.Mark() },
			"report": func() { w.Submitted(nil) },
			"answer": func() { navigate("https://app.example.test/back?error=access_denied") },
		}
		w.BeginLogin()
		navigate("https://id.example.test/authorize?client_id=app&response_type=code")
		for step := range strings.SplitSeq(order, ", ") {
			steps[step]()
		}
		if got := w.Standing().ProviderError; got != want {
			t.Errorf("%s: the provider's error is %q, want %q", order, got, want)
		}
		stop()
	}
}
