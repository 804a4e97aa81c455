package backend

import (
	"cmp"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/tobischo/gokeepasslib/v3"

	"keyusher/fault"
	"keyusher/internal/totp"
	"keyusher/scrub"
)

const (
	// keePassFieldPrefix marks an attribute as a form's field, as it does for
	// KeePassXC's browser extension.
	keePassFieldPrefix = "KPH:"
	maxReferences      = 10
)

// reference matches the placeholder that KeePassXC writes when it clones an entry.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\{REF:([UP])@I:([0-9a-f]{32})\}`) })

// keePassEntries are a file's entries by uuidKey.
type keePassEntries map[string]*gokeepasslib.Entry

func (all keePassEntries) values(entry *gokeepasslib.Entry) (Values, error) {
	username, password := all.resolve(entry.GetContent("UserName")), all.resolve(entry.GetPassword())
	// Typing the placeholder itself would count as a wrong password.
	if strings.Contains(strings.ToUpper(username+password), "{REF:") {
		return Values{}, fault.New("secret_malformed", "a {REF:…} placeholder cannot be followed",
			"refer by UUID to another entry's username or password, or store the value itself")
	}
	v := Values{Username: scrub.NewSecret(username), Password: scrub.NewSecret(password)}
	for _, attribute := range entry.Values {
		if field, ok := strings.CutPrefix(attribute.Key, keePassFieldPrefix); ok {
			v.SetField(strings.TrimSpace(field), attribute.Value.Content)
		}
	}
	var err error
	v.TOTP, err = keePassTOTP(entry.GetContent)
	return v, err
}

// resolve follows references, and leaves in place one that is broken or circular.
func (all keePassEntries) resolve(value string) string {
	for range maxReferences {
		match := reference().FindStringSubmatch(value)
		if match == nil || all[uuidKey(match[2])] == nil {
			break
		}
		field := "Password"
		if strings.EqualFold(match[1], "U") {
			field = "UserName"
		}
		value = strings.Replace(value, match[0], all[uuidKey(match[2])].GetContent(field), 1)
	}
	return value
}

// keePassTOTP reads the layouts of KeePassXC, of the older plug-ins, and of KeePass 2.
func keePassTOTP(attribute func(string) string) (totp.Key, error) {
	if otp := attribute("otp"); otp != "" {
		if query, err := url.ParseQuery(otp); err == nil && query.Has("key") { // KeeOtp's form
			return totp.New(query.Get("key"), totp.Settings{Algorithm: query.Get("otpHashMode"), Digits: query.Get("size"), Period: query.Get("step")})
		}
		return totp.Parse(otp)
	}
	if seed := attribute("TOTP Seed"); seed != "" {
		period, rest, _ := strings.Cut(attribute("TOTP Settings"), ";")
		digits, _, _ := strings.Cut(rest, ";")
		return totp.New(seed, totp.Settings{Period: period, Digits: digits, Steam: digits == "S"})
	}
	plain, inHex, inBase64 := attribute("TimeOtp-Secret"), attribute("TimeOtp-Secret-Hex"), attribute("TimeOtp-Secret-Base64")
	seed := attribute("TimeOtp-Secret-Base32")
	if cmp.Or(plain, inHex, inBase64, seed) == "" {
		return totp.Key{}, nil
	}
	raw, err := []byte(plain), error(nil)
	switch {
	case plain != "" || seed != "":
	case inHex != "":
		raw, err = hex.DecodeString(strings.Join(strings.Fields(inHex), ""))
	default:
		raw, err = base64.StdEncoding.DecodeString(strings.TrimSpace(inBase64))
	}
	if err != nil {
		return totp.Key{}, fault.New("bad_totp", "a TimeOtp-Secret attribute is not in the encoding that it names", "set up its TOTP again in KeePass")
	}
	return totp.New(cmp.Or(base32.StdEncoding.EncodeToString(raw), seed), totp.Settings{
		Algorithm: attribute("TimeOtp-Algorithm"), Digits: attribute("TimeOtp-Length"), Period: attribute("TimeOtp-Period"),
	})
}
