package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// product returns the parsed files of all but tests and what only they and the tools use.
func product(t *testing.T) map[string]*ast.File {
	t.Helper()
	helpers := regexp.MustCompile(`^(testpages|tools|e2e|deploy)/|test/`)
	files := map[string]*ast.File{}
	for _, source := range sources(t) {
		name := strings.TrimPrefix(filepath.ToSlash(source), "../")
		if helpers.MatchString(name) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = file
	}
	return files
}

func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
}

func TestImportsPointDown(t *testing.T) {
	layers := firstColumn(t, "architecture.md")
	layer := func(folder string) int {
		for ; folder != "." && !slices.Contains(layers, folder); folder = path.Dir(folder) {
		}
		return slices.Index(layers, folder)
	}
	for name, file := range product(t) {
		from := layer(path.Dir(name))
		if from < 0 {
			t.Errorf("architecture.md lacks %s", path.Dir(name))
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			own, isOwn := strings.CutPrefix(imported, "keyusher/")
			switch {
			case isOwn && layer(own) >= 0 && layer(own) < from:
				t.Errorf("%s imports %s, which is above it", name, own)
			case own == "executor" && from > layer("internal/worker"):
				t.Errorf("%s imports the executor", name)
			case strings.Contains(imported, "chromedp") && !within(name, "executor"):
				t.Errorf("%s speaks the DevTools protocol", name)
			}
		}
	}
}

// selectors calls visit with each x.Name in a file, and the declaration that holds it.
func selectors(file *ast.File, visit func(function string, s *ast.SelectorExpr)) {
	for _, declaration := range file.Decls {
		function := "(top level)"
		if f, ok := declaration.(*ast.FuncDecl); ok {
			function = f.Name.Name
		}
		ast.Inspect(declaration, func(n ast.Node) bool {
			if s, ok := n.(*ast.SelectorExpr); ok {
				visit(function, s)
			}
			return true
		})
	}
}

func TestEveryPlaceThatOpensASecretIsListed(t *testing.T) {
	var found []string
	for name, file := range product(t) {
		selectors(file, func(function string, s *ast.SelectorExpr) {
			if s.Sel.Name != "Reveal" || path.Base(name) == "value.go" && within(name, "secret") {
				return
			}
			if pkg, ok := s.X.(*ast.Ident); ok && pkg.Name == "api" {
				return // an operation's name
			}
			found = append(found, name+" "+function)
			if within(name, "executor", "login") && !within(name, "executor/internal/gate") {
				t.Errorf("%s opens a secret outside the gate", name)
			}
		})
	}
	listed := matches(`(?m)^([^#\n].*)$`, read(t, "testdata/reveals.txt"))
	slices.Sort(found)
	for _, place := range slices.Compact(found) {
		if !slices.Contains(listed, place) {
			t.Errorf("testdata/reveals.txt lacks: %s", place)
		}
	}
	for _, place := range listed {
		if !slices.Contains(found, place) {
			t.Errorf("testdata/reveals.txt lists what opens no secret: %s", place)
		}
	}
}

func TestTheDecisionIsPure(t *testing.T) {
	impure := regexp.MustCompile(`^(os|io|net|context|sync|rand|log)\.|^time\.(Now|Since|Until|After|Sleep|New)|^http\.(Get|Post|Client|Default|New)|^secret\.(Value|Credential|Code|Source)$`)
	for name, file := range product(t) {
		selectors(file, func(function string, s *ast.SelectorExpr) {
			if pkg, ok := s.X.(*ast.Ident); ok && path.Dir(name) == "login" && impure.MatchString(pkg.Name+"."+s.Sel.Name) {
				t.Errorf("%s in %s uses %s.%s", function, name, pkg.Name, s.Sel.Name)
			}
		})
	}
}
