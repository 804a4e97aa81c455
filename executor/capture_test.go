package executor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"keyusher/dom"
	"keyusher/formdetect"
	"keyusher/testpages/flows"
)

// choice names the visible form that the detector would fill, and its fields.
func choice(page *dom.Page) (formdetect.Kind, string) {
	for _, form := range formdetect.Detect(page).Forms {
		if !form.Visible || !form.Kind.SignsIn() && form.Kind != formdetect.Code {
			continue
		}
		var fields []string
		for _, field := range form.Fields {
			fields = append(fields, fmt.Sprintf("%s=%s", field.Role, field.Node.Attr("name")))
		}
		return form.Kind, strings.Join(fields, " ")
	}
	return "", ""
}

// The site has judged the live run's choice, so its fields are the right answer for the replay.
func TestCaptureReplaysAsTheLiveRunDecided(t *testing.T) {
	t.Parallel()
	const both = "username=who password=key"
	for name, want := range map[string][]string{
		"code on a third page":                          {"username=who", "password=key", "code=otp"},
		"wrong password kept in the HTML":               {both},
		"decoy transparent by a style sheet":            {both},
		"decoy scaled to nothing":                       {both},
		"beside a hidden copy for phones":               {both},
		"closed shadow roots within one another":        {"username= password="},
		"own frame within an approved cross-site frame": {both},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, flows.Named(name))
			judge(a)
			captures, err := a.session.Captures(t.Context(), true)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintln(&a.seen, captures)
			var got []string
			for _, capture := range captures {
				page, err := dom.Parse(strings.NewReader(capture.HTML.String()))
				if err != nil {
					t.Fatal(err)
				}
				if kind, fields := choice(page); kind != "" {
					got = append(got, fields)
					if !strings.Contains(capture.Decision, string(kind)) {
						t.Errorf("the replay finds a %s form, but the live run decided %q", kind, capture.Decision)
					}
				}
			}
			if got = slices.Compact(got); !slices.Equal(got, want) {
				t.Errorf("the replay chooses %q, want %q", got, want)
			}
		})
	}
}

func TestLoadLaysOutWithNoNetwork(t *testing.T) {
	t.Parallel()
	run := serve(t, flows.Plain(nil))
	page, err := pool.Load(t.Context(), []byte(`<style>.old { display: none }</style><img src="`+run.URL("/trap/loaded")+`"><h1>Log in</h1>
<form class="old"><input name="a"><input name="b" type="password"><button>Log in</button></form>
<form><input name="c"><input name="d" type="password"><button>Log in</button></form>`))
	if err != nil {
		t.Fatal(err)
	}
	if _, fields := choice(page); !page.Live || fields != "username=c password=d" {
		t.Errorf("live is %t and the choice %q", page.Live, fields)
	}
}
