package shown

import (
	"strings"
	"sync"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// recoveryReach is how far after its mention a list of codes may begin.
const recoveryReach = 700

// A mention is one of recoveryWords with one of codeWords close by.
var (
	recoveryWords = [...]string{
		"recovery", "backup", "back-up", "scratch", "emergency", "one-time", "single-use", "mnemonic", "seed phrase",
		"wiederherstellung", "récupération", "de secours", "recuperaci", "recuperaç", "осстановлени", "езервны",
		"recupero", "ripristino", "respaldo", "herstel", "reserve", "odzyskiwani", "zapasow", "återställning", "gendannelse",
		"gjenoppretting", "palautus", "záložní", "kurtarma", "yedek", "pemulihan", "cadangan", "khôi phục", "dự phòng", "ідновлення", "езервні",
		"استرداد", "שחזור", "備用", "回復", "백업",
		"恢复", "备用", "復原", "リカバリ", "バックアップ", "복구",
	}
	codeWords = [...]string{"phrase", "mnemonic", "code", "códig", "codic", "kod", "kód", "kood", "schlüssel", "mã", "رمز", "رموز", "קוד", "key", "token", "password", "код", "码", "碼", "コード", "코드"}
)

// recoveryStarts holds the first four bytes of each of recoveryWords. Whole
// pages are read for them, which dom.Vocabulary is too slow for.
var recoveryStarts = sync.OnceValue(func() *chars.Sieve {
	var starts chars.Sieve
	for _, word := range &recoveryWords {
		starts.Add(caselessStart(word))
	}
	return &starts
})

func caselessStart(s string) uint64 {
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | 0x20202020
}

// mentionAt returns the word for what a mention at a position speaks of, or "".
func mentionAt(text string, at int) string {
	const reach = 32
	for _, word := range &recoveryWords {
		if end := at + len(word); end <= len(text) && strings.EqualFold(text[at:end], word) {
			around := strings.ToLower(text[max(0, at-reach):min(len(text), end+reach)])
			for _, code := range &codeWords {
				if strings.Contains(around, code) {
					return code
				}
			}
		}
	}
	return ""
}

// recoveryCodes finds lists of one-time codes, and recovery phrases. They are
// too short or too plain to tell by their look, so a mention must come first.
func recoveryCodes(hits []match.Hit, text string) []match.Hit {
	starts := recoveryStarts()
	var from, until int // the text that the latest mentions speak for
	var done int
	phrase := false
	search := func() {
		if from = max(from, done); from >= until {
			return
		}
		hits, done = codesIn(hits, text, from, until)
		if phrase {
			var end int
			hits, end = phraseIn(hits, text, from, until)
			done = max(done, end)
		}
	}
	for at := 0; at+4 <= len(text); at++ {
		if !starts.MayHave(caselessStart(text[at : at+4])) {
			continue
		}
		if word := mentionAt(text, at); word != "" {
			if at >= until {
				search()
				from, phrase = at, false
			}
			until, phrase = at+recoveryReach, phrase || word == "phrase" || word == "mnemonic"
		}
	}
	search()
	return hits
}

func isCodeByte(c byte) bool { return chars.IsAlnum(c) || c == '-' }

// codesIn finds codes of one length that follow each other closely, or a
// single one right after its label. It returns how far it read.
func codesIn(hits []match.Hit, text string, at, until int) ([]match.Hit, int) {
	const betweenCodes = 16 // room for a number, or for "Copy"
	var list []match.Hit
	flush := func() {
		if len(list) == 0 {
			return
		}
		label, explicit := labelBefore(text, list[0].Start)
		if said := readLabel(label, explicit).firmness; said == named || said != denied && len(list) >= 2 {
			hits = append(hits, list...)
		}
		list = nil
	}
	for ; at < len(text) && (at < until || len(list) > 0); at++ {
		if len(list) > 0 && at-list[len(list)-1].End > betweenCodes {
			flush()
		}
		start := at
		if at = codeEnd(text, start); !codeLike(text, start, at) && !resembles(text, list, start, at) {
			continue
		}
		if len(list) > 0 && list[0].End-list[0].Start != at-start {
			flush()
		}
		list = append(list, match.Exact(match.Token, start, at))
	}
	flush()
	return hits, at
}

// codeEnd returns the end of a word, or of two short halves such as "1234 5678".
func codeEnd(text string, start int) int {
	end := chars.Skip(text, start, isCodeByte)
	if half := end - start; half >= 3 && half <= 5 && end < len(text) && text[end] == ' ' {
		if second := chars.Skip(text, end+1, isCodeByte); second-end-1 == half && !chars.Wordlike(text[start:end]) && !chars.Wordlike(text[end+1:second]) {
			return second
		}
	}
	return end
}

func codeLike(text string, start, end int) bool {
	code := text[start:end]
	if len(code) < 6 || len(code) > 64 || chars.IsDate(code) || end+1 < len(text) && chars.OneOf(text[end], ".:/@") && chars.IsAlnum(text[end+1]) {
		return false
	}
	t := chars.TextureOf(code)
	return t.Letters+t.Digits >= 6 && (t.Spelled*10 < t.Letters*7 || t.Letters == 0 || t.Switches >= 2) && (t.Digits > 0 || t.Letters >= 8 && !capitalised(code))
}

// resembles takes a code that happens to be pronounceable for one of its list.
func resembles(text string, list []match.Hit, start, end int) bool {
	if len(list) == 0 {
		return false
	}
	first, code := text[list[0].Start:list[0].End], text[start:end]
	return len(first) == len(code) && strings.IndexByte(first, '-') == strings.IndexByte(code, '-') &&
		(chars.Some(code, chars.IsDigit) || !capitalised(code) && chars.Some(code, chars.IsLower) == chars.Some(first, chars.IsLower))
}

func capitalised(word string) bool { return chars.IsUpper(word[0]) && chars.IsLower(word[1]) }

// phraseIn finds twelve or more bare words in a row, numbered or not. It returns how far it read.
func phraseIn(hits []match.Hit, text string, at, until int) ([]match.Hit, int) {
	const leastWords = 12
	var start, end, count int
	for at < len(text) && (at < until || count > 0) {
		at = chars.Skip(text, at, chars.IsSpace)
		stop := chars.Skip(text, at, func(c byte) bool { return !chars.IsSpace(c) })
		switch word := text[at:stop]; {
		case len(word) >= 3 && len(word) <= 8 && chars.Every(word, chars.IsLower) && !strings.Contains(" the and your for ", " "+word+" "):
			if count++; count == 1 {
				start = at
			}
			end = stop
		case len(word) <= 3 && chars.Every(strings.TrimRight(word, ".)"), chars.IsDigit):
		case count >= leastWords:
			return append(hits, match.Exact(match.Token, start, end)), at
		default:
			count = 0
		}
		at = stop
	}
	if count >= leastWords {
		hits = append(hits, match.Exact(match.Token, start, end))
	}
	return hits, at
}
