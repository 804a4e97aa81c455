package ownercli

import (
	"slices"
	"testing"

	"keyusher/secret"
)

func TestGrantsAreGivenAndTakenBack(t *testing.T) {
	o := newOwner(t)
	o.expect(addCRM+" --grant cookies", valuesDoc, "use pictures, confirm or username")
	o.expect(addCRM+" --grant username --grant Pictures,username", valuesDoc, "grant pictures; grant username")
	o.expect("edit crm --grant confirm --revoke username", "", "starts with the next login")
	o.expect("list", "", "grant confirm; grant pictures\n")
	if got := must(o.vault().Get("crm")).Grants; !slices.Equal(got, secret.Grants{secret.GrantConfirm, secret.GrantPictures}) {
		t.Errorf("the vault holds %v", got)
	}
}
