package shown

import (
	"strings"
	"sync"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// The lists of accountWords, as bits of a match.
const (
	leadsToAccount uint64 = 1 << iota // the account's name follows
	labelsAccount                     // the same, as a label or in a path
	labelsOther                       // its value is something else
	genericName                       // sites use it for parts of themselves
)

var accountWords = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(
		`in as | on as | welcome | welcome back | hello | hi | hey | howdy | good morning | good afternoon | good evening | username |
		angemeldet als | ingelogd als | willkommen | hallo | welkom | en tant que | bienvenue | bonjour | conectado como | sesion como |
		bienvenid* | hola | bem vind* | ola | connesso come | benvenut* | ciao | zalogowany jako | witaj | вошли как | привет | здравствуйте |
		欢迎 | 你好 | 您好 | ようこそ | こんにちは`,
		`user | users | u | user name | login | account | profile | benutzer* | utilisateur | identifiant | usuario | utente | gebruiker* |
		uzytkownik* | пользователь | логин | 用户 | 用户名 | ユーザー | ユーザー名 | 사용자`,
		`role | roles | rolle | rol | ruolo | роль | group | groups | permission | permissions | access | level | type | scope | scopes |
		tag | tags | category | first name | given name | last name | surname | city | town`,
		`admin | administrator | root | user | guest | test | demo | manager | operator | owner | support | service | system | api | app | dev`,
	)
})

// NamesAccount reports whether the hit of a username that is an everyday word
// stands for the account, and is no part of another name, an address or a sentence.
func (s *Source) NamesAccount(h match.Hit) bool {
	const reach = 48
	before, after := s.Text[max(0, h.Start-reach):h.Start], s.Text[h.End:min(len(s.Text), h.End+reach)]
	before = match.Unescape(before[strings.LastIndexByte(before, '\n')+1:])
	after, _, _ = strings.Cut(after, "\n")
	after = match.Unescape(after)
	startsElement := chars.IsSeam(s.Seams, chars.SkipBack(s.Text, h.Start, chars.IsSpace))
	endsElement := chars.IsSeam(s.Seams, h.End)
	if !startsElement && gluedBefore(before) || !endsElement && gluedAfter(after) {
		return false
	}
	opens, closes := startsElement || !endsInWord(before), endsElement || !startsWithWord(after)
	lead := lastCues(accountWords(), strings.Fields(dom.Fold(before)))
	switch {
	case lead&leadsToAccount != 0:
		return closes || !h.Restyled
	case lead&labelsAccount != 0:
		return !h.Restyled || opens && closes
	case h.Restyled || lead&labelsOther != 0:
		return false
	case strings.HasSuffix(before, "/") || strings.HasPrefix(after, "/") || s.Addresses && !strings.HasSuffix(before, "="):
		return opens && accountWords().Match(s.Text[h.Start:h.End])&genericName == 0
	case s.Setting != nil && opens && closes:
		return lastCues(accountWords(), strings.Fields(dom.Fold(s.Setting(h.Start, h.End).Label)))&labelsOther == 0
	}
	return strings.HasSuffix(before, "@") || closes && (opens || strings.HasSuffix(" "+before, " by "))
}

// gluedBefore and gluedAfter tell the parts of "ana.maria" and "maria@other.example" from words.
func gluedBefore(before string) bool {
	last := len(before) - 1
	return last > 0 && chars.OneOf(before[last], ".-_+@") && chars.IsAlnum(before[last-1])
}

func gluedAfter(after string) bool {
	return len(after) > 1 && chars.OneOf(after[0], ".-_+@") && chars.IsAlnum(after[1])
}

func endsInWord(before string) bool {
	last, _ := chars.LastRune(" " + strings.TrimRight(before, " "))
	return chars.JoinsWord(last)
}

func startsWithWord(after string) bool {
	first, _ := chars.FirstRune(strings.TrimLeft(after, " ") + " ")
	return chars.JoinsWord(first)
}
