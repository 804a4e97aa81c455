// Package totp reads one-time password seeds as sites and password managers
// write them, and makes their codes.
package totp

import (
	"cmp"
	"encoding/base32"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/hotp"

	"keyusher/fault"
	"keyusher/secret"
)

const (
	// A seed shorter than this is a one-time code or a word pasted by mistake.
	minSeedLetters = 10
	steamDigits    = 5
	maxPeriod      = 3600
)

// Key is a checked seed with its settings. The zero Key is empty.
type Key struct {
	seed      secret.Value
	algorithm otp.Algorithm
	encoder   otp.Encoder
	digits    int
	period    int64
}

// Settings are a key's parameters as text. Empty ones mean SHA-1, six digits
// and thirty seconds.
type Settings struct {
	Algorithm, Digits, Period string
	// Steam selects Steam Guard's five-letter codes.
	Steam bool
}

// Parse reads a base32 seed, an otpauth URI, or steam://SEED. Blank text gives
// the empty Key.
func Parse(text string) (Key, error) {
	text = strings.TrimSpace(text)
	scheme, rest, isURI := strings.Cut(text, "://")
	switch {
	case text == "":
		return Key{}, nil
	case !isURI:
		return New(text, Settings{})
	case strings.EqualFold(scheme, "steam"):
		return New(rest, Settings{Steam: true})
	case !strings.EqualFold(scheme, "otpauth"):
		return Key{}, malformed("is a link, but not an otpauth:// one")
	}
	// The label is skipped unparsed: issuers leave '%', '#' and spaces in it.
	label, rawQuery, _ := strings.Cut(strings.ToLower(rest), "?")
	kind, _, _ := strings.Cut(label, "/")
	if kind != "totp" && kind != "steam" {
		return Key{}, malformed("is not time-based")
	}
	query := url.Values{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(rawQuery, "&amp;", "&"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(value); err == nil {
			value = plain
		}
		query.Add(name, value)
	}
	return New(query.Get("secret"), Settings{
		Algorithm: query.Get("algorithm"),
		Digits:    query.Get("digits"),
		Period:    query.Get("period"),
		Steam:     kind == "steam" || query.Get("encoder") == "steam",
	})
}

// New checks a base32 seed, in any letter case and grouping, and its settings.
func New(seed string, settings Settings) (Key, error) {
	seed = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' || r == '=' {
			return -1
		}
		return unicode.ToUpper(r)
	}, seed)
	if len(seed) < minSeedLetters {
		return Key{}, malformed("is too short to be a seed")
	}
	padding := strings.Repeat("=", (8-len(seed)%8)%8)
	if _, err := base32.StdEncoding.DecodeString(seed + padding); err != nil {
		return Key{}, malformed("is not base32")
	}
	key := Key{seed: secret.New(seed)}

	switch strings.NewReplacer("HMAC", "", "-", "").Replace(strings.ToUpper(settings.Algorithm)) {
	case "", "SHA1":
		key.algorithm = otp.AlgorithmSHA1
	case "SHA256":
		key.algorithm = otp.AlgorithmSHA256
	case "SHA512":
		key.algorithm = otp.AlgorithmSHA512
	default:
		return Key{}, malformed("names an algorithm other than SHA-1, SHA-256 and SHA-512")
	}
	var err error
	key.period, err = strconv.ParseInt(cmp.Or(settings.Period, "30"), 10, 64)
	if err != nil || key.period < 1 || key.period > maxPeriod {
		return Key{}, malformed("has a period outside 1 to 3600 seconds")
	}
	if settings.Steam {
		key.encoder, key.digits = otp.EncoderSteam, steamDigits
		return key, nil
	}
	key.digits, err = strconv.Atoi(cmp.Or(settings.Digits, "6"))
	if err != nil || key.digits < 4 || key.digits > 10 {
		return Key{}, malformed("has a code length outside 4 to 10 digits")
	}
	return key, nil
}

func malformed(cause string) error {
	return fault.New("bad_totp", "the TOTP key "+cause,
		"give the base32 set-up key that the site showed beside its QR code, or the otpauth://totp/ link inside that code")
}

// Empty reports whether there is no key.
func (k Key) Empty() bool { return k.seed.Empty() }

// Seed returns the seed in upper-case base32 without padding.
func (k Key) Seed() secret.Value { return k.seed }

// URI returns the text from which Parse makes the same Key.
func (k Key) URI() secret.Value {
	if k.Empty() {
		return secret.Value{}
	}
	uri := fmt.Sprintf("otpauth://totp/?secret=%s&algorithm=%s&digits=%d&period=%d",
		k.seed.Reveal(), k.algorithm, k.digits, k.period)
	if k.encoder == otp.EncoderSteam {
		uri += "&encoder=steam"
	}
	return secret.New(uri)
}

// Code returns the code that is valid at a time.
func (k Key) Code(at time.Time) (secret.Code, error) {
	if k.Empty() {
		return secret.Code{}, malformed("is missing")
	}
	value, err := hotp.GenerateCodeCustom(k.seed.Reveal(), uint64(at.Unix()/k.period),
		hotp.ValidateOpts{Digits: otp.Digits(k.digits), Algorithm: k.algorithm, Encoder: k.encoder})
	if err != nil {
		return secret.Code{}, malformed("is not base32")
	}
	return secret.Code{Value: secret.New(value), Expires: PeriodEnd(at, k.period)}, nil
}

// PeriodEnd returns the end of the period, in seconds, that holds a time.
func PeriodEnd(at time.Time, period int64) time.Time {
	return time.Unix((at.Unix()/period+1)*period, 0)
}
