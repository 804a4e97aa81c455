package chrome

import (
	"context"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
)

const (
	WorldName   = "keyusher"
	bindingName = "keyusherNotify"
)

// Invocation calls one of our functions in a document. The unique context id
// cannot reach the document that replaces it.
func Invocation(doc *Document, function string, args ...*runtime.CallArgument) runtime.CallFunctionOnParams {
	return runtime.CallFunctionOnParams{
		FunctionDeclaration: "(...args)=>keyusher." + function + "(...args)",
		Arguments:           args,
		UniqueContextID:     doc.UniqueID,
		ReturnByValue:       new(true),
		AwaitPromise:        new(true),
	}
}

// Arg passes a value as data, so that text never becomes script.
func Arg[T any](value T) *runtime.CallArgument { return &runtime.CallArgument{Value: Encode(value)} }

// Run calls one of our functions in a document and returns its result.
func Run[R any](ctx context.Context, doc *Document, function string, args ...*runtime.CallArgument) (R, error) {
	return resultOf[R](Call(ctx, doc.Via, runtime.CallFunctionOn, Invocation(doc, function, args...)))
}

// RunAsPerson is run with a person's right to open a popup.
func RunAsPerson[R any](ctx context.Context, doc *Document, function string, args ...*runtime.CallArgument) (R, error) {
	params := Invocation(doc, function, args...)
	params.UserGesture = new(true)
	return resultOf[R](Call(ctx, doc.Via, runtime.CallFunctionOn, params))
}

// Finding is what js/review.js has to say of a form or a field.
type Finding struct {
	State string `json:"state"`
	Field int32  `json:"field"`
	Said  string `json:"said"`
}

// Nothing is the result of a function that returns none.
type Nothing = jsonv2.Value

func resultOf[R any](reply runtime.CallFunctionOnResult, err error) (R, error) {
	var result R
	if err != nil {
		return result, err
	}
	if reply.ExceptionDetails != nil || reply.Result == nil {
		return result, ErrMoved
	}
	result, _ = Decode[R](reply.Result.Value)
	return result, nil
}
