package serve

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/door/httpapi"
	"keyusher/internal/store/remember"
	"keyusher/internal/store/vault"
	"keyusher/secret"
)

const minTokenLength = 24

// OwnerToken returns the token for the owner's socket: that in owner.token_file,
// or else one derived from the vault, which unlock is then called to open.
func OwnerToken(cfg config.Config, unlock func() (*vault.Vault, error)) (secret.Value, error) {
	if cfg.Owner.TokenFile != "" {
		return readToken("owner.token_file", cfg.Owner.TokenFile)
	}
	v, err := unlock()
	if err != nil {
		return secret.Value{}, err
	}
	return v.OwnerToken(), nil
}

// tokenKeys gives a worker with no vault the key of its remembered sessions.
func tokenKeys(ownerToken secret.Value) func() [][]byte {
	key := sha256.Sum256([]byte(remember.KeyPurpose + "\n" + ownerToken.Reveal()))
	return func() [][]byte { return [][]byte{key[:]} }
}

// markKey is the owner's token, which a fleet shares, or else comes from the
// vault's first key, so that a new passphrase does not void the marks of holds.
func markKey(keeper httpapi.Keeper) secret.Value {
	if keys := keeper.Vault.SubKeys("hold marks"); keeper.Token.Empty() && keys != nil {
		return secret.New(string(keys[0]))
	}
	return keeper.Token
}

// agentTokens refuses a token that two callers share, since each would be the other.
func agentTokens(cfg config.Config) (map[string]secret.Value, error) {
	tokens, settings := map[string]secret.Value{}, map[string]string{}
	if owner, err := readToken("", cfg.Owner.TokenFile); err == nil {
		settings[owner.Reveal()] = "owner.token_file"
	}
	for name, agent := range cfg.Agents {
		if agent.TokenFile == "" {
			continue
		}
		setting := "agents." + name + ".token_file"
		token, err := readToken(setting, agent.TokenFile)
		if err != nil {
			return nil, err
		}
		if other := settings[token.Reveal()]; other != "" {
			return nil, fault.New("bad_config", fmt.Sprintf("%s and %s hold the same token", other, setting), "give each its own")
		}
		tokens[name], settings[token.Reveal()] = token, setting
	}
	return tokens, nil
}

func readToken(setting, path string) (secret.Value, error) {
	const fix = "write one with `openssl rand -hex 32 > FILE`"
	content, err := os.ReadFile(path)
	if err != nil {
		return secret.Value{}, fault.New("bad_config", fmt.Sprintf("%s: %v", setting, err), fix)
	}
	token := strings.TrimSpace(backend.FirstLine(content).Reveal())
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return secret.Value{}, fault.New("bad_config", fmt.Sprintf("%s: the first line of %s is not a token of at least %d ASCII characters with no space", setting, path, minTokenLength),
			fix)
	}
	return secret.New(token), nil
}
