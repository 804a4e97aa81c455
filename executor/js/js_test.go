package js

import (
	"io/fs"
	"regexp"
	"testing"
)

// The modules are joined into one scope, where a second function of a name silently takes the first one's place.
func TestNoTwoModulesDeclareOneName(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^(?:export )?(?:async )?(?:function\*?|const|let|class) (\w+)`)
	declaredIn := map[string]string{}
	files, _ := fs.Glob(modules, "*.js")
	for _, file := range files {
		source, _ := modules.ReadFile(file)
		for _, found := range declaration.FindAllStringSubmatch(string(source), -1) {
			if other, taken := declaredIn[found[1]]; taken {
				t.Errorf("%s is declared in %s and in %s", found[1], other, file)
			}
			declaredIn[found[1]] = file
		}
	}
	if len(declaredIn) == 0 {
		t.Error("no declaration was found")
	}
}
