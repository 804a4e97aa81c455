package replay

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keyusher/fault"
)

// file is a page to replay, or the reason why a path gave none.
type file struct {
	path string
	err  error
}

// gather expands folders into the pages under them, in order of name.
func gather(paths []string) []file {
	var files []file
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			// A shell's * brings the expected results along with their pages.
			if len(paths) == 1 || !strings.HasSuffix(path, expectedSuffix) {
				files = append(files, file{path: path})
			}
			continue
		}
		before := len(files)
		if files = appendFolder(files, path); len(files) == before {
			files = append(files, file{path, fault.New("no_pages", "the folder holds no saved pages",
				"pages end in .html, .htm, .xhtml, .mhtml or .mht, and traces in .trace.json, with or without .gz; name any other file itself")})
		}
	}
	// A report is often written into the folder that it is about.
	return slices.DeleteFunc(files, func(f file) bool { return len(files) > 1 && isReport(f.path) })
}

func appendFolder(files []file, folder string) []file {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return append(files, file{folder, unreadable(err)})
	}
	pages := map[string]bool{}
	for _, entry := range entries {
		if name, isPage := pageName(entry.Name()); isPage {
			pages[name] = true
		}
	}
	for _, entry := range entries {
		path := strings.TrimSuffix(folder, string(filepath.Separator)) + string(filepath.Separator) + entry.Name()
		_, isPage := pageName(entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && !holdsParts(entry.Name(), pages):
			files = appendFolder(files, path)
		case !entry.IsDir() && isPage:
			files = append(files, file{path: path})
		}
	}
	return files
}

// holdsParts recognises the folder that Save Page As writes beside a page.
// Browsers name it in the user's language.
func holdsParts(folder string, pages map[string]bool) bool {
	cut := strings.LastIndexAny(folder, "_-.")
	return cut > 0 && pages[folder[:cut]] && slices.Contains([]string{"files", "dateien", "fichiers", "archivos", "arquivos",
		"ficheiros", "file", "bestanden", "filer", "pliki", "soubory", "tiedostot", "elemei", "dosyalar", "fitxers", "datoteke"},
		strings.ToLower(folder[cut+1:]))
}

// pageName returns a path without the endings of a saved page or a trace, and whether it had them.
func pageName(path string) (name string, isPage bool) {
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		path = path[:len(path)-len(".gz")]
	}
	if strings.HasSuffix(path, TraceSuffix) {
		return strings.TrimSuffix(path, ".json"), true
	}
	switch ending := filepath.Ext(path); strings.ToLower(ending) {
	case ".html", ".htm", ".xhtml", ".mhtml", ".mht":
		return strings.TrimSuffix(path, ending), true
	}
	return path, false
}

func unreadable(err error) error {
	return fault.New("unreadable_file", "cannot read it: "+cause(err), "check the path and its permissions")
}

// cause leaves the path out, which every result has already.
func cause(err error) string {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return err.Error()
}
