#!/bin/sh
# Installs a browser that keyusher can use, unless there is one.
set -eu

fail() {
	echo "keyusher: $1." >&2
	echo "Install Chromium's headless shell, Chromium or Google Chrome (not as a Snap or Flatpak), or set KEYUSHER_BROWSER to one." >&2
	exit 1
}

# usable PROGRAM leaves out Ubuntu's chromium-browser, which only starts a Snap.
usable() {
	path=$(command -v "$1") || return 1
	case $path in /snap/*) return 1 ;; esac
	! head -c 4096 "$path" | grep -q /snap/bin/
}

# The names are those of sandbox/find.go.
have_browser() {
	for name in chromium-headless-shell chrome-headless-shell headless_shell headless-shell \
		/usr/lib64/chromium-browser/headless_shell chromium chromium-browser google-chrome-stable google-chrome chrome \
		"/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
		if usable "$name"; then return 0; fi
	done
	return 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		fail "installing a browser takes root, and there is no sudo to run: $*"
	fi
}

apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300 --no-install-recommends "$@"; }

with_apt() {
	# One broken source must not stand in the way of the others.
	apt_get update || true
	for package in chromium-headless-shell chromium; do
		if apt-cache show "$package" 2>/dev/null | grep -q '^Filename:'; then
			apt_get install "$package" fontconfig fonts-liberation
			return
		fi
	done
	# Ubuntu has Chromium only as a Snap.
	[ "$(dpkg --print-architecture)" = amd64 ] || fail "this system's packages have no Chromium"
	echo "keyusher: this system's packages have no Chromium; installing Google Chrome from dl.google.com" >&2
	folder=$(mktemp -d)
	trap 'rm -rf "$folder"' EXIT
	chmod 755 "$folder"
	apt_get install ca-certificates curl &&
		curl -fsSL -o "$folder/chrome.deb" https://dl.google.com/linux/direct/google-chrome-stable_current_amd64.deb &&
		apt_get install "$folder/chrome.deb"
}

install_browser() {
	if command -v apt-get >/dev/null; then
		with_apt
	elif command -v dnf >/dev/null; then
		as_root dnf install -y chromium-headless liberation-sans-fonts
	elif [ "$(uname)" = Darwin ] && command -v brew >/dev/null; then
		brew install --cask google-chrome
	else
		fail "there is no browser, and no apt, dnf or Homebrew to install one"
	fi
}

if [ -n "${KEYUSHER_BROWSER:-}" ]; then
	usable "$KEYUSHER_BROWSER" || fail "KEYUSHER_BROWSER names no usable browser"
elif ! have_browser; then
	echo "keyusher: no browser found; installing one" >&2
	if ! install_browser || ! have_browser; then fail "the browser could not be installed"; fi
fi
