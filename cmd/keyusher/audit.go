package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/audit"
	"keyusher/internal/cli"
)

type auditVerb struct {
	Action  string       `arg:"" optional:"" name:"verify" enum:"list,verify" default:"list" help:"Only check the chain. Listing checks it too."`
	Verify  bool         `hidden:""`
	Kind    []audit.Kind `placeholder:"KIND" help:"Only these kinds, such as fill, outcome, action or refused."`
	Name    string       `aliases:"entry" help:"Only this entry or secret."`
	Session string       `placeholder:"ID" help:"Only this session."`
	Job     string       `placeholder:"ID" help:"Only this job."`
	Caller  string       `help:"Only this caller, such as agent:local."`
	Since   string       `placeholder:"TIME" help:"From a date, an RFC 3339 time, or a time ago such as 2h or 7d."`
	Until   string       `placeholder:"TIME" help:"Up to such a time."`
	File    string       `placeholder:"FILE" help:"A trail other than the home folder's."`
}

func (v auditVerb) Run(out *cli.Output, home api.Home) error {
	since, sinceErr := parseMoment("--since", v.Since, 0)
	until, untilErr := parseMoment("--until", v.Until, 1)
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return err
	}
	filter := audit.Filter{Kinds: v.Kind, Name: v.Name, Session: v.Session, Job: v.Job, Caller: v.Caller, Since: since, Until: until}
	result := struct {
		audit.Summary
		Matches []audit.Record `json:"matches,omitzero"`
	}{}
	listing := v.Action != "verify" && !v.Verify
	if listing {
		result.Matches = []audit.Record{}
	}
	lines := bufio.NewWriter(out)
	var err error
	result.Summary, err = audit.Read(cmp.Or(v.File, home.AuditLog()), filter, func(r audit.Record) (err error) {
		if listing && out.JSON {
			result.Matches = append(result.Matches, r)
		} else if listing {
			_, err = fmt.Fprintln(lines, describeRecord(r))
		}
		return err
	})
	if err := cmp.Or(lines.Flush(), err); err != nil {
		return out.Report(result, "", err)
	}
	if result.Torn {
		out.Say("note: the last line is unfinished, as after a power cut; the worker cuts it off when it starts")
	}
	verified := fmt.Sprintf("verified %d records; the last hash is %s", result.Records, result.Head)
	if listing && !out.JSON {
		out.Say("%s", verified)
		return nil
	}
	return out.Report(result, verified, nil)
}

func describeRecord(r audit.Record) string {
	cells := []string{r.Time.Local().Format(time.RFC3339), string(r.Kind), r.Caller, r.Session, r.Job, r.Name, r.Op, r.Label, r.Origin, r.Result, r.Detail}
	return strings.Join(strings.Fields(cli.OneLine(strings.Join(cells, " "))), " ")
}

// parseMoment reads a time. A bare date is moved on by days, so that it can mean the day's end.
func parseMoment(flag, text string, days int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return moment, nil
		}
	}
	unit := time.Duration(1)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		text, unit = number+"h", 24
	}
	if ago, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-ago.Abs() * unit), nil
	}
	return time.Time{}, fault.New("usage", flag+" is not a time", "write it like 2027-01-31, 2027-01-31T09:00:00Z, 2h or 7d")
}
