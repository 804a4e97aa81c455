# A worker, and an agent that has nothing of it but the socket. See docs/deploy.md.
name: keyusher

services:
  worker:
    build: ..
    image: keyusher
    restart: unless-stopped
    stop_grace_period: 60s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Each browser gets namespaces, mounts and a /proc of its own. Docker's
      # defaults refuse these three, in this order.
      - seccomp=seccomp.json
      - apparmor=unconfined
      - systempaths=unconfined
    environment:
      KEYUSHER_PASSPHRASE_FILE: /run/secrets/passphrase
      KEYUSHER_LISTEN_SOCKET_GROUP: "10001"
    secrets: [passphrase]
    volumes:
      - home:/var/lib/keyusher
      - socket:/run/keyusher

  agent:
    image: keyusher
    pull_policy: never
    profiles: [agent]
    user: "10002:10001"
    network_mode: none
    cap_drop: [ALL]
    command: [sessions]
    volumes:
      - socket:/run/keyusher:ro

secrets:
  passphrase:
    file: ${KEYUSHER_PASSPHRASE_FILE:?name a file that holds the vault passphrase}

volumes:
  home:
  socket:
