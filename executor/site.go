package executor

import (
	"fmt"

	"keyusher/origin"
)

// site is the part of a job that may outlive it.
type site struct {
	series, url     string
	approved, reach origin.Set
}

func siteOf(job Job) (site, error) {
	home, err := origin.Parse(job.URL)
	s := site{url: job.URL, approved: append(origin.Set{home}, job.Origins...), reach: job.Reach}
	if job.Series != "" {
		// What one job was allowed to load must not reach a job that is not.
		s.series = fmt.Sprintf("%q %q %q", job.Series, s.approved, s.reach)
	}
	return s, err
}

// form names the page at which a browser can wait for the series.
func (s site) form() string { return s.series + " " + s.url }
