package executor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"keyusher/origin"
)

// on decodes an event for its handler.
func on[E any](message *cdproto.Message, from *attachment, handler func(*attachment, *E)) {
	if event, ok := decode[E](message.Params); ok {
		handler(from, &event)
	}
}

// handle applies one event. It never waits for the browser.
func (b *browser) handle(m *cdproto.Message) {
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
		b.traffic.frames++
	case "Fetch.requestPaused":
		on(m, from, b.requestPaused)
	default:
		if b.session == nil || !b.session.sessionEvent(m, from) {
			return
		}
	}
	b.wake()
}

// holdChildren makes each new target wait until it is set up.
var holdChildren = target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}

func (b *browser) attached(parent *attachment, e *target.EventAttachedToTarget) {
	via := &endpoint{conn: b.root.conn, id: e.SessionID, gone: make(chan struct{})}
	at := &attachment{endpoint: via, contexts: map[runtime.ExecutionContextID]*scriptContext{}}
	b.targets[e.SessionID] = at
	info := e.TargetInfo
	defer send(via, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	switch {
	case info.Type == "page" && len(b.tabs) >= b.maxTabs:
		// A popup that is closed while it is held leaves its opener held for good.
		resumed := start(via, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			_, _ = resumed.wait(ctx)
			send(b.root, target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID})
		}()
		b.session.note("a new tab was closed, since the limit of open tabs is reached; close one first")
		return
	case info.Type == "page":
		at.tab = &tab{id: info.TargetID, via: via, opened: time.Now()}
		at.tab.top = b.frame(at, cdp.FrameID(info.TargetID), "")
		if i := slices.IndexFunc(b.tabs, func(t *tab) bool { return t.id == info.OpenerID }); i >= 0 {
			at.tab.opener = b.tabs[i]
			at.tab.top.asked = time.Now()
		}
		b.tabs, b.first = append(b.tabs, at.tab), cmp.Or(b.first, at.tab)
		b.changes++
		send(via, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	case info.Type == "iframe" && parent != nil:
		at.tab = parent.tab
		b.frame(at, cdp.FrameID(info.TargetID), info.ParentFrameID)
	}
	// Small replies are kept, to read a site's answer to a login.
	send(via, network.Enable, network.EnableParams{
		MaxTotalBufferSize: new(int64(256 << 10)), MaxResourceBufferSize: new(int64(16 << 10)), MaxPostDataSize: new(int64(1)),
	})
	if at.tab == nil {
		return
	}
	send(via, page.Enable, page.EnableParams{})
	send(via, runtime.Enable, cdp.Empty{})
	send(via, runtime.AddBinding, runtime.AddBindingParams{Name: bindingName, ExecutionContextName: worldName})
	send(via, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: pageScript(), WorldName: worldName, RunImmediately: new(true),
	})
	send(via, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	send(via, target.SetAutoAttach, holdChildren)
}

func (b *browser) detached(_ *attachment, e *target.EventDetachedFromTarget) {
	at := b.targets[e.SessionID]
	if at == nil {
		return
	}
	delete(b.targets, e.SessionID)
	close(at.gone)
	b.dropContexts(at, "")
	b.dropRequests(func(r *request) bool { return r.via == at.endpoint })
	if at.tab != nil && at.tab.via == at.endpoint {
		at.tab.closed = true
		b.tabs = slices.DeleteFunc(b.tabs, func(t *tab) bool { return t.closed })
		b.dropFrame(at.tab.top)
	}
	b.changes++
}

func (b *browser) rendererCrashed(at *attachment) {
	if at == nil {
		return
	}
	b.dropContexts(at, "")
	if at.tab != nil && at.tab.via == at.endpoint && !b.dead() {
		close(b.crashed)
	}
}

// frame returns the frame with an id, and makes it if it is new.
func (b *browser) frame(at *attachment, id, parent cdp.FrameID) *frame {
	f := b.frames[id]
	if f == nil {
		f = &frame{id: id, tab: at.tab}
		b.frames[id] = f
	}
	if f.parent == nil && parent != "" {
		f.parent = b.frames[parent]
	}
	return f
}

func (b *browser) frameDetached(_ *attachment, e *page.EventFrameDetached) {
	// A swap only moves the frame to another process.
	if f := b.frames[e.FrameID]; f != nil && e.Reason == "remove" {
		b.dropFrame(f)
	}
}

func (b *browser) dropFrame(f *frame) {
	delete(b.frames, f.id)
	f.doc.end()
	b.dropRequests(func(r *request) bool { return r.frame == f })
	b.dropChildren(f)
}

func (b *browser) dropChildren(f *frame) {
	for _, child := range b.frames {
		if child.parent == f {
			b.dropFrame(child)
		}
	}
}

func (d *document) end() {
	if d == nil {
		return
	}
	d.gone = true
	if d.frame.doc == d {
		d.frame.doc = nil
	}
}

func (b *browser) contextCreated(at *attachment, e *runtime.EventExecutionContextCreated) {
	if e.Context.Name != worldName {
		return
	}
	about, _ := decode[struct {
		FrameID cdp.FrameID `json:"frameId"`
	}](e.Context.AuxData)
	at.contexts[e.Context.ID] = &scriptContext{uniqueID: e.Context.UniqueID, frame: b.frame(at, about.FrameID, "")}
}

// dropContexts forgets a target's context with a unique id, or all of them.
func (b *browser) dropContexts(at *attachment, uniqueID string) {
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
			if context.frame.doc == nil && context.doc != nil && !context.doc.gone {
				context.frame.doc = context.doc
				b.changes++
			}
		}
	}
}

func (b *browser) scriptSpoke(at *attachment, e *runtime.EventBindingCalled) {
	context := at.contexts[e.ExecutionContextID]
	if context == nil {
		return
	}
	b.changes++
	switch {
	case e.Payload == "started":
		// Another process's document ends with its own context; see dropContexts.
		if old := context.frame.doc; old != nil && old.via == at.endpoint {
			old.end()
		}
		context.doc = &document{
			frame: context.frame, via: at.endpoint, contextID: e.ExecutionContextID, uniqueID: context.uniqueID, born: time.Now(),
			ids: map[int32]int32{}, owners: map[cdp.FrameID]bool{}, withheld: map[int32]bool{},
		}
		context.frame.doc = context.doc
		if b.session != nil && b.mayHaveStored == 0 && context.frame.parent == nil {
			context.doc.earlyJar = b.askForCookies()
		}
		b.mayHaveStored++
	case strings.HasPrefix(e.Payload, "parsed") && context.doc != nil:
		context.doc.parsed = true
		context.doc.early, context.doc.earlyAt = strings.TrimPrefix(e.Payload, "parsed"), b.changes
		if context.doc.early != "" {
			b.mayHaveStored--
		}
	}
}

func (b *browser) navigationAsked(at *attachment, e *page.EventFrameRequestedNavigation) {
	if e.Disposition == "currentTab" && !origin.Of(e.URL).Opaque() {
		b.frame(at, e.FrameID, "").asked = time.Now()
		b.changes++
	}
}

func (b *browser) navigationBegan(at *attachment, e *page.EventFrameStartedNavigating) {
	f := b.frame(at, e.FrameID, "")
	f.asked, f.navigating = time.Time{}, true
	b.changes++
}

func (b *browser) navigated(at *attachment, e *page.EventFrameNavigated) {
	f := b.frame(at, e.Frame.ID, e.Frame.ParentID)
	f.url, f.errorPage, f.loaded = e.Frame.URL, e.Frame.UnreachableURL != "", nil
	if f.errorPage {
		f.url = e.Frame.UnreachableURL
	}
	if f.loading != nil && f.loading.loader == e.Frame.LoaderID {
		f.loaded = f.loading
	}
	// A later navigation may have begun while this one was committing.
	f.navigating = f.loading != nil && f.loaded == nil && !f.loading.ended
	b.dropChildren(f)
	b.dropRequests(func(r *request) bool { return r.frame == f && r != f.loading && r.loader != e.Frame.LoaderID })
	b.changes++
}

func (b *browser) navigatedWithin(at *attachment, e *page.EventNavigatedWithinDocument) {
	f := b.frame(at, e.FrameID, "")
	f.url = e.URL
	if f.loading == nil || f.loading == f.loaded || f.loading.ended {
		f.asked, f.navigating = time.Time{}, false
	}
	b.changes++
}

func (b *browser) stoppedLoading(_ *attachment, e *page.EventFrameStoppedLoading) {
	if f := b.frames[e.FrameID]; f != nil {
		f.navigating = false
		if f.doc != nil && !f.doc.parsed {
			f.doc.parsed = true
			b.changes++
		}
	}
}
