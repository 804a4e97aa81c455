package e2e

import (
	"keyusher/testpages/apps"
	"keyusher/testpages/rig"
)

const patience = rig.Patience

type account = apps.Account

// Short names for the rig's helpers.
var (
	newPassword, newAccount = apps.NewPassword, apps.NewAccount
	program, output         = rig.Program, rig.Output
	startServer, startSite  = rig.StartServer, rig.StartSite
	freeAddress, writeFile  = rig.FreeAddress, rig.WriteFile
	fetch, extract          = rig.Fetch, rig.Extract
)
