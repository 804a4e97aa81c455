package backend

import (
	"bytes"
	"context"
	"encoding/hex"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/tobischo/gokeepasslib/v3"

	"keyusher/fault"
	"keyusher/secret"
)

// keePass is a KDBX file, which is only ever read. Its key is derived when the
// worker starts and after each save, not for each login.
type keePass struct {
	name
	cfg KeePassConfig

	mu     sync.Mutex
	loaded os.FileInfo
	logins map[string][]keePassLogin // by path and by UUID
}

// keePassLogin is an entry's values, or what is wrong with them.
type keePassLogin struct {
	Values
	malformed error
}

func openKeePass(n name, cfg KeePassConfig) (source, error) {
	if cfg.File == "" || cfg.PasswordFile == "" && cfg.KeyFile == "" {
		return nil, n.misconfigured("set file, and password_file, key_file or both")
	}
	k := &keePass{name: n, cfg: cfg}
	return k, k.refresh()
}

func (k *keePass) close() {}

func (k *keePass) secrets(ref Ref) (secret.Source, error) {
	if err := vaultOnly(ref); err != nil {
		return nil, err
	}
	return &lazySecrets{fetch: func(context.Context) (Values, error) { return k.values(ref.Path) }}, nil
}

func (k *keePass) values(path string) (Values, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.refresh(); err != nil {
		return Values{}, err
	}
	found := k.logins[path]
	if len(found) == 0 {
		found = k.logins[uuidKey(path)]
	}
	switch len(found) {
	case 0:
		return Values{}, k.missing(path, "write Group/Subgroup/Title without the root group, in the same letter case, or the entry's UUID")
	case 1:
		return k.checked(path, found[0].Values, found[0].malformed)
	}
	return Values{}, fault.New("secret_ambiguous", k.says("%d entries are named %s", len(found), path), "rename one, or refer to it by its UUID")
}

// refresh reads the file if it has changed.
func (k *keePass) refresh() error {
	info, err := os.Stat(k.cfg.File)
	if err != nil {
		return k.unreadable(err)
	}
	if old := k.loaded; old != nil && os.SameFile(old, info) && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()) {
		return nil
	}
	defer debug.FreeOSMemory() // Argon2's table would stay resident for minutes
	db, err := k.decrypt()
	if err != nil {
		return err
	}
	k.loaded, k.logins = info, indexKeePass(db)
	return nil
}

func (k *keePass) decrypt() (*gokeepasslib.Database, error) {
	content, err := os.ReadFile(k.cfg.File)
	if err != nil {
		return nil, k.unreadable(err)
	}
	db := gokeepasslib.NewDatabase()
	if db.Credentials, err = k.credentials(); err != nil {
		return nil, err
	}
	if err = gokeepasslib.NewDecoder(bytes.NewReader(content)).Decode(db); err == nil && db.Content.Root != nil {
		if err = db.UnlockProtectedEntries(); err == nil {
			return db, nil
		}
	}
	// The library exports no value for this error.
	if err != nil && strings.HasPrefix(err.Error(), "Wrong password?") {
		return nil, fault.New("backend_denied", k.says("the password or key file does not open %s", k.cfg.File),
			"correct its password_file and key_file; a file that needs a hardware key cannot be opened")
	}
	return nil, fault.New("backend_failed", k.says("%s is damaged, or is not a KDBX 3.1 or 4 file", k.cfg.File),
		"open it in KeePassXC and save it again")
}

func (k *keePass) credentials() (*gokeepasslib.DBCredentials, error) {
	credentials := &gokeepasslib.DBCredentials{}
	if k.cfg.PasswordFile != "" {
		password, err := k.readSecretFile("password_file", k.cfg.PasswordFile)
		if err != nil {
			return nil, err
		}
		credentials = gokeepasslib.NewPasswordCredentials(password.Reveal())
	}
	if k.cfg.KeyFile != "" {
		content, err := os.ReadFile(k.cfg.KeyFile)
		if err != nil {
			return nil, k.misconfigured("key_file: %v", err)
		}
		if credentials.Key, err = gokeepasslib.ParseKeyData(content); err != nil {
			return nil, k.misconfigured("key_file: %s is a damaged XML key file", k.cfg.KeyFile)
		}
	}
	return credentials, nil
}

func (k *keePass) unreadable(err error) error {
	return fault.New("backend_unreachable", k.says("%v", err), "correct its file setting, or let the worker's user read the file")
}

// uuidKey indexes a UUID in any usual spelling. No path starts with a slash.
func uuidKey(text string) string {
	return "/" + strings.ToLower(strings.ReplaceAll(strings.Trim(text, "{}"), "-", ""))
}

func indexKeePass(db *gokeepasslib.Database) map[string][]keePassLogin {
	byUUID, paths := keePassEntries{}, map[string]string{}
	var walk func(group *gokeepasslib.Group, prefix string)
	walk = func(group *gokeepasslib.Group, prefix string) {
		if meta := db.Content.Meta; meta != nil && group.UUID == meta.RecycleBinUUID {
			return
		}
		for i := range group.Entries {
			entry := &group.Entries[i]
			key := uuidKey(hex.EncodeToString(entry.UUID[:]))
			byUUID[key], paths[key] = entry, prefix+entry.GetTitle()
		}
		for i := range group.Groups {
			walk(&group.Groups[i], prefix+group.Groups[i].Name+"/")
		}
	}
	for i := range db.Content.Root.Groups {
		walk(&db.Content.Root.Groups[i], "")
	}
	logins := map[string][]keePassLogin{}
	for key, entry := range byUUID {
		var login keePassLogin
		login.Values, login.malformed = byUUID.values(entry)
		logins[key] = append(logins[key], login)
		logins[paths[key]] = append(logins[paths[key]], login)
	}
	return logins
}
