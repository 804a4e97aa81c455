package job

import (
	"slices"

	"keyusher/origin"
)

// Origins are those that a dispatcher's jobs may name. The empty list has none.
type Origins []AllowedOrigin

// AllowedOrigin is one origin, or with Any all of them.
type AllowedOrigin struct {
	Origin origin.Origin
	Any    bool
}

// UnmarshalText reads an origin, or "*" for any.
func (a *AllowedOrigin) UnmarshalText(text []byte) error {
	if a.Any = string(text) == "*"; a.Any {
		return nil
	}
	return a.Origin.UnmarshalText(text)
}

// Has reports whether a job may name o.
func (list Origins) Has(o origin.Origin) bool {
	return !o.Opaque() && slices.ContainsFunc(list, func(a AllowedOrigin) bool { return a.Any || a.Origin == o })
}
