package serve

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strings"

	"keyusher/fault"
	"keyusher/internal/backend"
	"keyusher/internal/config"
	"keyusher/internal/remember"
	"keyusher/internal/vault"
	"keyusher/scrub"
)

const minTokenLength = 24

// OwnerToken returns the token for the owner's socket: that in owner.token_file,
// or else one derived from the vault, which unlock is then called to open.
func OwnerToken(cfg config.Config, unlock func() (*vault.Vault, error)) (scrub.Secret, error) {
	if cfg.Owner.TokenFile != "" {
		return readToken("owner.token_file", cfg.Owner.TokenFile)
	}
	v, err := unlock()
	if err != nil {
		return scrub.Secret{}, err
	}
	return scrub.NewSecret(hex.EncodeToString(v.SubKey("owner token"))), nil
}

// rememberKey comes from the vault if there is one, and else from the owner's token.
func rememberKey(v *vault.Vault, ownerToken scrub.Secret) []byte {
	if v != nil {
		return v.SubKey(remember.KeyPurpose)
	}
	key := sha256.Sum256([]byte(remember.KeyPurpose + "\n" + ownerToken.Reveal()))
	return key[:]
}

// agentTokens refuses a token that two callers share, since each would be the other.
func agentTokens(cfg config.Config) (map[string]scrub.Secret, error) {
	tokens, settings := map[string]scrub.Secret{}, map[string]string{}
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
			return nil, fault.Newf("bad_config", "give each its own", "%s and %s hold the same token", other, setting)
		}
		tokens[name], settings[token.Reveal()] = token, setting
	}
	return tokens, nil
}

func readToken(setting, path string) (scrub.Secret, error) {
	const fix = "write one with `openssl rand -hex 32 > FILE`"
	content, err := os.ReadFile(path)
	if err != nil {
		return scrub.Secret{}, fault.Newf("bad_config", fix, "%s: %v", setting, err)
	}
	token := strings.TrimSpace(backend.FirstLine(content).Reveal())
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return scrub.Secret{}, fault.Newf("bad_config", fix,
			"%s: the first line of %s is not a token of at least %d ASCII characters with no space", setting, path, minTokenLength)
	}
	return scrub.NewSecret(token), nil
}
