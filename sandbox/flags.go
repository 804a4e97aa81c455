package sandbox

import (
	"fmt"
	"path/filepath"
	"strings"
)

// chromeFlags returns the browser's arguments. docs/sandbox.md gives the reason
// for each, and its cost in safety.
func chromeFlags(program, home string, ports [lanes]int, pin string) []string {
	flags := []string{
		"--headless",
		"--remote-debugging-pipe",
		"--user-data-dir=" + home + "/profile",
		"--window-size=1280,800",
		// The headless shell otherwise reports no mouse, and pages drop their hover menus.
		"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
		"--site-per-process",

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

		"--disable-gpu",
		"--disable-software-rasterizer",
		"--in-process-gpu",
		"--no-unsandboxed-zygote",
		"--enable-features=NetworkServiceInProcess2",
		"--disable-features=" + strings.Join([]string{
			"BackForwardCache", "NetworkServiceDedicatedThread", "DeferRendererTasksAfterInput", "PaintHolding",
			"ProactivelySwapBrowsingInstance", "RenderDocument", "SpareRendererForSitePerProcess",
			"AutofillServerCommunication", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "Translate",
		}, ","),
	}
	// In the headless shell this only keeps cookies and the cache in memory. In
	// the full browser it would open a second profile.
	if strings.Contains(filepath.Base(program), "headless") {
		flags = append(flags, "--incognito")
	}
	if pin != "" {
		flags = append(flags, "--ignore-certificate-errors-spki-list="+pin)
	}
	return append(flags, "about:blank")
}

// chromeEnv is the browser's whole environment.
func chromeEnv(home string) []string { return []string{"HOME=" + home, "TMPDIR=" + home} }
