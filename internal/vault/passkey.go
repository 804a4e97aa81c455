package vault

import (
	"context"

	"keyusher/executor"
)

// SetPasskey stores a passkey that was enrolled during a session. The entry
// keeps its revision, so that this releases no hold.
func (v *Vault) SetPasskey(name string, passkey executor.Passkey) error {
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
	executor.Secrets
	passkey *executor.Passkey
}

func (s withPasskey) Credential(ctx context.Context) (executor.Credential, error) {
	credential, err := s.Secrets.Credential(ctx)
	if err == nil {
		credential.Passkey = s.passkey
	}
	return credential, err
}
