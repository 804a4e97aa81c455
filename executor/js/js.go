// Package js holds the script that runs beside each page.
package js

import (
	"embed"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

//go:embed *.js picture/*.js
var modules embed.FS

// Script joins the modules into the one classic script that Chrome
// runs in our isolated world. Their exported functions become its interface.
var Script = sync.OnceValue(func() string {
	body, exported := join("*.js")
	return "globalThis.keyusher=(()=>{'use strict';" + body + "announce();return{" + exported + "}})()"
})

// PictureScript adds the modules of picture/ to a world that has run Script, whose functions they may import.
var PictureScript = sync.OnceValue(func() string {
	_, imported := join("*.js")
	body, exported := join("picture/*.js")
	return "keyusher.picture=(({" + imported + "})=>(()=>{'use strict';" + body + "return{" + exported + "}})())(keyusher);0"
})

// compact drops the types, and spells each character in ASCII. Chrome copies and
// reads the script for each document, and one wide character doubles its size.
func compact(source string) string {
	source = regexp.MustCompile(`(?s)/\*\*.*?\*/\n?`).ReplaceAllString(source, "")
	return regexp.MustCompile(`[^\x00-\x7f]`).ReplaceAllStringFunc(source, func(wide string) string {
		return strings.Trim(strconv.QuoteToASCII(wide), `"`)
	})
}

// join returns the modules' code without their imports, and the names of their exported functions.
func join(pattern string) (code, functions string) {
	var body, exported strings.Builder
	names, _ := fs.Glob(modules, pattern)
	for _, name := range names {
		importing := false
		source, _ := modules.ReadFile(name)
		for line := range strings.Lines(compact(string(source))) {
			line = strings.TrimLeft(line, " ")
			if importing = importing || strings.HasPrefix(line, "import "); importing {
				importing = !strings.HasSuffix(line, ";\n")
				continue
			}
			if strings.HasPrefix(line, "//") {
				continue
			}
			line, isExport := strings.CutPrefix(line, "export ")
			if _, rest, isFunction := strings.Cut(line, "function "); isExport && isFunction {
				function, _, _ := strings.Cut(rest, "(")
				exported.WriteString(function + ",")
			}
			body.WriteString(line)
		}
	}
	return body.String(), exported.String()
}
