package agent

import (
	"fmt"
	"slices"
	"strings"

	"keyusher/fault"
)

// refusal returns why another tool's verb has no counterpart here, or nil.
func refusal(word string) error {
	switch folded := spelling(word); {
	case among("eval evaluate exec js script run-code run-code-unsafe addscript addinitscript removeinitscript react webmcp", folded):
		return fault.New("refused", "scripts are not run, because a script could read the password or the session's cookies",
			"read with `keyusher view` (--find TEXT, --format html), act with click and fill, and wait with `keyusher wait --text TEXT`")
	case startsWithAny(folded, "cookie", "storage", "localstorage", "sessionstorage", "setstorage") || folded == "state":
		return fault.New("refused", "cookies and site storage are the session's credentials, and stay in the sandbox",
			"keep working in this session; the owner can let the entry remember it between logins")
	case startsWithAny(folded, "network", "route", "console") || among("errors unroute har requests trace profiler vitals start-tracing stop-tracing", folded):
		return fault.New("refused", "requests, traces and console output can hold the password or the session's cookies",
			"read what the page shows with `keyusher view`; `keyusher open URL` also shows a text or JSON reply. The owner's console is `keyusher owner console`")
	case among("connect inspect cdp cdp-url devtools stream record start-video stop-video start-recording stop-recording", folded):
		return fault.New("refused", "a debugging socket or a picture of the screen would show secrets unscrubbed", "use `keyusher view`")
	case among("fill-form", folded):
		return fault.New("unsupported", "a form is filled field by field", `write: keyusher batch "fill e3 Oslo" "check e5"`)
	case among("install upgrade", folded):
		return fault.New("unsupported", "keyusher uses the browser that the system has", "run `keyusher doctor`, which says what is missing")
	}
	return nil
}

func startsWithAny(word string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

func errOwnSecrets() error {
	return fault.New("refused", "an agent neither gives nor stores credentials; they come from the owner's vault",
		"pick a name from `keyusher logins` and run `keyusher login NAME`; the owner adds one with `keyusher vault add`")
}

// Unknown returns the error for a word that is no verb, with the nearest of the
// agent's verbs and the others.
func Unknown(word string, others []string) error {
	const help = "`keyusher help` lists the verbs"
	switch {
	case word == "":
		return fault.New("usage", "no verb is given", help)
	case strings.Contains(word, "/"):
		return fault.New("usage", "an address is not a verb", "write `keyusher open URL`, or `keyusher login NAME` first")
	}
	var names []string
	for _, v := range verbTable {
		names = append(names, v.name())
	}
	names = append(names, others...)
	for _, v := range verbTable {
		names = slices.AppendSeq(names, strings.FieldsSeq(v.names))
	}
	if near := nearest(word, names); near != "" {
		return fault.New("usage", "there is no such verb", "did you mean `keyusher "+near+"`? "+help)
	}
	return fault.New("usage", "there is no such verb", help)
}

func unknownFlag(name string) error {
	fix := "`keyusher help` lists the flags; put -- before text that starts with a dash"
	var names []string
	for _, f := range flags {
		names = slices.AppendSeq(names, strings.FieldsSeq(f.names))
	}
	if near := nearest(name, names); len(near) > 2 {
		fix = "did you mean --" + near + "? " + fix
	}
	return fault.New("usage", fmt.Sprintf("there is no flag %.40s", name), fix)
}

// nearest returns the first name that is fewest edits from word, if it is near.
func nearest(word string, names []string) string {
	const longestName = 30
	word = spelling(word)
	if len(word) > longestName {
		return ""
	}
	best, fewest := "", len(word)/4+2
	for _, name := range names {
		edits := editDistance(word, spelling(name))
		if len(word) >= 3 && strings.HasPrefix(name, word) {
			edits = 1
		}
		if edits < fewest {
			best, fewest = name, edits
		}
	}
	return best
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			rows[i][j] = min(rows[i-1][j]+1, rows[i][j-1]+1, rows[i-1][j-1]+change)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}
