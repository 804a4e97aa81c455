package api

import (
	"cmp"
	"fmt"
	"strings"

	"keyusher/fault"
)

// MostSteps bounds a batch.
const MostSteps = 100

// ErrSteps refuses a batch that is empty, too long or nested.
var ErrSteps = fault.New("usage", "a batch takes from 1 to 100 actions, none of them a batch",
	`write each as one argument: keyusher batch "fill e3 Oslo" "click e7"`)

// ShownAs returns a step of a batch as it is to run. Only the last step, and one that asks for a view, makes one.
func (step Request) ShownAs(batch Request, last bool) Request {
	if batch.Session != "" && step.Session == "" && step.Name == "" {
		step.Session = batch.Session
	}
	if step.TimeoutMS == 0 {
		step.TimeoutMS = batch.TimeoutMS
	}
	if step.Dialog+step.DialogText == "" && step.Op != View { // a view with an answer repeats an action
		step.Dialog, step.DialogText = batch.Dialog, batch.DialogText
	}
	if step.NoView = !last && step.Op != View || last && batch.NoView; last && step.Op != Close {
		step.Format, step.Page, step.Find = cmp.Or(step.Format, batch.Format), cmp.Or(step.Page, batch.Page), cmp.Or(step.Find, batch.Find)
		step.All, step.Controls = step.All || batch.All, step.Controls || batch.Controls
		step.Changes, step.Boxes = step.Changes || batch.Changes, step.Boxes || batch.Boxes
	}
	return step
}

// RunBatch runs steps until one fails, and joins their replies. look is asked for the page after a failure.
func RunBatch(count int, step func(i int) Reply, look func() Reply) (all Reply) {
	var views, notes []string
	for i := 0; i < count && all.Error == nil; i++ {
		picture := all.Picture
		if all = step(i); all.Picture == nil {
			all.Picture = picture
		}
		if failure := all.Error; failure != nil {
			all.Error = fault.New(failure.Code, fmt.Sprintf("step %d of %d failed, and no later one was run: %s", i+1, count, failure.Message), failure.Fix)
			if all.Session != "" && all.View == "" && all.Waiting == nil {
				page := look()
				all.URL, all.Title, all.View, all.Tabs, all.Notes = page.URL, page.Title, page.View, page.Tabs, append(all.Notes, page.Notes...)
			}
		}
		if notes = append(notes, all.Notes...); all.View != "" {
			views = append(views, strings.TrimSuffix(all.View, "\n")+"\n")
		}
	}
	all.View, all.Notes = strings.Join(views, ""), notes
	return all
}
