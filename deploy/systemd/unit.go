// Package systemd gives `keyusher setup` the packaged unit, so that its confinement is written once.
package systemd

import _ "embed"

// Unit is keyusher.service.
//
//go:embed keyusher.service
var Unit string
