package admin

import (
	"fmt"
	"strconv"

	"acop/internal/signing"
	"acop/internal/ui"
	"acop/verbs"
)

// Render writes the result for people.
func (r *RosterResult) Render(pg *ui.Page) {
	t := ui.NewTable(ui.Key, ui.Key, ui.Remark)
	for _, member := range r.Agents {
		roles, keys := ui.Commas(member.Roles), ui.Phrase(nil)
		if len(member.Keys) == 0 {
			roles = ui.Toned(ui.ToneBad, "removed")
		}
		for _, key := range member.Keys {
			keys = ui.Joined(" ", keys, ui.Faint(signing.Fingerprint(key)))
		}
		t.Add(ui.Strong(member.Name), roles, keys)
	}
	pg.Table(t)
}

// Render writes the result for people.
func (r *UpgradeResult) Render(pg *ui.Page) {
	action := "The board already has format "
	if r.Changed {
		action = "Upgraded the board to format "
	}
	pg.Done(ui.Plain(action + strconv.Itoa(r.FormatVersion)))
}

// Render says where the board is, and what to do next.
func (r *InitResult) Render(pg *ui.Page) {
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
		pg.Done(ui.Plain(action + " in this repository"))
	} else {
		pg.Done(ui.Plain(action+" on "), ui.Strong(r.Remote))
		audience = "visible to everybody who can fetch from the remote"
	}
	settings := ui.Faint(".acop.yaml was not written; nothing needs it")
	if r.SettingsFile != "" {
		settings = ui.Toned(ui.ToneWarning,
			"wrote "+r.SettingsFile+"; commit it, so that other clones find the same board")
	}
	pg.Fields(
		ui.Named("URL", ui.Plain(r.URL)),
		ui.Named("Ref", ui.Concat(ui.Plain(r.Ref), ui.Faint(", "+audience))),
		ui.Named("Signed", ui.Labelled("from", ui.Plain(r.Trust))),
		ui.Named("Settings", settings),
		ui.Named("You", ui.Plain(r.Agent)),
	)
	if r.Trust != "" {
		pg.Suggest("Let others in", ui.Command("agents", "add", "NAME", "--key", "FILE", "--role", "worker"))
	}
	if r.Outcome == "created" {
		pg.Suggest("Next", ui.Command("create", "Fix the login form"))
	} else {
		pg.Suggest("Next", ui.Command("status"))
	}
}

// Render says how much was checked.
func (r *VerifyResult) Render(pg *ui.Page) {
	pg.Done(ui.Plain(fmt.Sprintf("The history follows the protocol: %s checked, up to %.12s",
		ui.Counted(r.Commits, "commit"), r.Tip)))
	for _, finding := range r.Repaired {
		pg.Bullet(ui.Faint("repaired since: "), ui.Plain(finding.Message))
	}
}

// Render says what was restored or dropped.
func (r *RecoverResult) Render(pg *ui.Page) {
	if r.Restored+len(r.Dropped)+len(r.Repaired) == 0 {
		pg.Done(ui.Plain("Nothing to recover: the owner has all that this clone has seen"))
	}
	if r.Restored > 0 {
		pg.Done(ui.Plain("Restored " + ui.Counted(r.Restored, "commit") + " from this clone's copy"))
	}
	if len(r.Dropped) > 0 {
		pg.Done(ui.Plain("Dropped " + ui.Counted(len(r.Dropped), "commit")))
		for _, event := range r.Dropped[:min(len(r.Dropped), verbs.DefaultLimit)] {
			pg.Bullet(ui.Faint(fmt.Sprintf("%.12s ", event.Commit)), ui.Plain(event.Agent+": "+event.Subject))
		}
		pg.Suggest("They are kept here", ui.Plain("git log "+r.DroppedRef))
	}
	for _, path := range r.Repaired {
		pg.Done(ui.Plain("Put back " + path))
	}
}

// Render writes a line for each check.
func (r *DoctorResult) Render(pg *ui.Page) {
	tones := map[string]ui.Tone{"ok": ui.ToneGood, "warning": ui.ToneWarning, "failed": ui.ToneBad}
	for _, check := range r.Checks {
		lead := ui.Concat(ui.Toned(tones[check.Status], check.Status).Padded(9), ui.Strong(check.Name).Padded(10))
		pg.Hang(lead, ui.Plain(check.Detail))
		// The fix for a failure comes with the error.
		if check.Status == "warning" {
			pg.Hint(ui.Spaces(lead.Width()), check.Fix)
		}
	}
}

// Render says whose the new token is.
func (r *TokenResult) Render(pg *ui.Page) {
	pg.Done(ui.Plain("Created token "+r.ID+" for "), ui.Strong(r.Agent), ui.Plain(" as "), ui.Commas(r.Roles),
		ui.Plain(". It is shown only now."))
}

// Render lists the tokens.
func (r *TokensResult) Render(pg *ui.Page) {
	if len(r.Tokens) == 0 && pg.Terminal() {
		pg.Say(ui.Plain("There are no tokens."))
		pg.Suggest("Make one", ui.Command("token", "create", "NAME", "--role", "lead"))
	}
	t := ui.NewTable(ui.Key, ui.Key, ui.Prose, ui.Remark)
	for _, token := range r.Tokens {
		state := ui.Toned(ui.ToneGood, "does not expire")
		switch {
		case !token.RevokedAt.IsZero():
			state = ui.Toned(ui.ToneBad, "revoked "+pg.When(token.RevokedAt))
		case token.CheckLive(pg.Now) != nil:
			state = ui.Toned(ui.ToneWarning, "expired "+pg.When(token.ExpiresAt))
		case !token.ExpiresAt.IsZero():
			state = ui.Toned(ui.ToneGood, pg.Until(token.ExpiresAt))
		}
		t.Add(ui.Faint(token.ID), ui.Strong(token.Agent), ui.Commas(token.Roles), state)
	}
	pg.Table(t)
}
