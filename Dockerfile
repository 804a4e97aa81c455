# docs/deploy.md gives the security options that this image needs to run.
ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${GO_IMAGE} AS build
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /keyusher ./cmd/keyusher

FROM ${BASE_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates chromium-headless-shell fontconfig fonts-liberation \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
 && useradd --uid 10001 --user-group --home-dir /var/lib/keyusher --shell /usr/sbin/nologin keyusher \
 && install -d -o keyusher -g keyusher -m 0700 /var/lib/keyusher \
 && install -d -o keyusher -g keyusher -m 0755 /run/keyusher
COPY --from=build /keyusher /usr/local/bin/keyusher
USER 10001:10001
ENV KEYUSHER_HOME=/var/lib/keyusher KEYUSHER_SOCKET=/run/keyusher/worker.sock
ENTRYPOINT ["keyusher"]
CMD ["serve"]
