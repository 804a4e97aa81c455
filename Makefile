PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
# TAGS=services adds the tests that need real servers; .ci/run installs them.
TAGS ?=

export CGO_ENABLED := 0
export PATH := $(CURDIR)/.tools/conda/bin:$(PATH):/usr/sbin
# A cache that checkouts share reports findings at the paths of another.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
export RAPID_SEED ?= 1
export RAPID_NOFAILFILE ?= true

.PHONY: build browser demo test lint install dist bench soak clean

build:
	go build -trimpath -ldflags '-s -w' -o bin/keyusher ./cmd/keyusher

browser:
	@scripts/ensure-browser.sh

demo: browser build
	bin/keyusher demo

test: browser
	go test -tags '$(TAGS)' -vet=off -p 2 -timeout 18m ./...

lint:
	go vet ./...
	golangci-lint run
	npm ci --silent --no-audit --no-fund
	npx --no-install biome ci --colors=off --error-on-warnings
	npx --no-install tsc

install: browser build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/keyusher '$(DESTDIR)$(PREFIX)/bin/keyusher'

dist:
	scripts/dist.sh

bench: browser
	go run ./tools/bench $(ARGS)

soak: browser
	go run ./tools/soak $(ARGS)

clean:
	rm -rf bin dist
