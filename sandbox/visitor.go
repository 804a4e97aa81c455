package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // Chrome brings its own zones, so a name is good on a system that has none

	"golang.org/x/text/language"

	"keyusher/fault"
)

// visitor is what a browser tells sites of its owner.
type visitor struct {
	Languages []string // canonical tags, the most wanted first
	TimeZone  string   // empty leaves it to /etc/localtime
}

func newVisitor(cfg Config) (visitor, error) {
	v := visitor{TimeZone: cfg.TimeZone}
	if v.TimeZone != "" && !isZone(v.TimeZone) {
		return v, fault.New("bad_config", fmt.Sprintf("there is no time zone %.60q", v.TimeZone),
			`write its IANA name, such as "Europe/Paris" or "UTC"`)
	}
	// TZ may also be a path or a rule, and neither gives a page a zone's name.
	if own := strings.TrimPrefix(os.Getenv("TZ"), ":"); isZone(own) {
		v.TimeZone = cmp.Or(v.TimeZone, own)
	}
	for _, written := range cfg.Languages {
		tag, err := language.Raw.Parse(strings.TrimSpace(written))
		if err != nil || tag.IsRoot() {
			return v, fault.New("bad_config", fmt.Sprintf("%.60q is not a language tag", written),
				`list the languages one by one, the most wanted first, such as ["de-CH", "de", "en"]`)
		}
		v.Languages = append(v.Languages, tag.String())
	}
	if len(v.Languages) == 0 {
		v.Languages = []string{"en-US", "en"}
	}
	return v, nil
}

func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && name != "Local"
}
