package mailbox

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"keyusher/signs"
)

// leastScore is the evidence that a code needs, such as a line of its own, or
// the word for a code in its sentence.
const leastScore = 2

var (
	// token is a word as a code is written, with what joins it to a date, an address or a price.
	token = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b\d( \d){3,7}\b|\b\d{3,4}( \d{3,4}){1,2}\b|[#+$€£©]?[0-9A-Za-z]+([-.:/@_,][0-9A-Za-z]+)*`)
	})
	numeric = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[A-Z]-)?(\d{4,10}|\d( \d)+|\d{3,4}([- ]\d{3,4}){1,2})$`)
	})
	lettered = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([0-9A-Za-z]{5,12}|[0-9A-Z]{3,5}(-[0-9A-Z]{3,5}){1,3})$`)
	})
)

// code returns the message's one-time code. Where two are as likely, it returns
// neither: a wrong one could count towards a lock-out.
func (m message) code() (string, *reason) {
	subject := body{}.withSentences(m.subject)
	if signs.WordingOf(m.subject).Reset {
		return "", resetsPassword
	}
	found := candidates{score: leastScore}
	found.search(subject, false)
	for _, b := range m.bodies {
		found.search(b, signs.WordingOf(m.subject).Code)
	}
	switch {
	case found.forReset:
		return "", resetsPassword
	case len(found.codes) > 1:
		return "", severalCodes
	case len(found.codes) == 0:
		return "", nothingInIt
	}
	return found.codes[0], nil
}

// candidates are the likeliest codes so far.
type candidates struct {
	codes    []string
	score    int
	forReset bool
}

func (c *candidates) search(b body, announced bool) {
	resetting, introduced := false, false
	for _, p := range b {
		// "If this was not you, reset your password" is a warning, unless it leads to the code.
		resetting = resetting || p.says.Reset && !p.isLink() && (!p.says.Doubt || p.says.Code)
		announced = announced || p.says.Code
		for line := range strings.Lines(p.text) {
			line = strings.Trim(line, " \n*")
			for _, at := range token().FindAllStringIndex(line, -1) {
				before := strings.TrimRight(line[:at[0]], " *")
				code, score := weigh(line[at[0]:at[1]], place{
					alone: at[1]-at[0] == len(line), afterColon: strings.HasSuffix(before, ":") || strings.HasSuffix(before, "："),
					named: p.says.Code, introduced: introduced, announced: announced,
				})
				if !p.says.OtherCode || p.says.Proceeds {
					c.offer(code, score, resetting)
				}
			}
		}
		introduced = p.says.Code
	}
}

func (c *candidates) offer(code string, score int, forReset bool) {
	if score > c.score {
		*c = candidates{score: score}
	}
	if score == c.score {
		if c.forReset = c.forReset || forReset; !slices.Contains(c.codes, code) {
			c.codes = append(c.codes, code)
		}
	}
}

// place is where a word stands.
type place struct {
	alone, afterColon bool
	// The word for a code is in its sentence, in the one before, or anywhere above.
	named, introduced, announced bool
}

// weigh returns a word as it is to be typed, and how much it looks like the code.
func weigh(word string, at place) (code string, score int) {
	add := func(points int, holds bool) {
		if holds {
			score += points
		}
	}
	add(2, at.alone)
	add(1, at.afterColon)
	add(2, at.named)
	add(1, at.introduced && !at.named)
	setApart := at.alone || at.afterColon
	if digits := numeric().FindStringSubmatch(word); digits != nil {
		code = strings.NewReplacer(" ", "", "-", "").Replace(digits[1])
		isYear := len(code) == 4 && strings.HasPrefix(code, "20")
		add(1, len(code) == 6)
		add(-2, isYear && !setApart)
		return code, score
	}
	hasDigit, grouped := strings.ContainsFunc(word, unicode.IsDigit), strings.Contains(word, "-")
	expected := at.announced || at.alone && hasDigit
	unlikeAWord := hasDigit || word == strings.ToUpper(word) && (setApart || grouped)
	if !lettered().MatchString(word) || !expected || !unlikeAWord {
		return "", 0
	}
	add(-1, !hasDigit && !grouped) // it may be the site's name
	add(-1, word != strings.ToUpper(word) && !setApart)
	return word, score
}
