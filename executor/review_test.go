package executor_test

import (
	"strings"
	"testing"

	"keyusher/executor"
	"keyusher/testpages/flows"
)

func TestChosenCharactersDoNotStayInLists(t *testing.T) {
	t.Parallel()
	verdict, err := open(t, flows.Named("chosen: from lists that stay on the page")).login()
	if err != nil || verdict.Outcome != executor.Rejected {
		t.Fatalf("got %s, %v", verdict.Outcome, err)
	}
	if view := verdict.Screen.View.String(); strings.Count(view, `: Select`) != 3 {
		t.Errorf("not every list is back at its prompt:\n%s", view)
	}
}
