package signs

import (
	_ "embed"
	"sync"
)

//go:embed words/account.txt
var accountWords string

// Topic is a set of the lists in words/account.txt, which are in this order.
type Topic uint64

// The topics. Those before Harm may lead to a change of password, the likeliest first.
const (
	ChangePassword Topic = 1 << iota
	Password
	Security
	OwnAccount
	Settings
	Harm        // what a search must not set off
	Checkpoint  // the password is asked for only to go on
	GuardedStep // a button that uses a password, and does not store one
)

var accountLexicon = sync.OnceValue(func() lexicon {
	return compile(accountWords, "changePassword password security ownAccount settings harm checkpoint guardedStep")
})

// TopicsOf returns what a caption or a text speaks of.
func TopicsOf(text string) Topic { return Topic(accountLexicon().phrases.Match(text)) }

// TopicsOfName is TopicsOf for an address.
func TopicsOfName(name string) Topic { return Topic(accountLexicon().phrases.MatchName(name)) }
