package shown

import (
	"regexp"
	"strings"
	"sync"

	"keyusher/scrub/internal/chars"
	"keyusher/scrub/internal/match"
)

// tokenPrefixes start the credentials of widely used services.
var tokenPrefixes = [...]string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glsa_", "glc_",
	"xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "sk-", "sk_", "rk_live_", "rk_test_", "whsec_",
	"AIza", "ya29.", "GOCSPX-", "1//0", "npm_", "pypi-", "rubygems_", "hf_", "gsk_", "xai-", "r8_", "pplx-",
	"hvs.", "hvb.", "hvr.", "dop_v1_", "doo_v1_", "dor_v1_", "shpat_", "shpca_", "shppa_", "shpss_", "sq0atp-", "sq0csp-",
	"SG.", "xkeysib-", "dckr_pat_", "AGE-SECRET-KEY-1", "lin_api_", "ntn_", "secret_", "tskey-", "ATATT", "ATBB",
	"sntrys_", "sntryu_", "sbp_", "sb_secret_", "pscale_", "pul-", "dp.pt.", "dp.st.", "PMAK-", "NRAK-", "figd_", "ops_", "nfp_",
	"glcbt-", "glffct-", "glft-", "glimt-", "glagent-", "glsoat-", "GR1348941", "xoxe.", "rk_prod_", "sgp_", "pnu_", "rdme_", "shippo_",
	"duffel_", "dt0c01.", "CLOJARS_", "fio-u-", "fo1_", "fm1a_", "fm1r_", "fm2_", "HRKU-", "api_org_", "s-s4t2", "tk-us-", "sha256~",
	"sm_aat_", "sm_pat_", "sm_sat_", "bedrock-api-key-", "eyJrIjoi", "hooks.slack.com/",
}

// tokenShapes are the formats whose mark is too slight to go by alone, or does
// not come first. A test holds both lists to the rules of gitleaks.
var tokenShapes = sync.OnceValue(func() *regexp.Regexp {
	const alnum, hex, caps, url, base64 = `[[:alnum:]]`, `[[:xdigit:]]`, `[A-Z0-9]`, `[\w-]`, `[[:alnum:]+/]`
	return regexp.MustCompile(`^(?:` + strings.Join([]string{
		`(?:A[KSB]IA|ACCA|A3T.)` + caps + `{16}`, `ABSK` + base64 + `{100,}=*`, // Amazon
		`LTAI` + alnum + `{20}`,                            // Alibaba
		`...\dQ~[\w~.-]{30,34}`,                            // Microsoft
		`A3(?:-` + caps + `{5,11}){5,6}`,                   // 1Password
		`(?:AKCp|cmVmd|EZ[AT]K)` + alnum + `{54,}`,         // JFrog, EasyPost
		`EAA` + alnum + `{100,}`, `EAAA` + url + `{22,60}`, // Meta, Square
		`(?:dapi|SK)` + hex + `{32}(?:-\d)?`,           // Databricks, Twilio
		`(?:p8e|ico|API)-` + alnum + `{26,32}`,         // Adobe, Infracost, Octopus
		`4b1d` + alnum + `{38}`,                        // ClickHouse
		`v1\.0-` + hex + `{24}-` + hex + `+`,           // Cloudflare
		`pat` + alnum + `{14}\.` + hex + `{64}`,        // Airtable
		`[ps]at(?:\.` + url + `{20,24}){3}`,            // Harness
		`s\.` + alnum + `{24}`, `\w+\.atlasv1\..{40,}`, // HashiCorp
		`[a-z]+_\w+\.\w+\.acc[_-].{40,}`,                                      // Authress
		`\w{36}_mmk`,                                                          // MaxMind
		`FLWSECK[\w-]{12,}`,                                                   // Flutterwave
		`[sr]k_(?:live|test|prod)_` + alnum + `{10,}`,                         // Stripe
		`(?:xox[abeoprs]|xapp)(?:-\d+)+-?[\w-]*`, `xox[ar]-` + alnum + `{8,}`, // Slack
		`ZXlK[\w+/-]{40,}=*`, // a JSON Web Token in base64
	}, "|") + `)$`)
})

// knownFormat reports whether a token is a credential by its look alone.
func knownFormat(token string) bool {
	const leastBody, enough = 16, 256
	if len(token) < leastBody-3 {
		return false
	}
	if strings.HasPrefix(token, "eyJ") && (strings.Count(token, ".") >= 2 || strings.Contains(token, ".eyJ")) {
		return true // a JSON Web Token
	}
	for _, prefix := range &tokenPrefixes {
		if token[0] != prefix[0] {
			continue
		}
		if body, ok := strings.CutPrefix(token, prefix); ok && len(body) >= leastBody {
			// A short prefix can begin a slug too.
			if chars.RandomLooking(body) || len(prefix) > 3 && len(body) >= 30 && chars.Every(body, chars.IsAlnum) {
				return true
			}
		}
	}
	token = token[:min(len(token), enough)]
	return tokenShapes().MatchString(token) && !chars.TextureOf(token[len(token)/4:]).Wordy()
}

// followsAppNumber reports whether a token is the part of a bot's or an app's that follows its number.
func followsAppNumber(before, token string) bool {
	if len(token) < 27 || len(token) > 40 || before == "" {
		return false
	}
	sign := len(before) - 1
	digits := sign - chars.SkipBack(before, sign, chars.IsDigit)
	return before[sign] == ':' && digits >= 8 && len(token) == 35 && strings.HasPrefix(token, "AA") ||
		chars.OneOf(before[sign], "|%") && digits >= 15 && chars.RandomLooking(token)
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
func privateKeys(hits []match.Hit, text string) []match.Hit {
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
		start := chars.Skip(text, len(text)-len(strings.TrimPrefix(text[at:], " BLOCK")), func(c byte) bool { return c == '-' || chars.IsSpace(c) })
		length := strings.Index(text[start:], "-----")
		if length < 0 { // cut short by the page
			length = len(text) - start
		}
		at = start + length
		body := text[start:at]
		if !strings.HasPrefix(text[at:], "-----END") {
			body = leadingBase64(body)
		}
		if body = strings.TrimSpace(body); len(body) >= 16 && chars.RandomLooking(body) {
			hits = append(hits, match.Exact(match.Token, start, start+len(body)))
		}
	}
}

func leadingBase64(text string) string {
	end := 0
	for end < len(text) {
		start := chars.Skip(text, end, chars.IsSpace)
		stop := chars.Skip(text, start, func(c byte) bool { return chars.IsAlnum(c) || chars.OneOf(c, `+/-_=\`) })
		if stop-start < 16 {
			break
		}
		end = stop
	}
	return text[:end]
}
