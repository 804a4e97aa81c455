package ledger

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"keyusher/secret"
)

var crm = Secret{Name: "crm"}

// try reports whether the attempt was allowed.
func try(begin func(context.Context) (func(secret.Attempt), error), result secret.Attempt) bool {
	end, err := begin(context.Background())
	if err == nil {
		end(result)
	}
	return err == nil
}

func withDefaults() (*Ledger, secret.Attempts) {
	l := New(InMemory())
	l.CoolDown = time.Minute
	return l, l.Attempts(crm, nil)
}

func TestAProvenSecretStaysUnderALockOutAndRecovers(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		steps := rapid.SliceOfN(rapid.IntRange(0, 2), 1, 80).Draw(r, "steps")
		pause := time.Duration(rapid.IntRange(1, 120).Draw(r, "pause")) * time.Second
		synctest.Test(t, func(t *testing.T) {
			l, a := withDefaults()
			try(a.Begin, secret.AttemptAccepted)
			try(a.BeginCode, secret.AttemptAccepted)
			var misses []time.Time
			for _, step := range steps {
				missed := false
				switch step {
				case 0:
					missed = try(a.Begin, secret.AttemptUnknown)
				case 1:
					missed = try(a.BeginCode, secret.AttemptRejected)
				case 2: // the worker dies
					if _, err := a.Begin(t.Context()); err == nil {
						missed = true
						clear(l.store.(*LocalStore).locks)
					}
				}
				if missed {
					misses = append(misses, time.Now())
				}
				if n := len(misses); n >= 5 && misses[n-1].Sub(misses[n-5]) <= 15*time.Minute {
					t.Fatalf("five misses in 15 minutes: %v after %v", misses, steps)
				}
				time.Sleep(pause)
			}
			time.Sleep(16 * time.Minute)
			if !try(a.Begin, secret.AttemptAccepted) || !try(a.BeginCode, secret.AttemptAccepted) || !try(a.Begin, secret.AttemptAccepted) {
				t.Fatalf("no recovery after %v", steps)
			}
		})
	})
}

func TestRestsDouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, a := withDefaults()
		try(a.Begin, secret.AttemptAccepted)
		for _, want := range []time.Duration{0, 1, 2, 4, 9, 16, 16} {
			began := time.Now()
			for !try(a.Begin, secret.AttemptUnknown) {
				time.Sleep(time.Minute)
			}
			if got := time.Since(began); got != want*time.Minute {
				t.Errorf("it rested %s, want %d minutes", got, want)
			}
		}
	})
}

func TestAnAcceptedPasswordDoesNotExcuseWrongCodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, a := withDefaults()
		codes := 0
		for minute := range 60 {
			for try(a.Begin, secret.AttemptAccepted) && try(a.BeginCode, secret.AttemptRejected) {
				codes++
			}
			if minute == 0 && (codes != 2 || l.Check(crm) != nil) {
				t.Errorf("%d codes at once, and the hold is %v", codes, l.Check(crm))
			}
			time.Sleep(time.Minute)
		}
		if hold, _, _ := l.HoldOn(crm); codes != 4 || hold.Cause != WrongCodes {
			t.Errorf("%d codes of a seed that never worked, and the hold is %+v", codes, hold)
		}
	})
}

func TestOnlyAChangeUnderAKnownKeyReleases(t *testing.T) {
	l, a := withDefaults()
	a.Hold("the site rejected it")
	hold, _, _ := l.HoldOn(crm)
	for _, step := range []struct {
		mark Mark
		want bool
	}{{Mark{"a", "1"}, false}, {Mark{"a", "1"}, false}, {Mark{"b", "2"}, false}, {Mark{"a", "3"}, true}} {
		if released, err := l.ReleaseIfChanged(t.Context(), hold, step.mark); released != step.want || err != nil || (l.Check(crm) == nil) != step.want {
			t.Errorf("%v: released is %t, %v", step.mark, released, err)
		}
	}
}

// away is a store that can refuse writes.
type away struct {
	Store
	err error
}

func (s *away) Put(key string, value []byte, until time.Time) error {
	if s.err != nil {
		return s.err
	}
	return s.Store.Put(key, value, until)
}

func TestAnEndThatWasNotStoredHoldsNothing(t *testing.T) {
	store := &away{Store: InMemory()}
	own, other := NewShared(store), NewShared(store)
	end, err := own.Attempts(crm, nil).Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	store.err = context.DeadlineExceeded
	end(secret.AttemptAccepted)
	store.err = nil
	if _, err := own.CloseAttempts(t.Context()); err != nil || !try(other.Attempts(crm, nil).Begin, secret.AttemptAccepted) {
		t.Errorf("%v, and the hold is %v", err, other.Check(crm))
	}
}
