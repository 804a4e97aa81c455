// Package e2e tests the keyusher binary in a real browser. With the build tag
// "services" it also tests real applications, and needs these programs on PATH:
//
//	gitea, minio, oauth2-proxy   conda-forge: gitea minio-server oauth2-proxy
//	vault                        conda-forge: vault
//	git, php, nats-server        Debian: git php-cli dokuwiki nats-server
//
// DOKUWIKI_DIR names DokuWiki's code if it is not where Debian puts it.
package e2e
