package chrome

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/cdproto/webauthn"

	"keyusher/executor/js"
	"keyusher/origin"
	"keyusher/scrub"
)

// on decodes an event for its handler.
func on[E any](message *cdproto.Message, from *attachment, handler func(*attachment, *E)) {
	if event, ok := Decode[E](message.Params); ok {
		handler(from, &event)
	}
}

// handle applies one event. It never waits for the browser.
func (b *Browser) handle(m *cdproto.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	from := b.targets[m.SessionID]
	if from == nil && m.SessionID != "" {
		return
	}
	switch m.Method {
	case "Target.attachedToTarget":
		on(m, from, b.attached)
	case "Target.detachedFromTarget":
		on(m, from, b.detached)
	case "Inspector.targetCrashed":
		b.rendererCrashed(from)
	case "Runtime.executionContextCreated":
		on(m, from, b.contextCreated)
	case "Runtime.executionContextDestroyed":
		on(m, from, func(from *attachment, e *runtime.EventExecutionContextDestroyed) {
			b.dropContexts(from, e.ExecutionContextUniqueID)
		})
	case "Runtime.executionContextsCleared":
		b.dropContexts(from, "")
	case "Runtime.bindingCalled":
		on(m, from, b.scriptSpoke)
	case "Page.frameAttached":
		on(m, from, func(from *attachment, e *page.EventFrameAttached) { b.frame(from, e.FrameID, e.ParentFrameID) })
	case "Page.frameDetached":
		on(m, from, b.frameDetached)
	case "Page.frameRequestedNavigation":
		on(m, from, b.navigationAsked)
	case "Page.frameStartedNavigating":
		on(m, from, b.navigationBegan)
	case "Page.frameNavigated":
		on(m, from, b.navigated)
	case "Page.navigatedWithinDocument":
		on(m, from, b.navigatedWithin)
	case "Page.frameStoppedLoading":
		on(m, from, b.stoppedLoading)
	case "Page.javascriptDialogOpening":
		on(m, from, b.dialogOpened)
	case "Network.requestWillBeSent":
		on(m, from, b.requestBegan)
	case "Network.responseReceived":
		on(m, from, b.requestAnswered)
	case "Network.loadingFinished", "Network.loadingFailed":
		on(m, from, b.requestEnded)
	case "Network.webSocketFrameSent", "Network.webSocketCreated":
		b.Traffic.SocketFrames++
	case "Network.responseReceivedExtraInfo":
		on(m, from, b.answerCame)
		return
	case "Fetch.requestPaused":
		on(m, from, b.requestPaused)
	case "Fetch.authRequired":
		b.challenged = true
		on(m, from, func(_ *attachment, e *fetch.EventAuthRequired) { b.policy.Challenged(e) })
	case "Browser.downloadWillBegin":
		on(m, from, b.downloadBegan)
	case "Browser.downloadProgress":
		on(m, from, b.downloadWent)
	case "Page.fileChooserOpened":
		on(m, from, b.chooserOpened)
	case "Input.dragIntercepted":
		on(m, from, func(_ *attachment, e *input.EventDragIntercepted) { b.dragged = e.Data })
	case "WebAuthn.credentialAsserted":
		b.policy.PasskeyUsed()
	case "WebAuthn.credentialAdded":
		on(m, from, func(_ *attachment, e *webauthn.EventCredentialAdded) { b.policy.PasskeyMade(e.Credential) })
	default:
		return
	}
	b.Wake()
}

// holdChildren makes each new target wait until it is set up.
var holdChildren = target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}

func (b *Browser) attached(parent *attachment, e *target.EventAttachedToTarget) {
	via := &Endpoint{conn: b.Root.conn, id: e.SessionID, gone: make(chan struct{})}
	at := &attachment{Endpoint: via, contexts: map[runtime.ExecutionContextID]*scriptContext{}, pageWorlds: map[cdp.FrameID]string{}}
	b.targets[e.SessionID] = at
	info := e.TargetInfo
	at.siteWide = info.Type == "shared_worker" || info.Type == "service_worker"
	defer Send(via, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	switch {
	case info.Type == "page" && len(b.Tabs) >= b.Limits.Tabs:
		// A popup that is closed while it is held leaves its opener held for good.
		resumed := Start(via, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			_, _ = resumed.Wait(ctx)
			Send(b.Root, target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID})
		}()
		b.Note(scrub.Words("a new tab was closed, since the limit of open tabs is reached; close one first"))
		return
	case info.Type == "page":
		at.tab = &Tab{ID: info.TargetID, Via: via, opened: time.Now()}
		at.tab.Top = b.frame(at, cdp.FrameID(info.TargetID), "")
		if i := slices.IndexFunc(b.Tabs, func(t *Tab) bool { return t.ID == info.OpenerID }); i >= 0 {
			at.tab.Opener = b.Tabs[i]
			at.tab.Top.Asked = time.Now()
		}
		b.Tabs, b.tab = append(b.Tabs, at.tab), cmp.Or(b.tab, at.tab)
		b.Changes++
		Send(via, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	case info.Type == "iframe" && parent != nil:
		at.tab = parent.tab
		at.tab.widen() // the browser finds another process's frame by what it has drawn
		b.frame(at, cdp.FrameID(info.TargetID), info.ParentFrameID)
	}
	// Small replies are kept, to read a site's answer to a login.
	Send(via, network.Enable, network.EnableParams{
		MaxTotalBufferSize: new(int64(256 << 10)), MaxResourceBufferSize: new(int64(16 << 10)), MaxPostDataSize: new(int64(1)),
	})
	if at.tab == nil {
		return
	}
	Send(via, page.Enable, page.EnableParams{})
	Send(via, runtime.Enable, cdp.Empty{})
	// Chrome would otherwise record 200 frames with each error, request and line of the console.
	Send(via, runtime.SetMaxCallStackSizeToCapture, runtime.SetMaxCallStackSizeToCaptureParams{})
	Send(via, runtime.AddBinding, runtime.AddBindingParams{Name: bindingName, ExecutionContextName: WorldName})
	Send(via, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: js.Script(), WorldName: WorldName, RunImmediately: new(true),
	})
	Send(via, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	Send(via, target.SetAutoAttach, holdChildren)
}

func (b *Browser) detached(_ *attachment, e *target.EventDetachedFromTarget) {
	at := b.targets[e.SessionID]
	if at == nil {
		return
	}
	delete(b.targets, e.SessionID)
	close(at.gone)
	b.dropContexts(at, "")
	b.dropRequests(func(r *Request) bool { return r.Via == at.Endpoint })
	if at.tab != nil && at.tab.Via == at.Endpoint {
		at.tab.Closed = true
		b.Tabs = slices.DeleteFunc(b.Tabs, func(t *Tab) bool { return t.Closed })
		b.dropFrame(at.tab.Top)
	}
	b.Changes++
}

func (b *Browser) rendererCrashed(at *attachment) {
	if at == nil {
		return
	}
	b.dropContexts(at, "")
	if at.tab != nil && at.tab.Via == at.Endpoint {
		b.crash()
	}
}

// frame returns the frame with an id, and makes it if it is new.
func (b *Browser) frame(at *attachment, id, parent cdp.FrameID) *Frame {
	f := b.Frames[id]
	if f == nil {
		f = &Frame{id: id, Tab: at.tab}
		b.Frames[id] = f
	}
	if f.Parent == nil && parent != "" {
		f.Parent = b.Frames[parent]
	}
	return f
}

func (b *Browser) frameDetached(_ *attachment, e *page.EventFrameDetached) {
	// A swap only moves the frame to another process.
	if f := b.Frames[e.FrameID]; f != nil && e.Reason == "remove" {
		b.dropFrame(f)
	}
}

func (b *Browser) dropFrame(f *Frame) {
	delete(b.Frames, f.id)
	f.Doc.end()
	b.dropRequests(func(r *Request) bool { return r.frame == f })
	b.dropChildren(f)
}

func (b *Browser) dropChildren(f *Frame) {
	for _, child := range b.Frames {
		if child.Parent == f {
			b.dropFrame(child)
		}
	}
}

func (d *Document) end() {
	if d == nil {
		return
	}
	d.Gone = true
	if d.Frame.Doc == d {
		d.Frame.Doc = nil
	}
}

func (b *Browser) contextCreated(at *attachment, e *runtime.EventExecutionContextCreated) {
	about, _ := Decode[struct {
		FrameID   cdp.FrameID `json:"frameId"`
		IsDefault bool        `json:"isDefault"`
	}](e.Context.AuxData)
	if about.IsDefault {
		at.pageWorlds[about.FrameID] = e.Context.UniqueID
	} else if e.Context.Name == WorldName {
		at.contexts[e.Context.ID] = &scriptContext{uniqueID: e.Context.UniqueID, pageWorld: at.pageWorlds[about.FrameID], frame: b.frame(at, about.FrameID, "")}
		delete(at.pageWorlds, about.FrameID)
	}
}

// dropContexts forgets a target's context with a unique id, or all of them.
func (b *Browser) dropContexts(at *attachment, uniqueID string) {
	for id, context := range at.contexts {
		if uniqueID == "" || context.uniqueID == uniqueID {
			context.doc.end()
			delete(at.contexts, id)
		}
	}
	// Processes report in no fixed order, so the blank document that a frame has
	// left may have been announced after the one that it moved to.
	for _, other := range b.targets {
		for _, context := range other.contexts {
			if context.frame.Doc == nil && context.doc != nil && !context.doc.Gone {
				context.frame.Doc = context.doc
				b.Changes++
			}
		}
	}
}

func (b *Browser) scriptSpoke(at *attachment, e *runtime.EventBindingCalled) {
	context := at.contexts[e.ExecutionContextID]
	if context == nil {
		return
	}
	b.Changes++
	switch {
	case e.Payload == "started":
		// Another process's document ends with its own context; see dropContexts.
		if old := context.frame.Doc; old != nil && old.Via == at.Endpoint {
			old.end()
		}
		b.documents++
		context.doc = &Document{
			Number: b.documents,
			Frame:  context.frame, Via: at.Endpoint, contextID: e.ExecutionContextID, UniqueID: context.uniqueID, born: time.Now(),
			IDs: map[int32]int32{}, owners: map[cdp.FrameID]bool{}, withheld: map[int32]bool{},
		}
		context.frame.Doc = context.doc
		context.doc.askForOwnTree(context.pageWorld)
	case e.Payload == "parsed" && context.doc != nil:
		context.doc.parsed = true
	}
}

func (b *Browser) navigationAsked(at *attachment, e *page.EventFrameRequestedNavigation) {
	if e.Disposition == "currentTab" && !origin.Of(e.URL).Opaque() {
		b.frame(at, e.FrameID, "").Asked = time.Now()
		b.Changes++
	}
}

func (b *Browser) navigationBegan(at *attachment, e *page.EventFrameStartedNavigating) {
	f := b.frame(at, e.FrameID, "")
	f.Asked, f.Navigating = time.Time{}, true
	b.Changes++
}

func (b *Browser) navigated(at *attachment, e *page.EventFrameNavigated) {
	f := b.frame(at, e.Frame.ID, e.Frame.ParentID)
	f.URL, f.errorPage, f.Loaded = e.Frame.URL, e.Frame.UnreachableURL != "", nil
	if f.errorPage {
		f.URL = e.Frame.UnreachableURL
	}
	if f.Loading != nil && f.Loading.loader == e.Frame.LoaderID {
		f.Loaded = f.Loading
	}
	// A later navigation may have begun while this one was committing.
	f.Navigating = f.Loading != nil && f.Loaded == nil && !f.Loading.Ended
	b.dropChildren(f)
	b.dropRequests(func(r *Request) bool { return r.frame == f && r != f.Loading && r.loader != e.Frame.LoaderID })
	b.Changes++
}

func (b *Browser) navigatedWithin(at *attachment, e *page.EventNavigatedWithinDocument) {
	f := b.frame(at, e.FrameID, "")
	f.URL = e.URL
	if f.Loading == nil || f.Loading == f.Loaded || f.Loading.Ended {
		f.Asked, f.Navigating = time.Time{}, false
	}
	b.Changes++
}

func (b *Browser) stoppedLoading(_ *attachment, e *page.EventFrameStoppedLoading) {
	if f := b.Frames[e.FrameID]; f != nil {
		f.Navigating = false
		if f.Doc != nil && !f.Doc.parsed {
			f.Doc.parsed = true
			b.Changes++
		}
	}
}
