package executor_test

import (
	"regexp"
	"strings"
	"testing"

	"keyusher/executor"
	"keyusher/testpages/flows"
)

func TestACodeThatStaysInDrawnBoxesIsNotShown(t *testing.T) {
	t.Parallel()
	flow := flows.Named("code drawn in boxes and refused")
	flow.Steps[1].HTML += `<script src="/app.js"></script><script>
const draw = oninput; oninput = (event) => event.target.value && draw(event);
$('form').onsubmit = (event) => { event.preventDefault(); advance('{{post}}', {otp: $('input').value}); }</script>`
	a := open(t, flow)
	a.mustLogin(executor.Rejected)
	view := a.screen.View.String()
	if !strings.Contains(view, "text: <secret>code</secret>") || regexp.MustCompile(`text: \d`).MatchString(view) {
		t.Errorf("the boxes do not read as a label:\n%s", view)
	}
}
