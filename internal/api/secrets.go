package api

import (
	"time"

	"keyusher/fault"
)

// KeptInfo names a secret that an agent kept or had generated. No operation gives its value.
type KeptInfo struct {
	Name   string    `json:"name"`
	Kind   string    `json:"kind" enum:"shown,file,generated"`
	Origin string    `json:"origin"`
	Login  string    `json:"login,omitempty"`
	Time   time.Time `json:"time"`
}

// RotationState is where a change of password stands.
type RotationState string

// The states of a rotation.
const (
	Changing   RotationState = "changing"
	Proving    RotationState = "proving"
	Rotated    RotationState = "rotated"
	Unchanged  RotationState = "unchanged"  // the old password is the one
	Unfinished RotationState = "unfinished" // the entry holds both, until Rotate carries on
)

// UnderWay reports whether the worker is still at it.
func (s RotationState) UnderWay() bool { return s == Changing || s == Proving }

// Rotation is an entry's latest change of password.
type Rotation struct {
	Name    string        `json:"name"`
	State   RotationState `json:"state"`
	Started time.Time     `json:"started,omitzero"`
	Error   *fault.Error  `json:"error,omitempty"`
}

// OnlyLooks reports whether an action leaves the page as it is.
func (op Op) OnlyLooks() bool {
	return op == View || op == Screenshot || op == Tabs || op == Wait || op == Keep
}
