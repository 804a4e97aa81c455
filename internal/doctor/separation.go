package doctor

import (
	"os"
	"os/user"
	"slices"
	"strconv"

	"keyusher/internal/api"
	"keyusher/internal/doctor/findings"
	"keyusher/internal/door/ownercli"
)

// checkSeparation says whether an agent with this user's shell could go round the worker.
func checkSeparation(home api.Home, answer api.Reply) findings.Check {
	const setUp = "run `sudo keyusher setup`, which gives the worker a user of its own"
	warn := func(detail, fix string) findings.Check {
		return findings.Check{Name: findings.Separation, OK: true, Warn: true, Detail: detail, Fix: fix}
	}
	worker, err := api.UserOf(home.Socket())
	local, group := os.Getenv(api.EnvURL) == "", rootlikeGroup()
	switch {
	case os.Geteuid() == 0:
		return warn("you are root: an agent that runs as root cannot be contained, and is not refused", "run agents as a plain user")
	case errorCode(answer) == "same_user":
		return todo(findings.Separation, answer.Error)
	case local && err != nil:
		return findings.Check{Name: findings.Separation, Todo: true, Detail: "no worker runs as a user of its own", Fix: setUp}
	case local && worker == os.Geteuid():
		return warn("the worker runs as you and serves your agents, so one with a shell can read the passwords", setUp)
	case local && group != "":
		return warn("you are in the group "+group+", through which an agent with a shell can become root", "run agents as a user who is not")
	case os.Getenv(ownercli.EnvPassphraseFile) != "":
		return warn("an agent with a shell can read the file that "+ownercli.EnvPassphraseFile+" names", "delete it, and type the passphrase")
	}
	return check(findings.Separation, "the worker does not share your user", nil)
}

func rootlikeGroup() string {
	own, _ := os.Getgroups()
	for _, name := range []string{"docker", "lxd", "incus-admin", "disk"} {
		if group, err := user.LookupGroup(name); err == nil && slices.ContainsFunc(own, func(id int) bool { return strconv.Itoa(id) == group.Gid }) {
			return name
		}
	}
	return ""
}
