package worker

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"keyusher/internal/api"
)

// metricSet is labelled only by operations, outcomes and error codes: never by
// a name, an address or anything else that a caller or a page chooses.
type metricSet struct{ set *metrics.Set }

func newMetrics(w *Worker) *metricSet {
	set := metrics.NewSet()
	set.NewGauge("keyusher_sessions", func() float64 { return float64(len(w.slots)) })
	set.NewGauge("keyusher_sessions_limit", func() float64 { return float64(cap(w.slots)) })
	set.NewGauge("keyusher_pool_ready", func() float64 { return float64(w.opts.Browsers.Ready()) })
	set.NewGauge("keyusher_approvals_waiting", func() float64 { return float64(len(w.approvals())) })
	set.NewGauge("keyusher_queue", func() float64 {
		w.mu.Lock()
		defer w.mu.Unlock()
		return float64(w.queued)
	})
	return &metricSet{set}
}

func (m *metricSet) count(name string) { m.set.GetOrCreateCounter(name).Inc() }

// time adds to a histogram. The versions of the library that have one read five
// files of the kernel's at the start of every command.
func (m *metricSet) time(name, label string, started time.Time) {
	seconds := time.Since(started).Seconds()
	for _, most := range []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, math.Inf(1)} {
		if bucket := m.set.GetOrCreateCounter(fmt.Sprintf(`%s_bucket{%s,le="%v"}`, name, label, most)); seconds <= most {
			bucket.Inc()
		}
	}
	m.set.GetOrCreateFloatCounter(name + "_sum{" + label + "}").Add(seconds)
	m.count(name + "_count{" + label + "}")
}

func (m *metricSet) call(op api.Op, result string, started time.Time) {
	m.count(fmt.Sprintf("keyusher_calls_total{op=%q,result=%q}", op, result))
	m.time("keyusher_call_seconds", fmt.Sprintf("op=%q", op), started)
}

func (m *metricSet) login(outcome string, started time.Time) {
	m.count(fmt.Sprintf("keyusher_logins_total{outcome=%q}", outcome))
	m.time("keyusher_login_seconds", fmt.Sprintf("outcome=%q", outcome), started)
}

func (m *metricSet) ended(code string) {
	m.count(fmt.Sprintf("keyusher_sessions_ended_total{code=%q}", code))
}

// WriteMetrics writes the worker's and the process's metrics in Prometheus's
// text format.
func (w *Worker) WriteMetrics(to io.Writer) {
	w.metrics.set.WritePrometheus(to)
	metrics.WriteProcessMetrics(to)
	metrics.WriteFDMetrics(to)
}
