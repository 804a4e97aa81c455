//go:build services

package main

import "testing"

// These scripts need Node.js and npm, for the official MCP client.
func TestScriptsWithNode(t *testing.T) { runScripts(t, "testdata/services") }
