package agent

import "keyusher/fault"

func readDialog(*Command, []string) error {
	return fault.New("usage", "a dialog never stays open", "repeat the action with --dialog accept")
}
