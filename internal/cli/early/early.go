// Package early relays an agent's command line as the program starts. Only the
// main package imports it.
package early

import "keyusher/internal/cli/relay"

func init() { relay.Run() }
