package sandbox

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
)

// preferences switch off the full browser's password manager, and the other
// services that call out by themselves and have no flag.
//
//go:embed preferences.json
var preferences []byte

const profile = "profile"

// furnishHome prepares the browser's one writable folder. An owner of -1 keeps
// the present one.
func furnishHome(home string, owner int) (err error) {
	for _, folder := range []string{downloads, profile, profile + "/Default"} {
		folder = filepath.Join(home, folder)
		err = errors.Join(err, os.Mkdir(folder, 0o700), os.Chown(folder, owner, owner))
	}
	file := filepath.Join(home, profile, "Default", "Preferences")
	return errors.Join(err, os.WriteFile(file, preferences, 0o600), os.Chown(file, owner, owner), os.Chown(home, owner, owner))
}
