package scrub

import "strings"

// recoveryReach is how far after its mention a list of codes may begin.
const recoveryReach = 700

// recoveryMentions are searched for as bytes, since a whole page is read for
// them. Each leaves off its first letter, which may be a capital.
var recoveryMentions = [...]string{
	"ecovery", "ECOVERY", "ackup", "ACKUP", "ack-up", "cratch", "mergency", "ne-time", "ingle-use", "nemonic", "eed phrase",
	"iederherstellung", "écupération", "de secours", "ecuperaci", "ecuperaç", "осстановлени", "езервны",
	"恢复", "备用", "復原", "リカバリ", "バックアップ", "복구",
}

var codeWords = [...]string{"code", "códig", "key", "token", "password", "phrase", "mnemonic", "код", "码", "碼", "コード", "코드"}

// recoveryCodes finds lists of one-time codes, and recovery phrases. They are
// too short or too plain to tell by their look, so a mention must come first.
func recoveryCodes(hits []hit, text string) []hit {
	const mentionReach = 24
	for _, mention := range &recoveryMentions {
		for at, searched := 0, 0; ; {
			found := strings.Index(text[at:], mention)
			if found < 0 {
				break
			}
			at += found + len(mention)
			around := strings.ToLower(text[max(0, at-len(mention)-mentionReach):min(len(text), at+mentionReach)])
			for _, word := range &codeWords {
				if at >= searched && strings.Contains(around, word) {
					hits, searched = codesAfter(hits, text, at)
					if word == "phrase" || word == "mnemonic" {
						hits = phraseAfter(hits, text, at)
					}
				}
			}
		}
	}
	return hits
}

func isCodeByte(c byte) bool { return isAlnum(c) || c == '-' }

// codesAfter finds codes of one length that follow each other closely, or a
// single one right after its label. It returns how far they reach.
func codesAfter(hits []hit, text string, from int) ([]hit, int) {
	const betweenCodes = 16 // room for a number, or for "Copy"
	var list []hit
	reached := from
	flush := func() {
		if len(list) == 0 {
			return
		}
		label, explicit := labelBefore(text, list[0].start)
		if said := readLabel(label, explicit).calling; said == named || said != denied && len(list) >= 2 {
			hits, reached = append(hits, list...), list[len(list)-1].end
		}
		list = nil
	}
	for at := from; at < len(text) && (at < from+recoveryReach || len(list) > 0); at++ {
		if len(list) > 0 && at-list[len(list)-1].end > betweenCodes {
			flush()
		}
		start := at
		if at = codeEnd(text, start); !codeLike(text, start, at) && !resembles(text, list, start, at) {
			continue
		}
		if len(list) > 0 && list[0].end-list[0].start != at-start {
			flush()
		}
		list = append(list, shownHit(Token, start, at))
	}
	flush()
	return hits, reached
}

// codeEnd returns the end of a word, or of two short halves such as "1234 5678".
func codeEnd(text string, start int) int {
	end := skip(text, start, isCodeByte)
	if half := end - start; half >= 3 && half <= 5 && end < len(text) && text[end] == ' ' {
		if second := skip(text, end+1, isCodeByte); second-end-1 == half && !wordlike(text[start:end]) && !wordlike(text[end+1:second]) {
			return second
		}
	}
	return end
}

func codeLike(text string, start, end int) bool {
	code := text[start:end]
	if len(code) < 6 || len(code) > 64 || isDate(code) || end+1 < len(text) && oneOf(text[end], ".:/@") && isAlnum(text[end+1]) {
		return false
	}
	t := textureOf(code)
	return t.letters+t.digits >= 6 && (t.spelled*10 < t.letters*7 || t.letters == 0 || t.switches >= 2) && (t.digits > 0 || t.letters >= 8)
}

// resembles takes a code that happens to be pronounceable for one of its list.
func resembles(text string, list []hit, start, end int) bool {
	if len(list) == 0 {
		return false
	}
	first, code := text[list[0].start:list[0].end], text[start:end]
	return len(first) == len(code) && strings.IndexByte(first, '-') == strings.IndexByte(code, '-') &&
		(strings.Contains(code, "-") || some(code, isDigit))
}

// phraseAfter finds twelve or more bare words in a row, numbered or not.
func phraseAfter(hits []hit, text string, from int) []hit {
	const leastWords = 12
	var start, end, count int
	for at := from; at < len(text) && (at < from+recoveryReach || count > 0); {
		at = skip(text, at, isSpace)
		stop := skip(text, at, func(c byte) bool { return !isSpace(c) })
		switch word := text[at:stop]; {
		case len(word) >= 3 && len(word) <= 8 && every(word, isLower) && !strings.Contains(" the and your for ", " "+word+" "):
			if count++; count == 1 {
				start = at
			}
			end = stop
		case len(word) <= 3 && every(strings.TrimRight(word, ".)"), isDigit):
		case count >= leastWords:
			return append(hits, shownHit(Token, start, end))
		default:
			count = 0
		}
		at = stop
	}
	if count >= leastWords {
		hits = append(hits, shownHit(Token, start, end))
	}
	return hits
}
