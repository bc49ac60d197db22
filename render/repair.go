package render

import (
	"fmt"

	"acop/internal/admin"
	"acop/internal/ui"
	"acop/verbs"
)

func (pg page) verified(r *admin.VerifyResult) {
	pg.Done(ui.Plain(fmt.Sprintf("The history follows the protocol: %s checked, up to %.12s",
		ui.Counted(r.Commits, "commit"), r.Tip)))
	for _, finding := range r.Repaired {
		pg.Bullet(ui.Faint("repaired since: "), ui.Plain(finding.Message))
	}
}

func (pg page) recovered(r *admin.RecoverResult) {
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

func (pg page) diagnosed(r *admin.DoctorResult) {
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
