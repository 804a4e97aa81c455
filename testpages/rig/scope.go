// Package rig runs the keyusher binary and servers on loopback, for the
// end-to-end tests, the soak and the benchmark. It reads Linux's /proc.
package rig

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
)

// T is the part of testing.T that the rig needs.
type T interface {
	Context() context.Context
	Cleanup(func())
	TempDir() string
	Helper()
	Fatalf(format string, args ...any)
}

// Check ends the test on an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Run gives a program that is not a test a T. It returns the message of a
// Fatalf, which only work's own goroutine may call, once all is cleaned up.
func Run(ctx context.Context, work func(T)) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &scope{ctx: ctx}
	defer func() {
		cancel()
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
	}()
	return Try(func() { work(s) })
}

// Try returns the message of a Fatalf on a T from Run, which stays usable.
func Try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatal:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

type fatal struct{ error }

type scope struct {
	ctx      context.Context
	mu       sync.Mutex
	cleanups []func()
}

func (s *scope) Context() context.Context          { return s.ctx }
func (s *scope) Helper()                           {}
func (s *scope) Fatalf(format string, args ...any) { panic(fatal{fmt.Errorf(format, args...)}) }

func (s *scope) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *scope) TempDir() string { return shortTempDir(s) }

// shortTempDir has a name that leaves room for a Unix socket, unlike testing's.
func shortTempDir(t T) string {
	dir, err := os.MkdirTemp("", "ku-")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
