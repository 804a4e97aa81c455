package job

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/origin"
	"keyusher/secret"
)

func newKey(t *testing.T) (ed25519.PrivateKey, PublicKey) {
	path := filepath.Join(t.TempDir(), "key.pem")
	public, err := CreateKey(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := CreateKey(path); err == nil {
		t.Fatal("a key was overwritten")
	}
	key, err := ReadKey(path)
	var parsed PublicKey
	if err != nil || parsed.UnmarshalText([]byte(public.String())) != nil || parsed != Public(key) {
		t.Fatalf("the key did not come back: %v", err)
	}
	return key, public
}

func raw(key ed25519.PrivateKey, header, payload string) string {
	encode := base64.RawURLEncoding.EncodeToString
	input := encode([]byte(header)) + "." + encode([]byte(payload))
	return input + "." + encode(ed25519.Sign(key, []byte(input)))
}

func code(err error) string {
	if err == nil {
		return "ok"
	}
	return fault.From(err).Code
}

func TestVerify(t *testing.T) {
	key, public := newKey(t)
	stranger, _ := newKey(t)
	folder := t.TempDir()
	if err := os.Symlink(t.TempDir(), filepath.Join(folder, "out")); err != nil {
		t.Fatal(err)
	}
	trust := Trust{Dispatchers: map[string]Dispatcher{"platform": {
		Key: public, Secrets: []string{"team:apps"}, Origins: Origins{{Origin: origin.Of("https://crm.test")}}, Folders: []string{folder},
		Grants: secret.Grants{secret.GrantPictures},
	}}}
	const header = `{"alg":"EdDSA","typ":"keyusher-job+jwt"}`
	in := func(d time.Duration) string { return fmt.Sprint(time.Now().Add(d).Unix()) }
	payload := func(claim, value string) string {
		claims := map[string]json.RawMessage{
			"jti": []byte(`"j1"`), "exp": []byte(in(time.Hour)), "url": []byte(`"https://crm.test/in"`), "secret": []byte(`"team:apps/crm"`),
		}
		if claims[claim] = []byte(value); value == "" {
			delete(claims, claim)
		}
		text, _ := json.Marshal(claims)
		return string(text)
	}
	with := func(claim, value string) string { return raw(key, header, payload(claim, value)) }
	good := payload("iss", `"anyone"`)

	for name, c := range map[string][2]string{
		"good":               {raw(key, header, good) + "\n", "ok"},
		"granted folder":     {with("upload_dir", `"`+folder+`"`), "ok"},
		"allowed grant":      {with("grants", `["pictures"]`), "ok"},
		"other grant":        {with("grants", `["pictures","confirm"]`), "job_not_allowed"},
		"unknown grant":      {with("grants", `["cookies"]`), "job_malformed"},
		"stranger":           {raw(stranger, header, good), "job_forged"},
		"no algorithm":       {raw(key, `{"alg":"none","typ":"keyusher-job+jwt"}`, good), "job_malformed"},
		"another kind":       {raw(key, `{"alg":"EdDSA","typ":"keyusher-dispatcher+jwt"}`, good), "job_malformed"},
		"not a JWS":          {"hello", "job_malformed"},
		"oversized":          {with("iss", `"`+strings.Repeat("x", MaxSize)+`"`), "job_too_large"},
		"expired":            {with("exp", in(-time.Second)), "job_expired"},
		"early":              {with("nbf", in(10*time.Minute)), "job_expired"},
		"no expiry":          {with("exp", ""), "job_malformed"},
		"milliseconds":       {with("exp", in(time.Hour)+"000"), "job_malformed"},
		"no id":              {with("jti", ""), "job_malformed"},
		"a password":         {with("password", `"hunter2hunter2"`), "job_malformed"},
		"password in URL":    {with("url", `"https://a:hunter2hunter2@crm.test"`), "bad_url"},
		"unknown action":     {with("allow", `["eval"]`), "job_malformed"},
		"other secret":       {with("secret", `"team:apps-admin"`), "job_not_allowed"},
		"climbing secret":    {with("secret", `"team:apps/../root"`), "bad_secret_ref"},
		"other origin":       {with("origins", `["https://other.test"]`), "job_not_allowed"},
		"other reach":        {with("reach", `["http://intranet.test"]`), "job_not_allowed"},
		"other audience":     {with("aud", `"staging"`), "job_not_allowed"},
		"folder above":       {with("upload_dir", `"`+folder+`/.."`), "job_not_allowed"},
		"folder behind link": {with("download_dir", `"`+folder+`/out"`), "job_not_allowed"},
	} {
		_, err := trust.Verify(c[0])
		if code(err) != c[1] || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s: got %v, want %s", name, err, c[1])
		}
	}

	token, _ := SignDispatcher(key, ValidFor(time.Hour))
	if name, err := trust.VerifyDispatcher(token); name != "platform" || err != nil {
		t.Errorf("the dispatcher's token: %q, %v", name, err)
	}
	if _, err := trust.VerifyDispatcher(raw(key, header, good)); err == nil {
		t.Error("a job passed for its dispatcher's token")
	}
	trust.Audience = "production"
	if _, err := trust.Verify(raw(key, header, good)); code(err) != "job_not_allowed" {
		t.Errorf("a job for no audience: %v", err)
	}
}

func TestACarrierCannotChangeAJob(t *testing.T) {
	key, public := newKey(t)
	trust := Trust{Dispatchers: map[string]Dispatcher{"a": {Key: public, Secrets: []string{"team:"}, Origins: Origins{{Any: true}}}}}
	signed, err := Sign(key, Claims{URL: "https://crm.test", Secret: "team:crm", Allow: []string{}, Validity: ValidFor(time.Hour)})
	if err != nil {
		t.Fatal(err)
	}
	job, err := trust.Verify(signed)
	if err != nil || !slices.Equal(job.Actions(), []api.Op{api.Screenshot, api.Tabs, api.View, api.Wait}) {
		t.Fatalf("an empty allow list gave %v, %v", job.Actions(), err)
	}
	rapid.Check(t, func(t *rapid.T) {
		parts := strings.Split(signed, ".")
		at := rapid.IntRange(0, 2).Draw(t, "part")
		part, _ := base64.RawURLEncoding.DecodeString(parts[at])
		part[rapid.IntRange(0, len(part)-1).Draw(t, "byte")] ^= rapid.ByteMin(1).Draw(t, "bits")
		parts[at] = base64.RawURLEncoding.EncodeToString(part)
		if _, err := trust.Verify(strings.Join(parts, ".")); err == nil {
			t.Fatal("a changed job verified")
		}
	})
}
