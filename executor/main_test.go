package executor_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"keyusher/executor"
	"keyusher/sandbox"
	"keyusher/testpages/flows"
)

var (
	network  *flows.Network
	launcher *sandbox.Launcher
	pool     *executor.Pool
	logged   sharedLog
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	// A parallel test has one browser, so this bounds the browsers too.
	if err := flag.Set("test.parallel", "3"); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "keyusher-test-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if network, err = flows.NewNetwork(dir); err != nil {
		return err
	}
	if launcher, err = sandbox.New(network.Config()); err != nil {
		return err
	}
	pool = newPool(launcher, executor.PoolConfig{Size: -1})
	code := m.Run()
	pool.Close()
	if code != 0 {
		return fmt.Errorf("the tests ended with status %d", code)
	}
	return goleak.Find()
}

func newPool(l *sandbox.Launcher, config executor.PoolConfig) *executor.Pool {
	config.Log = zerolog.New(&logged)
	return executor.NewPool(l, config)
}

// sharedLog keeps what all pools log, for each test to search for its secrets.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *sharedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
