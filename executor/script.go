package executor

import (
	"context"
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
)

const (
	worldName   = "keyusher"
	bindingName = "keyusherNotify"
)

//go:embed js/*.js
var scriptFiles embed.FS

// pageScript joins the modules in js/ into the one classic script that Chrome
// runs in our isolated world. Their exported functions become its interface.
var pageScript = sync.OnceValue(func() string {
	var body, exported strings.Builder
	names, _ := fs.Glob(scriptFiles, "js/*.js")
	for _, name := range names {
		importing := false
		source, _ := scriptFiles.ReadFile(name)
		for line := range strings.Lines(string(source)) {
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
	return "globalThis.keyusher=(()=>{'use strict';" + body.String() + "announce();return{" + exported.String() + "}})()"
})

// invocation calls one of our functions in a document. The unique context id
// cannot reach the document that replaces it.
func invocation(doc *document, function string, args ...*runtime.CallArgument) runtime.CallFunctionOnParams {
	return runtime.CallFunctionOnParams{
		FunctionDeclaration: "(...args)=>keyusher." + function + "(...args)",
		Arguments:           args,
		UniqueContextID:     doc.uniqueID,
		ReturnByValue:       new(true),
		AwaitPromise:        new(true),
	}
}

// arg passes a value as data, so that text never becomes script.
func arg[T any](value T) *runtime.CallArgument { return &runtime.CallArgument{Value: encode(value)} }

// run calls one of our functions in a document and returns its result.
func run[R any](ctx context.Context, doc *document, function string, args ...*runtime.CallArgument) (R, error) {
	return resultOf[R](call(ctx, doc.via, runtime.CallFunctionOn, invocation(doc, function, args...)))
}

// runAsPerson is run with a person's right to open a popup.
func runAsPerson[R any](ctx context.Context, doc *document, function string, args ...*runtime.CallArgument) (R, error) {
	params := invocation(doc, function, args...)
	params.UserGesture = new(true)
	return resultOf[R](call(ctx, doc.via, runtime.CallFunctionOn, params))
}

// nothing is the result of a function that returns none.
type nothing = jsonv2.Value

func resultOf[R any](reply runtime.CallFunctionOnResult, err error) (R, error) {
	var result R
	if err != nil {
		return result, err
	}
	if reply.ExceptionDetails != nil || reply.Result == nil {
		return result, errMoved
	}
	result, _ = decode[R](reply.Result.Value)
	return result, nil
}
