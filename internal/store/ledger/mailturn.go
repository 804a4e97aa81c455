package ledger

import (
	"context"
	"crypto/sha256"
	"fmt"
)

// MailTurn waits until no other login has a part of a mailbox. Only a digest of
// the part's name is stored, since it holds the mailbox's address.
func (l *Ledger) MailTurn(ctx context.Context, part string) (end func(), err error) {
	return l.store.Lock(ctx, fmt.Sprintf("mail/%x", sha256.Sum256([]byte(part))))
}
