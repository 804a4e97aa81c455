package shown

import (
	"regexp"
	"strings"
	"sync"

	"keyusher/dom"
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// "The password for anna is sunflower" reads much like "The password is required".
// So the sentence must say whose it is, set the word apart or be a bare label, and
// the word must not be one that describes a password. These rules know English alone.

var (
	// statement starts inside "password". Its groups are an owner, a link and the value.
	statement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ass(?:word|phrase)((?: (?:for|of)(?: [^\s,]+?){1,4}?)?)` +
			`((?: is| was)(?: now| still)?:?|(?: is| was| has been)? (?:set|reset|changed) to| ?:|)[ \n]["'“‘]?(\pL{6,})["'”’]?(?:[.,;)]?(?:\n|$)|[.,;)] | and )`)
	})
	// credentialsLead finds the account's name before "password": "as anna with the p", "Login: anna, P".
	credentialsLead = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:(?:as|user|username|account) (\S+) (?:with|and|using)(?: the)? |(?:user|username|login): \S+\s(?:[/|] )?)p$`)
	})
)

// The lists of statedWords, as bits of a match.
const (
	saysWhose uint64 = 1 << iota
	describes
	offers // what a page puts beside a password's label, other than the password
)

var statedWords = sync.OnceValue(func() *dom.Vocabulary {
	return dom.NewVocabulary(
		`her | his | their | its | temporary | default | initial | new | shared | guest | admin | administrator | root | wifi | wi fi | database`,
		`*ed | *ing | *able | *ible | *ive | *ory | *ary | *tion | *ment | *less | *ous | *ful | *ical | *safe | *secure | *correct | *complete |
		strong* | weak* | short* | longer | better | simple | common | public | private | unique | random | unknown | different | permanent |
		obsolete | forgotten | stolen | chosen | written | broken | spoken | overdue | present | absent | current | enough | nothing |
		something | whatever | anything | inside | elsewhere | default | automatic | numeric | alphanumeric | lowercase | uppercase |
		plaintext | blank | medium | moderate | excellent | average | robust | important | essential | critical | crucial | standard | normal`,
		`generate | regenerate | create | choose | select | manage | modify | replace | reveal | display | confirm | verify | repeat | retype | reenter |
		recover* | restore | retrieve | request | resend | remember | submit | cancel | delete | revoke | unlock | expire* | configure | continue | login |
		logon | signin | signup | register | please | minimum | maximum | characters | letters | digits | numbers | settings | options | details |
		status | strength | external | internal | manual | custom | system | insufficient | mismatch | compliant | perfect | accept* | always`,
	)
})

// statedPasswords masks a plain word that a sentence gives as a password.
func (s *finder) statedPasswords() {
	const reach = 120
	for _, word := range []string{"assword", "assphrase"} {
		for at := range positionsOf(s.Text, word) {
			found := statement().FindStringSubmatchIndex(s.Text[at:min(len(s.Text), at+reach)])
			if found == nil || found[1] == reach {
				continue
			}
			hasOwner, link, start, end := found[3] > found[2], s.Text[at+found[4]:at+found[5]], at+found[6], at+found[7]
			if value := s.Text[start:end]; standsIn(value) || statedWords().Match(value)&describes != 0 {
				continue
			}
			before := s.Text[max(0, at-reach):at]
			lead := strings.Fields(before[strings.LastIndexByte(before, '\n')+1:])
			qualifier := strings.Join(lead[max(0, len(lead)-2):], " ")
			isBare := !hasOwner && s.followsBareLabel(at, link, start, end)
			hasOwner = hasOwner || statedWords().Match(qualifier)&saysWhose != 0 || strings.Contains(qualifier, "'s ") || strings.Contains(qualifier, "’s ")
			setApart := s.Text[start-1] != ' ' || strings.HasSuffix(link, " to") || len(link) > len(" :") && chars.IsSeam(s.Seams, start-1)
			onItsLine := s.Text[at+found[5]] == ' '
			if isBare || onItsLine && (link != "" && hasOwner || setApart || namesItsAccount(before)) {
				s.add(match.Token, start, end)
			}
		}
	}
}

// followsBareLabel reports whether a word is all that stands after a short label, on its line or in the next cell.
func (s *finder) followsBareLabel(label int, link string, start, end int) bool {
	const mostWords = 2
	word, rest := s.Text[start:end], strings.TrimPrefix(s.Text[end:], ".")
	name, hasColon := labelBefore(s.Text, start)
	switch {
	case rest != "" && rest[0] != '\n', strings.Trim(link, " :") != "", len(strings.Fields(name)) > mostWords:
		return false
	case readLabel(name, false).firmness != named, statedWords().Match(word)&offers != 0, cueWords().Match(word)&(cueChange|cueOrdinary) != 0:
		return false
	case s.Text[start-1] == ' ':
		return hasColon
	}
	return s.Paired != nil && s.Paired(label, start, hasColon)
}

// namesItsAccount is false for the likes of "User ID and password guidelines".
func namesItsAccount(before string) bool {
	found := credentialsLead().FindStringSubmatch(before)
	return found != nil && cueWords().Match(found[1])&cueOrdinary == 0
}
