package backend

import (
	"cmp"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/tobischo/gokeepasslib/v3"

	"keyusher/fault"
	"keyusher/internal/totp"
	"keyusher/secret"
)

// keePassFieldPrefix marks an attribute as a form's field, as it does for
// KeePassXC's browser extension.
const keePassFieldPrefix = "KPH:"

// keePassEntries are a file's entries by uuidKey.
type keePassEntries map[string]*gokeepasslib.Entry

func (all keePassEntries) values(entry *gokeepasslib.Entry) (Values, error) {
	username, usernameErr := all.expand(entry, entry.GetContent("UserName"))
	password, passwordErr := all.expand(entry, entry.GetPassword())
	// Typing the placeholder itself would count as a wrong password.
	if err := cmp.Or(usernameErr, passwordErr); err != nil {
		return Values{}, err
	}
	v := Values{Username: secret.New(username), Password: secret.New(password)}
	for _, attribute := range entry.Values {
		field, isField := strings.CutPrefix(attribute.Key, keePassFieldPrefix)
		if !isField {
			continue
		}
		// A field that cannot be filled in, most often {TOTP}, is left to the login to fill or ask for.
		if value, err := all.expand(entry, attribute.Value.Content); err == nil {
			v.SetField(strings.TrimSpace(field), value)
		}
	}
	var err error
	v.TOTP, err = keePassTOTP(entry.GetContent)
	return v, err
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
