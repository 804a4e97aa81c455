package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
	"keyusher/internal/config"
)

// checkSettings refuses settings through which the owner's agents would get a
// secret, or a say in what the worker runs or trusts. It returns the owner's
// files that the worker needs and that give them neither.
func (in *installation) checkSettings(at place) (ownersFiles []string, err error) {
	cfg, err := loadSettings(at)
	if err != nil {
		return nil, err
	}
	for _, keepass := range cfg.Backends.KeePass {
		ownersFiles = append(ownersFiles, keepass.File)
		if keepass.PasswordFile != "" {
			ownersFiles = append(ownersFiles, keepass.KeyFile)
		}
	}
	for _, agent := range cfg.Agents {
		ownersFiles = append(ownersFiles, agent.TokenFile)
	}
	ownersFiles = slices.DeleteFunc(ownersFiles, func(path string) bool {
		return path == "" || inside(at.Home, path) || !in.owner.canReplace(path)
	})

	named := cfg.Files()
	for _, command := range cfg.Backends.Command {
		for _, word := range command.Run {
			named = append(named, config.File{Setting: "run", Path: word})
		}
	}
	for _, file := range named {
		if !filepath.IsAbs(file.Path) || file.Setting == "folders" || inside(at.Home, file.Path) || slices.Contains(ownersFiles, file.Path) {
			continue
		}
		if in.owner.canReplace(file.Path) || holdsSecret(file.Setting) && in.owner.canRead(file.Path) {
			return nil, fault.New("bad_config", fmt.Sprintf("%s names %s as %s, which is in reach of %s's agents", at.Config(), file.Path, file.Setting, in.owner.name),
				fmt.Sprintf("move it into %s and name it there; a program belongs in a folder of root's", at.Home))
		}
	}
	return ownersFiles, nil
}

func holdsSecret(setting string) bool {
	return strings.HasSuffix(setting, "_file") && setting != "ca_file" && setting != "cert_file"
}

// loadSettings reads them as the folder's user would, to whom ~ is their own.
func loadSettings(at place) (cfg config.Config, err error) {
	if err := os.Setenv("HOME", at.user.home); err != nil {
		return cfg, err
	}
	err = at.user.act(func() (err error) {
		cfg, err = config.Load(at.Home, "")
		return err
	})
	return cfg, err
}

// settingsFor returns a folder's settings, with each path naming the same file after a move.
func (in *installation) settingsFor(at place, to api.Home) (string, error) {
	var text []byte
	err := at.user.act(func() (err error) { text, err = os.ReadFile(at.Config()); return err })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	from := at.Home
	var pairs []string
	for _, quote := range []string{`"`, `'`} {
		moved := quote + string(to) + "/"
		pairs = append(pairs, quote+string(from)+"/", moved)
		if from == in.name.Home() {
			pairs = append(pairs, quote+"~/", moved)
			continue
		}
		if below, ok := strings.CutPrefix(string(from), in.owner.home+"/"); ok {
			pairs = append(pairs, quote+"~/"+below+"/", moved)
		}
		pairs = append(pairs, quote+"~/", quote+in.owner.home+"/", quote+"../", quote+filepath.Dir(string(from))+"/")
	}
	return strings.NewReplacer(pairs...).Replace(string(backend.DecodeText(text))), nil
}

// outline lists what settings set, without the values, which may hold a password.
func outline(settings string) string {
	var names []string
	for line := range strings.Lines(settings) {
		if name, _, sets := strings.Cut(strings.TrimSpace(line), "="); !strings.HasPrefix(name, "#") && (sets || strings.HasPrefix(name, "[")) {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return strings.Join(names, " ")
}

func inside(home api.Home, path string) bool {
	return strings.HasPrefix(filepath.Clean(path), string(home)+"/")
}
