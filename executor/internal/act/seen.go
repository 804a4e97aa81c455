package act

import "keyusher/executor/internal/chrome"

// LastSeen returns the page that the agent was shown last, or nil if an action has failed since.
func (s *Actor) LastSeen() *chrome.Snapshot {
	if s.lastSeen == nil {
		return nil
	}
	return s.lastSeen.snap
}
