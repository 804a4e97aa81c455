#!/bin/sh
# Builds an archive for each OS/ARCH given (by default, all four), a Debian
# package for each Linux one, and their checksums, into dist/ or $DIST.
set -eu
umask 022
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
case "$*" in *linux/*)
	if ! command -v dpkg-deb >/dev/null; then
		echo "dist: the Debian package needs dpkg-deb; install dpkg, or name only darwin targets" >&2
		exit 1
	fi
	;;
esac

if [ -z "${VERSION:-}" ]; then
	VERSION=$(git describe --tags --match 'v[0-9]*' 2>/dev/null ||
		TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M --format=0.0.0+%cd.%h 2>/dev/null ||
		echo 0.0.0)
fi
version=${VERSION#v}
out=${DIST:-dist}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$out"

# place MODE SOURCE TARGET
place() {
	mkdir -p "$(dirname "$3")"
	install -m "$1" "$2" "$3"
}

# package PROGRAM ARCH
package() {
	root=$stage/deb-$2
	completion=cmd/keyusher/completion
	place 755 "$1" "$root/usr/bin/keyusher"
	place 644 deploy/systemd/keyusher.service "$root/usr/lib/systemd/system/keyusher.service"
	place 644 deploy/systemd/keyusher.sysusers "$root/usr/lib/sysusers.d/keyusher.conf"
	place 644 deploy/apparmor/keyusher "$root/usr/share/keyusher/apparmor"
	place 644 $completion/keyusher.bash "$root/usr/share/bash-completion/completions/keyusher"
	place 644 $completion/keyusher.fish "$root/usr/share/fish/vendor_completions.d/keyusher.fish"
	add_manual "$root/usr/share/doc/keyusher"
	size=$(du -sk "$root" | cut -f1)
	place 755 deploy/debian/postinst "$root/DEBIAN/postinst"
	place 755 deploy/debian/prerm "$root/DEBIAN/prerm"
	sed "s/@VERSION@/$version/; s/@ARCH@/$2/; s/@SIZE@/$size/" deploy/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$out/keyusher_${version}_$2.deb" >/dev/null
}

add_manual() {
	mkdir -p "$1"
	cp -R README.md docs deploy examples "$1"
	find "$1/docs" "$1/deploy" -name '*.go' -delete
}

for target; do
	os=${target%/*} arch=${target#*/}
	name=keyusher_${version}_${os}_$arch
	echo "dist: $name" >&2
	add_manual "$stage/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -buildvcs=auto -trimpath -ldflags='-s -w' -o "$stage/$name/keyusher" ./cmd/keyusher
	tar -C "$stage" -czf "$out/$name.tar.gz" "$name"
	[ "$os" != linux ] || package "$stage/$name/keyusher" "$arch"
done

cd "$out"
sum='shasum -a 256'
! command -v sha256sum >/dev/null || sum=sha256sum
$sum keyusher_"$version"_* | tee SHA256SUMS
