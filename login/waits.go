package login

import "time"

// How long a page must call for a move before the move is made. Time in which
// the site owes an answer does not count.
const (
	atOnce time.Duration = 0
	// oneDrawing lets a script that is already at work finish the page.
	oneDrawing = 40 * time.Millisecond
	// shortly lets a page's scripts object to what it shows.
	shortly = 300 * time.Millisecond
	// SlowData is the age from which a request is taken for a long poll, if its address says so or the page lacks nothing.
	SlowData = 400 * time.Millisecond
	// soon covers a transition, or a script's drawing of an answer that has come.
	soon = time.Second
	// lateWiring is how long a page may take to connect its button, or to remove its form.
	lateWiring = 2 * time.Second
	// onwardPatience lets a scripted page go on by itself, and ends just before the login would give up.
	onwardPatience = quietPeriod - shortly
	// quietPeriod comes before giving up.
	quietPeriod = 3 * time.Second
	// hindrancePatience bounds the tries at a move that the page keeps from being made.
	hindrancePatience = 5 * time.Second
	// longQuiet is for a form that stays after it was sent, and a bot wall that may let a patient browser through.
	longQuiet = 6 * time.Second
	// BusyPeriod is for a page that says it is still working, or has a post on its way.
	BusyPeriod = 10 * time.Second
)

// patience is how long a page that shows nothing of use is given.
func (r *reading) patience() time.Duration {
	if r.signs.Busy && r.Tab.Scripted {
		return BusyPeriod
	}
	return quietPeriod
}

// scriptPatience gives a page's scripts time to find that a session has expired.
func (r *reading) scriptPatience() time.Duration {
	if r.Tab.Scripted {
		return shortly
	}
	return atOnce
}
