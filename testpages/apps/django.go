package apps

import (
	"path/filepath"

	"keyusher/testpages/rig"
)

// StartDjango serves the admin of a new Django project, as its own commands make it.
func StartDjango(t rig.T) App {
	t.Helper()
	dir, address, a := t.TempDir(), rig.FreeAddress(), NewAccount()
	rig.Output(t, rig.Program(t, dir, "django-admin", "startproject", "office", "."))
	// The real hasher is slow on purpose.
	rig.WriteFile(t, filepath.Join(dir, "quick.py"), "from office.settings import *\nPASSWORD_HASHERS = ['django.contrib.auth.hashers.MD5PasswordHasher']\n")
	for _, args := range [][]string{
		{"migrate"}, {"createsuperuser", "--noinput", "--username", a.Username, "--email", "owner@example.test"}, {"runserver", "--noreload", address},
	} {
		cmd := rig.Program(t, dir, "django-admin", append(args, "--pythonpath", dir, "--settings", "quick")...)
		if cmd.Env = append(cmd.Env, "DJANGO_SUPERUSER_PASSWORD="+a.Password, "PYTHONDONTWRITEBYTECODE=1"); args[0] == "runserver" {
			rig.StartSite(t, cmd, "http://"+address+"/admin/login/")
		} else {
			rig.Output(t, cmd)
		}
	}
	return App{URL: "http://" + address + "/admin/", Account: a, Inside: "Site administration"}
}
