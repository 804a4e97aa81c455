package serve

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/secret"
)

// ownTokenFile has the owner's token while a worker runs that has no other
// source for one. Whoever may read the home folder is then the owner.
const ownTokenFile = "serve.token"

func makeOwnToken(home api.Home) (secret.Value, error) {
	token := rand.Text()
	if err := os.WriteFile(home.File(ownTokenFile), []byte(token+"\n"), 0o600); err != nil {
		return secret.Value{}, fault.New("cannot_write", fmt.Sprintf("the owner's token cannot be stored: %v", err), "free some disk space, or set owner.token_file")
	}
	return secret.New(token), nil
}

func removeOwnToken(home api.Home) { _ = os.Remove(home.File(ownTokenFile)) }

// OwnToken returns the token that a worker made for its owner, or the empty Value.
func OwnToken(home api.Home) (secret.Value, error) {
	token, err := os.ReadFile(home.File(ownTokenFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return secret.Value{}, fault.New("unauthorized", fmt.Sprintf("the owner's token cannot be read: %v", err), "run this as the worker's user")
	}
	return backend.FirstLine(token), nil
}
