package scrub

import "strings"

// tokenPrefixes start the credentials of widely used services.
var tokenPrefixes = [...]string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glsa_", "glc_",
	"xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "sk-", "sk_", "rk_live_", "rk_test_", "whsec_",
	"AIza", "ya29.", "GOCSPX-", "1//0", "npm_", "pypi-", "rubygems_", "hf_", "gsk_", "xai-", "r8_", "pplx-",
	"hvs.", "hvb.", "hvr.", "dop_v1_", "doo_v1_", "dor_v1_", "shpat_", "shpca_", "shppa_", "shpss_", "sq0atp-", "sq0csp-",
	"SG.", "xkeysib-", "dckr_pat_", "AGE-SECRET-KEY-1", "lin_api_", "ntn_", "secret_", "tskey-", "ATATT", "ATBB",
	"sntrys_", "sntryu_", "sbp_", "sb_secret_", "pscale_", "pul-", "dp.pt.", "dp.st.", "PMAK-", "NRAK-", "figd_", "ops_", "nfp_",
}

// knownFormat reports whether a token is a credential by its look alone.
func knownFormat(token string) bool {
	const leastBody = 16
	if len(token) < leastBody+3 {
		return false
	}
	if strings.HasPrefix(token, "eyJ") && (strings.Count(token, ".") >= 2 || strings.Contains(token, ".eyJ")) {
		return true // a JSON Web Token
	}
	if len(token) == 20 && (strings.HasPrefix(token, "AKIA") || strings.HasPrefix(token, "ASIA")) {
		return every(token, func(c byte) bool { return isUpper(c) || isDigit(c) })
	}
	for _, prefix := range &tokenPrefixes {
		if token[0] != prefix[0] {
			continue
		}
		if body, ok := strings.CutPrefix(token, prefix); ok && len(body) >= leastBody {
			// A short prefix can begin a slug too.
			if randomLooking(body) || len(prefix) > 3 && len(body) >= 30 && every(body, isAlnum) {
				return true
			}
		}
	}
	return false
}

// botToken reports whether a token is the part of a chat bot's that follows its number.
func botToken(before, token string) bool {
	number, parted := strings.CutSuffix(before, ":")
	return parted && len(token) == 35 && strings.HasPrefix(token, "AA") && len(number)-skipBack(number, len(number), isDigit) >= 8
}

// passwordHash reports whether a word is in the format of crypt(3).
func passwordHash(word string) bool {
	if len(word) < 30 || word[0] != '$' {
		return false
	}
	scheme, _, _ := strings.Cut(word[1:], "$")
	switch scheme {
	case "1", "5", "6", "y", "2a", "2b", "2y", "apr1", "scrypt", "argon2i", "argon2id":
		return true
	}
	return false
}

// privateKeys finds the bodies of PEM and OpenPGP private keys.
func privateKeys(hits []hit, text string) []hit {
	for at := 0; ; {
		found := strings.Index(text[at:], "PRIVATE KEY")
		if found < 0 {
			return hits
		}
		opens := strings.Contains(text[max(0, at+found-24):at+found], "-BEGIN ")
		at += found + len("PRIVATE KEY")
		if !opens {
			continue
		}
		start := skip(text, len(text)-len(strings.TrimPrefix(text[at:], " BLOCK")), func(c byte) bool { return c == '-' || isSpace(c) })
		length := strings.Index(text[start:], "-----")
		if length < 0 { // cut short by the page
			length = len(text) - start
		}
		at = start + length
		body := text[start:at]
		if !strings.HasPrefix(text[at:], "-----END") {
			body = leadingBase64(body)
		}
		if body = strings.TrimSpace(body); len(body) >= 16 && randomLooking(body) {
			hits = append(hits, shownHit(Token, start, start+len(body)))
		}
	}
}

func leadingBase64(text string) string {
	end := 0
	for end < len(text) {
		start := skip(text, end, isSpace)
		stop := skip(text, start, func(c byte) bool { return base64Value(c) >= 0 || c == '=' || c == '\\' })
		if stop-start < 16 {
			break
		}
		end = stop
	}
	return text[:end]
}

// cardAt returns the end of the payment card number that starts at a position, or 0.
func cardAt(text string, start int) int {
	var room [24]byte
	digits, end := room[:0], start
	for at := start; len(digits) < 15; at = end + 1 {
		stop := skip(text, at, isDigit)
		if stop-at < 4 || stop-at > 19 {
			return 0
		}
		digits, end = append(digits, text[at:stop]...), stop
		if end == len(text) || text[end] != ' ' && text[end] != '-' {
			break
		}
	}
	goesOn := end < len(text) && (isAlnum(text[end]) || oneOf(text[end], "-.") && end+1 < len(text) && isAlnum(text[end+1]))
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
