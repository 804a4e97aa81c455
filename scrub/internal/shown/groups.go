package shown

import (
	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

const group = 4

// groupsEnd returns the end of four or more groups of four letters and digits, or 0.
func groupsEnd(text string, start int) (end int) {
	const least, most = 4, 32
	groups, inName := 0, func(c byte) bool { return chars.IsAlnum(c) || c == '_' }
	for at := start; at+group <= len(text) && chars.Skip(text[:min(len(text), at+group+1)], at, inName) == at+group; at = end + 1 {
		groups, end = groups+1, at+group
		if end == len(text) || !chars.IsSpace(text[end]) || groups == most {
			break
		}
	}
	if groups < least {
		return 0
	}
	return end
}

// grouped masks a card number, or a key written in groups of four, that starts
// with the given word. It returns the end of what it masked, or 0.
func (s *finder) grouped(start, wordEnd int) int {
	text := s.Text
	if first := chars.Skip(text[:wordEnd], start, func(c byte) bool { return !chars.IsAlnum(c) }); first < wordEnd && text[first]-'2' < 5 {
		if end := cardAt(text, first); end > 0 && s.mayBeCard(first, end) {
			s.add(match.Card, first, end)
			return end
		}
	}
	end := groupsEnd(text, start)
	groups, gibberish := (end-start+1)/(group+1), 0
	for at := start; at < end; at += group + 1 {
		if word := text[at : at+group]; !chars.Wordlike(word) && !chars.Every(word, chars.IsDigit) {
			gibberish++
		} else if at == start && chars.IsUpper(word[0]) != chars.IsUpper(word[1]) && chars.Wordlike(word) {
			return 0 // the last word of the label
		}
	}
	if gibberish == 0 {
		return 0
	}
	if said := s.labelled(start, end).firmness; gibberish*2 < groups && (said != named || start > 1 && s.Text[start-2] != ':') {
		return 0
	} else if said == denied || said == uncalled && readSurroundings(s.context(start, end)) == uncalled {
		return 0
	}
	s.add(match.Token, start, end)
	return end
}

// mayBeCard is false for a number that the page calls an order or the like.
func (s *finder) mayBeCard(start, end int) bool {
	said := s.labelled(start, end)
	return said.firmness != denied || said.cues&cueCard != 0
}

// cardAt returns the end of the payment card number that starts at a position, or 0.
func cardAt(text string, start int) int {
	var room [24]byte
	digits, end := room[:0], start
	for at := start; len(digits) < 15; at = end + 1 {
		stop := chars.Skip(text, at, chars.IsDigit)
		if stop-at < 4 || stop-at > 19 {
			return 0
		}
		digits, end = append(digits, text[at:stop]...), stop
		if end == len(text) || text[end] != ' ' && text[end] != '-' {
			break
		}
	}
	goesOn := end < len(text) && (chars.IsAlnum(text[end]) || chars.OneOf(text[end], "-.") && end+1 < len(text) && chars.IsAlnum(text[end+1]))
	// Unbroken, the numbers of the rarer networks are more often something else's.
	rare := len(digits) == end-start && digits[0] != '4' && digits[0] != '5' && len(digits) != 15
	if goesOn || rare || !cardNetwork(string(digits)) || !luhn(digits) {
		return 0
	}
	return end
}

func cardNetwork(number string) bool {
	if len(number) < 14 {
		return false
	}
	switch two, four := number[:2], number[:4]; len(number) {
	case 14:
		return two == "36" || two == "38" || two == "30"
	case 15:
		return two == "34" || two == "37"
	case 16:
		return number[0] == '4' || two >= "51" && two <= "55" || four >= "2221" && four <= "2720" ||
			two == "35" || two == "62" || two == "65" || four == "6011"
	}
	return false
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		value := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			value = value*2%10 + value/5
		}
		sum += value
	}
	return sum%10 == 0
}
