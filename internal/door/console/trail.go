package console

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"keyusher/internal/api"
	"keyusher/internal/store/audit"
)

const recordsOnPage = 50

// trailPage is a stretch of the audit trail, newest first.
type trailPage struct {
	Records []audit.Record `json:"trail"`
	// Older is the "from" of the next page, or zero if there is none.
	Older int64 `json:"older"`
}

// readTrail takes the query's "session", "show", "find" and "from".
func readTrail(path string, query url.Values) (page trailPage, err error) {
	from, _ := strconv.ParseInt(query.Get("from"), 10, 64) // anything else is the latest page
	session, show, words := query.Get("session"), query.Get("show"), strings.Fields(strings.ToLower(query.Get("find")))
	// An action is recorded before it is done, and again with its element. The second says it all.
	type deed struct{ session, op, detail string }
	toldAgain := map[deed]int{}
	page.Older, err = audit.Backward(path, from, func(r audit.Record) bool {
		switch d := (deed{r.Session, r.Op, r.Detail}); {
		case session != "" && r.Session != session:
			return true
		case r.Kind == audit.Action && toldAgain[d] > 0:
			toldAgain[d]--
			return true
		case len(page.Records) == recordsOnPage:
			return false
		case r.Kind == audit.Used:
			toldAgain[d]++
		}
		if shows(show, r) && mentions(r, words) {
			page.Records = append(page.Records, r)
		}
		return true
	})
	return page, err
}

// shows knows the choices of the page's list. The default leaves out what only looks.
func shows(choice string, r audit.Record) bool {
	acts := r.Kind == audit.Action || r.Kind == audit.Used
	looks := acts && slices.Contains([]api.Op{api.View, api.Screenshot, api.Tabs, api.Wait}, api.Op(r.Op))
	refuses := r.Kind == audit.Refused || r.Kind == audit.Stopped
	switch choice {
	case "all":
		return true
	case "actions":
		return acts && !looks
	case "refusals":
		return refuses
	case "logins":
		return !acts && !refuses
	}
	return !looks
}

func mentions(r audit.Record, words []string) bool {
	text := strings.ToLower(strings.Join([]string{
		string(r.Kind), r.Caller, r.Session, r.Job, r.Name, r.Op, r.Label, r.Origin, r.Result, r.Detail, r.Page, r.Element, r.Reason,
	}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
