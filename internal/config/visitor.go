package config

import (
	"keyusher/botauth"
	"keyusher/internal/job"
	"keyusher/origin"
)

// Visitor is what sites are told of who visits them.
type Visitor struct {
	Languages []string `toml:"languages"`
	TimeZone  string   `toml:"time_zone"`
	// KeyFile signs requests. Its public half is in the key directory at Directory.
	KeyFile   string        `toml:"key_file"`
	Directory origin.Origin `toml:"directory"`
}

func (v Visitor) validate() error {
	switch {
	case (v.KeyFile == "") != v.Directory.Opaque():
		return bad("visitor.key_file", "and visitor.directory go together",
			"set both: a key from `keyusher keygen FILE`, and the https origin that will serve what `keyusher directory` prints")
	case v.KeyFile != "" && !v.Directory.Secure():
		return bad("visitor.directory", "is not https, so no site would trust it", `write it like "https://agent.example.com"`)
	}
	return nil
}

// Signer reads the key. It returns nil if none is set.
func (v Visitor) Signer() (*botauth.Signer, error) {
	if v.KeyFile == "" {
		return nil, nil
	}
	key, err := job.ReadKey(v.KeyFile)
	if err != nil {
		return nil, err
	}
	return botauth.New(key, v.Directory)
}
