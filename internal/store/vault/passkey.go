package vault

import (
	"context"

	"keyusher/secret"
)

// SetPasskey stores a passkey that was enrolled during a session. The entry
// keeps its revision, so that this releases no hold.
func (v *Vault) SetPasskey(name string, passkey secret.Passkey) error {
	if passkey.RelyingParty == "" || len(passkey.ID) == 0 || passkey.PrivateKey.Empty() {
		return badEntry("the passkey lacks its relying party, ID or private key", "enrol it again")
	}
	return v.Update(func(tx *Tx) error {
		entry, err := tx.Get(name)
		if err != nil {
			return err
		}
		entry.Passkey = &passkey
		tx.entries[name], tx.changed = entry, true
		return nil
	})
}

// withPasskey adds the vault's passkey to a back end's values.
type withPasskey struct {
	secret.Source
	passkey *secret.Passkey
}

func (s withPasskey) Credential(ctx context.Context) (secret.Credential, error) {
	credential, err := s.Source.Credential(ctx)
	if err == nil {
		credential.Passkey = s.passkey
	}
	return credential, err
}
