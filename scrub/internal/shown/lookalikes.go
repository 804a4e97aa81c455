package shown

import (
	"regexp"
	"strings"
	"sync"

	"keyusher/scrub/internal/chars"
)

// withoutMenu returns the text, blank where an entry of a menu names a
// credential. That leads to another page, and says nothing of this one.
func (s *Source) withoutMenu() string {
	if s.Menu == nil {
		return s.Text
	}
	var out strings.Builder
	for start, end := range s.Menu {
		if entry := s.Text[start:end]; strings.Count(entry, " ") < labelWords && cueWords().Match(entry)&cueCredential != 0 {
			out.WriteString(s.Text[out.Len():start] + strings.Repeat("-", len(entry)))
		}
	}
	return out.String() + s.Text[out.Len():]
}

// isCacheKey reports whether a value is called a key and no more, where the talk is of a cache.
func (s *finder) isCacheKey(start, end int, said reading) bool {
	before, _ := s.context(start, end)
	line := before[strings.LastIndexByte(before, '\n')+1:]
	cues := said.cues | cueWords().MatchName(line)
	if name, _, parted := strings.Cut(s.Text[start:end], "-"); parted && name != "key" && (chars.Wordlike(name) || len(name) <= chars.Few) {
		cues |= cueWords().MatchName(before) & cueCache // as in "linux-deps-5d41…", a few lines down
	}
	if s.Setting != nil && cues&cueCredential == cueKey {
		cues |= cueWords().MatchName(s.Setting(start, end).Heading) & (cueCache | cueCredential)
	}
	return cues&(cueCache|cueCredential|cueYours|cueOnce) == cueCache|cueKey && !strings.Contains(line, "_KEY")
}

// isReference reports whether a word is a program's name for a credential, as in "key = cfg.apiKey2".
func (s *finder) isReference(start, end int) bool {
	path := strings.TrimRight(s.Text[start:end], ",;)")
	dot := strings.LastIndexByte(path, '.')
	if dot <= 0 || !chars.Every(path, func(c byte) bool { return chars.IsAlnum(c) || c == '.' || c == '_' }) {
		return false
	}
	for name := range strings.SplitSeq(path[:dot], ".") {
		if name == "" || !chars.Everyday(name) && !chars.TextureOf(name).Wordy() {
			return false
		}
	}
	cues := cueWords().MatchName(path[dot:])
	// "Password: my.Password1" is a poor password, but "password = my.Password1" is code.
	return !chars.RandomLooking(path[dot:]) && (cues&(cueSecret|cueKey) != 0 && cues&cuePassword == 0 && !s.followsPassword(start) ||
		cues&cueCredential != 0 && strings.HasSuffix(s.Text[:start], "= "))
}

func (s *finder) followsPassword(at int) bool {
	return readLabel(labelBefore(s.Text, at)).cues&cuePassword != 0
}

// placeholder matches a variable, a template's gap, a call or a row of stars.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[$#%]?[{(<\[].*[})>\]]\w?|[$#]?\{[{\w].*|%\w+%|\$(?:[A-Z_\d]+|[a-z_]+(?:[A-Z][a-z]+)*\d?)(?:[.:[].*)?|[\w.]+\(\w*\)|[*xX.]+)$`)
})

// standsIn reports whether a value only says where a password goes, as
// "$DB_PASS" and "your password" do. Random letters spell a short cue by chance.
func standsIn(value string) bool {
	return placeholder().MatchString(value) ||
		cueWords().MatchName(value)&(cueCredential|cueYours|cueStandIn) != 0 && chars.TextureOf(value).Gibberish <= chars.Few &&
			!chars.RandomLooking(value) && !hasSymbol(value) && groupsEnd(value, 0) == 0
}
