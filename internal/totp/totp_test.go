package totp

import (
	"encoding/base32"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyusher/fault"
)

func seedOf(size int) string {
	return base32.StdEncoding.EncodeToString([]byte(strings.Repeat("1234567890", 7)[:size]))
}

// The digits are those of RFC 6238, appendix B, at 1111111109 seconds.
func TestCodes(t *testing.T) {
	for text, want := range map[string]string{
		seedOf(20): "081804",
		" gezd gnbv-gy3t qojq\u00a0gezd gnbv gy3t qojq\n":                            "081804",
		"otpauth://totp/100% #1 Co:me?digits=8&secret=" + seedOf(20):                 "07081804",
		"OTPAUTH://TOTP/x?Secret=" + seedOf(32) + "&amp;algorithm=sha256&digits=8":   "68084774",
		"otpauth://totp/x?algorithm=SHA-512&digits=8&period=30&secret=" + seedOf(64): "25091201",
	} {
		key, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		code, err := key.Code(time.Unix(1111111109, 0))
		if err != nil || code.Value.Reveal() != want || code.Expires.Unix() != 1111111110 {
			t.Errorf("%s: got %s until %d, %v; want %s", text, code.Value.Reveal(), code.Expires.Unix(), err, want)
		}
	}
}

// RFC 4226, appendix D, gives the whole number for each counter.
func TestTenDigits(t *testing.T) {
	key, _ := New(seedOf(20), Settings{Digits: "10"})
	for counter, want := range []string{"1284755224", "1094287082", "0137359152"} {
		if code, err := key.Code(time.Unix(int64(counter)*30, 0)); err != nil || code.Value.Reveal() != want {
			t.Errorf("got %s, %v; want %s", code.Value.Reveal(), err, want)
		}
	}
}

func TestSteam(t *testing.T) {
	// RFC 4226 gives 1284755224 for this seed's first counter, which is GG5F5 in Steam's letters.
	for _, text := range []string{"steam://" + seedOf(20), "otpauth://totp/x?encoder=steam&secret=" + seedOf(20)} {
		key, _ := Parse(text)
		if code, err := key.Code(time.Unix(1, 0)); err != nil || code.Value.Reveal() != "GG5F5" {
			t.Errorf("%s: got %s, %v", text, code.Value.Reveal(), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	const uri = "otpauth://totp/x?secret=JBSWY3DPEHPK3PXP"
	for _, text := range []string{
		"234567", "JBSWY3DP0189JBSW", "otpauth://totp/x", "otpauth://hotp/x?secret=JBSWY3DPEHPK3PXP",
		"otpauth-migration://offline?data=JBSWY3DP", uri + "&period=0", uri + "&digits=40", uri + "&algorithm=MD5",
	} {
		_, err := Parse(text)
		if err == nil || fault.From(err).Code != "bad_totp" || strings.Contains(err.Error(), "JBSW") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestURIKeepsTheKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := base32.StdEncoding.EncodeToString(rapid.SliceOfN(rapid.Byte(), 10, 64).Draw(t, "seed"))
		key, err := New(seed, Settings{
			Algorithm: rapid.SampledFrom([]string{"", "SHA256", "HMAC-SHA-512"}).Draw(t, "algorithm"),
			Digits:    fmt.Sprint(rapid.IntRange(4, 10).Draw(t, "digits")),
			Period:    fmt.Sprint(rapid.IntRange(1, maxPeriod).Draw(t, "period")),
			Steam:     rapid.Bool().Draw(t, "steam"),
		})
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(key.URI().Reveal())
		if err != nil {
			t.Fatal(err)
		}
		at := time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "at"), 0)
		want, _ := key.Code(at)
		got, _ := again.Code(at)
		if got.Value.Reveal() != want.Value.Reveal() || !got.Expires.Equal(want.Expires) || !got.Expires.After(at) {
			t.Fatal("the stored key gives another code")
		}
		if strings.Contains(fmt.Sprintf("%v %+v %#v", key, key, key), key.Seed().Reveal()) {
			t.Fatal("a key prints its seed")
		}
	})
}
