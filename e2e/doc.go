// Package e2e tests the keyusher binary against real applications. It needs a
// browser, and these programs on PATH:
//
//	gitea, minio, oauth2-proxy   conda-forge: gitea minio-server oauth2-proxy
//	git, php                     Debian: git php-cli dokuwiki
//
// DOKUWIKI_DIR names DokuWiki's code if it is not where Debian puts it.
package e2e
