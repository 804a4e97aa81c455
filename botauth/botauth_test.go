//go:build services

package botauth_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"slices"
	"testing"
	"time"

	"keyusher/botauth"
	"keyusher/botauth/botauthtest"
	"keyusher/origin"
)

func TestTheVerifierAcceptsWhatIsSignedAndNoMore(t *testing.T) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	signer, err := botauth.New(key, origin.Of("https://agent.example.com"))
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	directory, err := signer.Directory(now)
	if err != nil || bytes.Contains(directory.Body, []byte(base64.RawURLEncoding.EncodeToString(key.Seed()))) {
		t.Fatalf("the directory is %s (%v)", directory.Body, err)
	}
	request := func(signedFor, sentTo string, at time.Time) botauthtest.Message {
		return botauthtest.Message{URL: sentTo, Header: signer.Headers(origin.Of(signedFor), at)}
	}
	const shop = "https://shop.example.com/login"
	renamed := request(shop, shop, now)
	renamed.Header.Set("Signature-Agent", `"https://other.example.com"`)

	got := botauthtest.Verify(t, directory.Body,
		botauthtest.Message{URL: directory.URL, Header: directory.Header, IsReply: true},
		request("HTTPS://Shop.example.com:443", shop, now),
		request("http://[::1]:8080", "http://[::1]:8080/", now),
		request("https://bücher.example", "https://bücher.example/", now),
		request(shop, shop, now.Add(20*time.Second)),
		request(shop, "https://bank.example.com/login", now),
		renamed,
		request(shop, shop, now.Add(-3*time.Minute)))
	if want := []string{"", "", "", "", "", "invalid signature", "invalid signature", "Signature expired"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
