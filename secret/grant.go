package secret

import (
	"slices"
	"strings"

	"keyusher/fault"
)

// Grant is something that an agent may do only on the owner's word.
type Grant string

// The grants.
const (
	GrantPictures Grant = "pictures" // screenshots draw images, canvases and video
	GrantConfirm  Grant = "confirm"  // a prompt for the password is answered without asking the owner
	GrantUsername Grant = "username" // the agent may read the username
)

// UnmarshalText refuses a name that is no grant.
func (g *Grant) UnmarshalText(text []byte) error {
	*g = Grant(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains(Grants{GrantPictures, GrantConfirm, GrantUsername}, *g) {
		return ErrNoSuchGrant
	}
	return nil
}

// ErrNoSuchGrant is the error for a misspelt grant.
var ErrNoSuchGrant = fault.New("usage", "there is no such grant", "use pictures, confirm or username")

// Grants is a set of grants.
type Grants []Grant

// Has reports whether the grant is given.
func (s Grants) Has(g Grant) bool { return slices.Contains(s, g) }

// With returns a new set that also has the added grants and lacks the removed ones.
func (s Grants) With(added, removed Grants) Grants {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(s, added)))), removed.Has)
}
