package backend_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"keyusher/internal/backend"
)

func TestTheManualsSettingsExist(t *testing.T) {
	var examples strings.Builder
	for _, block := range strings.Split(string(must(os.ReadFile("../../docs/backends.md"))), "```toml\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		examples.WriteString(example)
	}
	var file struct{ Backends backend.Config }
	if err := toml.NewDecoder(strings.NewReader(examples.String())).DisallowUnknownFields().Decode(&file); err != nil {
		t.Fatal(err)
	}
	if cfg := file.Backends; len(cfg.Vault) == 0 || len(cfg.KeePass) == 0 || len(cfg.Command) == 0 {
		t.Errorf("a kind of back end has no example: %+v", cfg)
	}
	for name, recipe := range file.Backends.Command {
		recipe.Run[0] = "cat" // in place of a program that may not be installed
		open(t, backend.Config{Command: map[string]backend.CommandConfig{name: recipe}})
	}
}
