package config

import (
	"bytes"
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/backend"
)

// EnvFile names the configuration file, in place of the home folder's.
const EnvFile = "KEYUSHER_CONFIG"

const (
	maxFileSize = 1 << 20
	seeDocs     = "docs/operating.md lists the settings"
)

// Load reads the file at path, or else the one that KEYUSHER_CONFIG names, or
// else the home folder's if it has one. The environment goes over it.
func Load(home api.Home, path string) (Config, error) {
	cfg := Default()
	named := cmp.Or(path, os.Getenv(EnvFile))
	path = cmp.Or(named, home.Config())
	content, err := readBounded(path)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return cfg, fault.New("bad_config", fmt.Sprintf("the settings cannot be read: %v", err), "check the file's name and permissions")
	}
	content = backend.DecodeText(content)
	if err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(&cfg); err != nil {
		return cfg, explain(path, content, err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return cfg, err
	}
	anchorPaths(&cfg, dir)
	if err := override(reflect.ValueOf(&cfg).Elem(), "KEYUSHER"); err != nil {
		return cfg, err
	}
	return cfg, cfg.Validate()
}

// Find is Load for the home folder. Where there is none, as under a service
// manager that sets no HOME, the verbs that store nothing still have settings.
func Find() (Config, error) {
	home, err := api.FindHome()
	if err != nil {
		return Load("", cmp.Or(os.Getenv(EnvFile), os.DevNull))
	}
	return Load(home, "")
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, errors.New(path + " is larger than 1 MiB")
	}
	return content, err
}

// explain gives the line and the setting. It leaves out the library's excerpt
// of the file, which may hold a proxy's password.
func explain(path string, content []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		fix := seeDocs
		if near := nearest(first.Key()); near != "" {
			fix = "did you mean " + near + "? " + fix
		}
		return fault.New("bad_config", fmt.Sprintf("%s, line %d: there is no setting %.100q", path, line, strings.Join(first.Key(), ".")), fix)
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	if strings.HasPrefix(cause, "cannot decode TOML") || strings.HasPrefix(cause, "cannot store") {
		cause = "the value is of the wrong kind for this setting"
	}
	return fault.New("bad_config", fmt.Sprintf("%s, line %d: %s", path, lineOf(content, err), cause),
		`write text in "quotes", numbers without, and lists in [brackets]; `+seeDocs)
}

// lineOf returns where decoding failed. The library gives no position when a
// setting refuses a bare number, so then it is where the file first fails so.
func lineOf(content []byte, err error) int {
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return line
	}
	lines := slices.Collect(bytes.Lines(content))
	return sort.Search(len(lines), func(n int) bool {
		same := toml.Unmarshal(bytes.Join(lines[:n], nil), new(Config))
		return same != nil && same.Error() == err.Error()
	})
}

// nearest returns the setting that a key most resembles: one that is spelt
// almost the same, or the same name in another section.
func nearest(key []string) string {
	written := strings.ToLower(strings.Join(key, "."))
	if len(written) > 200 {
		return ""
	}
	best, least := "", 4
	for _, known := range settings(reflect.TypeFor[Config](), nil, key) {
		distance := levenshtein.ComputeDistance(written, strings.ToLower(strings.Join(known, ".")))
		distance = min(distance, 2+levenshtein.ComputeDistance(strings.ToLower(key[len(key)-1]), known[len(known)-1]))
		if distance < least {
			best, least = strings.Join(known, "."), distance
		}
	}
	return best
}

// settings lists the paths below one. Where the owner chooses a name, it is
// taken from like.
func settings(t reflect.Type, path, like []string) (paths [][]string) {
	below := func(t reflect.Type, name string) [][]string {
		return settings(t, append(path[:len(path):len(path)], name), like)
	}
	if len(path) > 0 {
		paths = append(paths, path)
	}
	switch {
	case isText(t):
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			paths = append(paths, below(field.Type, field.Tag.Get("toml"))...)
		}
	case t.Kind() == reflect.Slice:
		return settings(t.Elem(), path, like)
	case t.Kind() == reflect.Map && len(like) > len(path)+1:
		paths = append(paths, below(t.Elem(), like[len(path)])...)
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Struct:
		paths = append(paths, below(t.Elem(), "NAME")...)
	}
	return paths
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// anchorPaths makes the files that a setting names independent of where the
// worker was started: they are relative to the configuration, or to ~.
func anchorPaths(cfg *Config, dir string) {
	mapPaths(reflect.ValueOf(cfg).Elem(), "", func(file File) string {
		if filepath.IsAbs(file.Path) {
			return file.Path
		}
		if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(file.Path, "~/") {
			return filepath.Join(user, file.Path[2:])
		}
		return filepath.Join(dir, file.Path)
	})
}

// File is a path, and the last word of the setting that names it.
type File struct{ Setting, Path string }

// Files lists the files and folders that the settings name.
func (c Config) Files() (files []File) {
	mapPaths(reflect.ValueOf(&c).Elem(), "", func(file File) string {
		files = append(files, file)
		return file.Path
	})
	return files
}

// mapPaths replaces each path in the settings with what change makes of it.
func mapPaths(v reflect.Value, setting string, change func(File) string) {
	switch {
	case isText(v.Type()):
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			mapPaths(value, field.Tag.Get("toml"), change)
		}
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			mapPaths(item, setting, change)
		}
	case v.Kind() == reflect.Map:
		for key, item := range v.Seq2() {
			changed := reflect.New(item.Type()).Elem()
			changed.Set(item)
			mapPaths(changed, setting, change)
			v.SetMapIndex(key, changed)
		}
	case v.Kind() != reflect.String || v.String() == "":
	case strings.Contains(setting, "file") || setting == "folders" || setting == "browser" && strings.Contains(v.String(), "/"):
		v.SetString(change(File{setting, v.String()}))
	}
}

// override applies the environment to a section's settings.
func override(section reflect.Value, prefix string) error {
	for field, value := range section.Fields() {
		name := prefix + "_" + strings.ToUpper(field.Tag.Get("toml"))
		if value.Kind() == reflect.Struct && !isText(field.Type) {
			if err := override(value, name); err != nil {
				return err
			}
			continue
		}
		for _, name := range []string{name, field.Tag.Get("env")} {
			if text := strings.TrimSpace(os.Getenv(name)); text != "" {
				if err := set(value, text); err != nil {
					return fault.New("bad_config", fmt.Sprintf("%s: %v", name, err), "correct or unset it; "+seeDocs)
				}
			}
		}
	}
	return nil
}

func set(value reflect.Value, text string) error {
	switch target := value.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *string:
		*target = text
	case *int:
		number, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("write a whole number")
		}
		*target = number
	case *bool:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("write true or false")
		}
		*target = truth
	case *[]string:
		*target = strings.Split(text, ",")
		for i, item := range *target {
			(*target)[i] = strings.TrimSpace(item)
		}
	default:
		return errors.New("this table can be set only in the file")
	}
	return nil
}
