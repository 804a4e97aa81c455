package worker

import (
	"strings"
	"testing"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

func TestATimeCountsInEachBucketAboveIt(t *testing.T) {
	m := &metricSet{metrics.NewSet()}
	m.login("logged_in", time.Now().Add(-12*time.Second))
	m.login("logged_in", time.Now().Add(-time.Hour))
	var written strings.Builder
	m.set.WritePrometheus(&written)
	for _, want := range []string{
		`_bucket{outcome="logged_in",le="0.005"} 0`, `_bucket{outcome="logged_in",le="10"} 0`, `_bucket{outcome="logged_in",le="60"} 1`,
		`_bucket{outcome="logged_in",le="+Inf"} 2`, `_count{outcome="logged_in"} 2`, `_sum{outcome="logged_in"} 36`,
	} {
		if !strings.Contains(written.String(), "keyusher_login_seconds"+want) {
			t.Errorf("no %s in:\n%s", want, &written)
		}
	}
}
