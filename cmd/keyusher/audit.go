package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"keyusher/fault"
	"keyusher/internal/api"
	"keyusher/internal/door/cli"
	"keyusher/internal/door/ownercli"
	"keyusher/internal/store/audit"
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
	path, listing := cmp.Or(v.File, home.AuditLog()), v.Action != "verify" && !v.Verify
	if _, installed := home.Installed(); installed && v.File == "" {
		copied, err := ownercli.CopyAuditTrail(home)
		if err != nil {
			return err
		}
		defer func() { _ = copied.Close() }()
		path = fmt.Sprint("/dev/fd/", copied.Fd())
	}
	if listing && out.JSON {
		return streamRecords(out, path, filter)
	}
	lines := bufio.NewWriter(out)
	summary, err := audit.Read(path, filter, func(r audit.Record) (err error) {
		if listing {
			_, err = fmt.Fprintln(lines, describeRecord(r))
		}
		return err
	})
	if err := cmp.Or(lines.Flush(), err); err != nil {
		return out.Report(summary, "", err)
	}
	if summary.Torn {
		out.Say("note: the last line is unfinished, as after a power cut; the worker cuts it off when it starts")
	}
	verified := fmt.Sprintf("verified %d records; the last hash is %s", summary.Records, summary.Head)
	if listing {
		out.Say("%s", verified)
		return nil
	}
	return out.Report(summary, verified, nil)
}

// streamRecords prints one object that starts with the matches, so that none is
// kept until it is known whether the chain holds.
func streamRecords(out *cli.Output, path string, filter audit.Filter) error {
	stream := bufio.NewWriter(out)
	var encoded bytes.Buffer
	scratch := cli.NewOutput(&encoded, out.Stderr)
	scratch.JSON = true
	_, _ = stream.WriteString(`{"matches":[`) // Flush reports any failure
	separator := ""
	summary, err := audit.Read(path, filter, func(r audit.Record) error {
		encoded.WriteString(separator)
		scratch.PrintJSON(r)
		_, err := stream.Write(bytes.TrimSpace(encoded.Bytes()))
		encoded.Reset()
		separator = ","
		return err
	})
	err = scratch.Report(summary, "", err)
	_, _ = stream.WriteString("]," + strings.TrimPrefix(encoded.String(), "{"))
	return cmp.Or(err, stream.Flush())
}

func describeRecord(r audit.Record) string {
	cells := []string{r.Time.Local().Format(time.RFC3339), string(r.Kind), r.Caller, r.Session, r.Job, r.Name, r.Op, r.Label, r.Origin, r.Result, r.Detail, r.Element, r.Page, r.Reason}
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
