package sandbox

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { Main(); os.Exit(m.Run()) }
func TestProbe(t *testing.T) {
	for _, i := range []Isolation{Namespaces, Container} {
		l, err := New(Config{Isolation: i})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range l.Probe(t.Context()) {
			t.Log(c)
		}
	}
}
