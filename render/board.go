package render

import (
	"strconv"

	"acop/internal/admin"
	"acop/verbs"
)

func (pg *page) initialized(r *verbs.InitResult) {
	action := "Created the board"
	switch r.Outcome {
	case "adopted":
		action = "Found the board"
	case "published":
		action = "Published the board"
	case "switched":
		action = "Switched to a signed board"
	}
	audience := "shared by this repository's worktrees, and published nowhere"
	if r.Remote == "" {
		pg.done(plain(action + " in this repository"))
	} else {
		pg.done(plain(action+" on "), strong(r.Remote))
		audience = "visible to everybody who can fetch from the remote"
	}
	settings := faint(".acop.yaml was not written; nothing needs it")
	if r.SettingsFile != "" {
		settings = toned(toneWarning, "wrote "+r.SettingsFile+"; commit it, so that other clones find the same board")
	}
	pg.fields(
		field{"URL", plain(r.URL)},
		field{"Ref", concat(plain(r.Ref), faint(", "+audience))},
		field{"Signed", labelled("from", plain(r.Trust))},
		field{"Settings", settings},
		field{"You", plain(r.Agent)},
	)
	if r.Trust != "" {
		pg.suggest("Let others in", command("agents", "add", "NAME", "--key", "FILE", "--role", "worker"))
	}
	if r.Outcome == "created" {
		pg.suggest("Next", command("create", "Fix the login form"))
	} else {
		pg.suggest("Next", command("status"))
	}
}

func (pg *page) upgraded(r *admin.UpgradeResult) {
	action := "The board already has format "
	if r.Changed {
		action = "Upgraded the board to format "
	}
	pg.done(plain(action + strconv.Itoa(r.FormatVersion)))
}

func (pg *page) config(r *verbs.ConfigResult) {
	t := &table{roles: []role{key, key}}
	t.add(plain("default-ttl"), strong(exactly(seconds(r.Policy.DefaultTTLSeconds))))
	t.add(plain("max-ttl"), strong(exactly(seconds(r.Policy.MaxTTLSeconds))))
	t.add(plain("self-acceptance"), strong(strconv.FormatBool(r.Policy.SelfAcceptance)))
	pg.table(t)
}
