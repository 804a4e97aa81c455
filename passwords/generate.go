// Package passwords makes a random password that fits what a site's fields say
// of it: minlength, maxlength, passwordrules, pattern, inputmode, and a length in words.
package passwords

import (
	"cmp"
	cryptorand "crypto/rand"
	"math/rand/v2"
	"slices"
	"strings"

	"keyusher/dom"
	"keyusher/fault"
	"keyusher/secret"
)

const (
	// usualLength gives about 120 bits, and stays under the limits that sites do not state.
	usualLength = 20
	longest     = 256
	// usualSymbols count as special on nearly every site, and need no escaping in HTML or JSON.
	usualSymbols = "!#*@"
	triesPerKind = 40
)

var errNoFit = fault.New("not_usable", "no password was found that fits the field's rules", "ask the owner to take over, and to set this password by hand")

// Generate returns a fresh password for fields that are all to take the same one.
func Generate(fields ...*dom.Node) (secret.Value, error) {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // it cannot fail
	r, random := rulesOf(fields), rand.New(rand.NewChaCha8(seed))
	for _, length := range r.lengths() {
		for _, classes := range r.kinds() {
			alphabet := among(strings.Join(classes, ""), lower+upper+digits+special)
			for range triesPerKind {
				if password := draw(random, alphabet, classes, length); r.fits(password) {
					return secret.New(password), nil
				}
			}
		}
	}
	return secret.Value{}, errNoFit
}

// lengths are those to try, best first. Only a pattern can refuse the first.
func (r rules) lengths() (lengths []int) {
	most := min(cmp.Or(r.most, longest), longest)
	// Words may be misread, so they choose only among the lengths that the markup allows.
	wished := min(max(usualLength, r.statedLeast), cmp.Or(r.statedMost, longest))
	best := min(max(wished, r.least), most)
	for n := best; n <= min(most, best+usualLength); n++ {
		lengths = append(lengths, n)
	}
	for n := best - 1; n >= max(r.least, 1); n-- {
		lengths = append(lengths, n)
	}
	return lengths
}

// kinds are the sets of classes to try, best first. A password has a character of each class.
func (r rules) kinds() [][]string {
	switch {
	case r.allowed != "":
		classes := slices.Clone(r.required)
		for i, class := range classes {
			classes[i] = among(class, lower+upper+digits) + cmp.Or(among(class, usualSymbols), among(class, special))
		}
		for _, usual := range []string{lower, upper, digits} {
			classes = append(classes, among(r.allowed, usual))
		}
		return [][]string{append(classes, among(r.allowed, usualSymbols)), append(slices.Clone(r.required), r.allowed)}
	case r.numeric:
		return [][]string{{digits}}
	}
	return [][]string{
		{lower, upper, digits, usualSymbols}, {lower, upper, digits, "-_."}, {lower, upper, digits, "$%&?"},
		{lower, upper, digits}, {lower, digits}, {upper, digits}, {lower, upper}, {digits},
	}
}

// draw takes a character of each class while there is room, fills up from the alphabet, and shuffles.
func draw(random *rand.Rand, alphabet string, classes []string, length int) string {
	var password []byte
	for i := 0; len(password) < length && alphabet != ""; i++ {
		from := alphabet
		if i < len(classes) {
			from = cmp.Or(classes[i], alphabet)
		}
		password = slices.Insert(password, random.IntN(i+1), from[random.IntN(len(from))])
	}
	return string(password)
}

func (r rules) fits(password string) bool {
	run := 0
	for i := range len(password) {
		if run++; i > 0 && password[i] != password[i-1] {
			run = 1
		}
		if r.longestRun > 0 && run > r.longestRun {
			return false
		}
	}
	lacks := func(class string) bool { return !strings.ContainsAny(password, class) }
	breaks := func(p pattern) bool { return p.MatchString(password) == p.forbidden }
	return len(password) >= max(r.least, 1) && !slices.ContainsFunc(r.required, lacks) && !slices.ContainsFunc(r.patterns, breaks)
}
