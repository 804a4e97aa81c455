package main

import "testing"

func TestGrowth(t *testing.T) {
	first := rest{residentMiB: 40, heapMiB: 8, descriptors: 30, goroutines: 25}
	if wrongs := growth([]rest{first, {residentMiB: 45, heapMiB: 10, descriptors: 31, goroutines: 24}}); len(wrongs) > 0 {
		t.Errorf("a flat worker fails: %v", wrongs)
	}
	if wrongs := growth([]rest{first, {residentMiB: 90, heapMiB: 30, descriptors: 50, goroutines: 45}}); len(wrongs) != 4 {
		t.Errorf("a worker that leaks everything gets only: %v", wrongs)
	}
}
