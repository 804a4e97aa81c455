package api

// The paths on the owner's socket that stand in for the worker's files, which
// an owner who is another user cannot open.
const (
	// UnlockPath takes a VaultRequest's Passphrase, and answers with the Key.
	UnlockPath = "/vault/unlock"
	// PassphrasePath takes Passphrase and New.
	PassphrasePath = "/vault/passphrase"
	// ForgetPath takes a Name, or none for all, and answers with Forgotten.
	ForgetPath = "/vault/forget"
	// VaultPath is the encrypted file. A PUT names what it replaces in ?digest=.
	VaultPath = "/vault"
	// AuditPath is the audit trail.
	AuditPath = "/audit"
)

// VaultRequest is posted to those paths. A passphrase is bytes, since JSON
// would alter text that is not UTF-8.
type VaultRequest struct {
	Passphrase []byte `json:"passphrase,omitempty"`
	New        []byte `json:"new,omitempty"`
	Name       string `json:"name,omitempty"`
}

// VaultReply answers a VaultRequest. A failure is a Reply.
type VaultReply struct {
	Key       string `json:"key,omitempty"`
	Forgotten int    `json:"forgotten,omitempty"`
}
