package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
)

// options are what differs between browsers. They hold no secret.
type options struct {
	Visitor visitor
	Pin     string // of the key with which the proxy stands in for a site
}

// flags returns the browser's arguments. docs/sandbox.md gives the reason
// for each, and its cost in safety.
func (o options) flags(program, home string, ports [lanes]int) []string {
	flags := []string{
		"--headless",
		"--remote-debugging-pipe",
		"--user-data-dir=" + filepath.Join(home, profile),
		"--window-size=1280,800",
		// The headless shell otherwise reports no mouse, and pages drop their hover menus.
		"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
		"--site-per-process",
		"--accept-lang=" + strings.Join(o.Visitor.Languages, ","),

		// Chrome sends WebSockets to the "socks" entry.
		fmt.Sprintf("--proxy-server=http=socks5://127.0.0.1:%d;https=socks5://127.0.0.1:%d;socks=socks5://127.0.0.1:%d",
			ports[plainLane], ports[secureLane], ports[socketLane]),
		"--proxy-bypass-list=<-loopback>",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--disable-quic",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", // the headless shell's spelling
		"--webrtc-ip-handling-policy=disable_non_proxied_udp",

		"--no-first-run",
		"--no-default-browser-check",
		"--disable-background-networking",
		"--disable-component-update",
		"--component-updater=url-source=about:blank", // some components are fetched all the same
		"--disable-component-extensions-with-background-pages",
		"--disable-default-apps",
		"--disable-extensions",
		"--disable-sync",
		"--disable-breakpad",
		"--no-pings",
		"--password-store=basic",
		"--use-mock-keychain",
		"--mute-audio",
		"--log-level=2",

		"--disable-popup-blocking",
		"--disable-back-forward-cache",
		"--disable-auto-reload",
		"--disable-background-timer-throttling",
		"--disable-backgrounding-occluded-windows",
		"--disable-renderer-backgrounding",
		"--allow-pre-commit-input",
		"--disable-dev-shm-usage",
		"--disk-cache-size=33554432",
		// V8 otherwise keeps the pages that a login has left for eight seconds or more.
		"--js-flags=--gc-memory-reducer-start-delay-ms=1000",

		"--disable-gpu",
		"--disable-software-rasterizer",
		"--in-process-gpu",
		"--no-unsandboxed-zygote",
		// Chrome otherwise asks for a deferred script only after the styles have come.
		// The feature's name is only a peg for the trial's.
		"--enable-features=NetworkServiceInProcess2,FetchAtOnce<RendererSideResourceScheduler.Wide:tight_limit/64",
		"--disable-features=" + strings.Join([]string{
			"BackForwardCache", "NetworkServiceDedicatedThread", "DeferRendererTasksAfterInput", "PaintHolding",
			"ProactivelySwapBrowsingInstance", "SpareRendererForSitePerProcess",
			"AutofillServerCommunication", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable",
			"MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "Translate",
		}, ","),
	}
	// In the headless shell this only keeps cookies and the cache in memory. In
	// the full browser it would open a second profile.
	if strings.Contains(filepath.Base(program), "headless") {
		flags = append(flags, "--incognito")
	}
	if o.Pin != "" {
		flags = append(flags, "--ignore-certificate-errors-spki-list="+o.Pin)
	}
	return append(flags, "about:blank")
}

// env is the browser's whole environment.
func (o options) env(home string) []string {
	env := []string{"HOME=" + home, "TMPDIR=" + home}
	if o.Visitor.TimeZone != "" {
		env = append(env, "TZ="+o.Visitor.TimeZone)
	}
	return env
}
