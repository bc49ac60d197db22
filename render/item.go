package render

import (
	"fmt"

	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

func (pg page) item(verb string, r *verbs.ItemResult) {
	item := &r.WorkItem
	name := ui.Joined(": ", ui.Strong(item.ID), ui.Plain(item.Title))
	state := ui.StatusOf(item.Status)
	if !item.Status.Finished() {
		state = ui.Joined(": ", state, pg.WhyBlocked(r.Blockers))
	}
	state = ui.Concat(ui.Faint(" ("), state, ui.Faint(")"))
	switch {
	case r.Created:
		pg.Done(ui.Plain("Created "), name, state)
	case !r.Changed:
		pg.Done(ui.Plain("Nothing to change in "), name, state)
	case verb == "cancel":
		pg.Done(ui.Plain("Cancelled "), name)
	case verb == "consume":
		pg.Done(ui.Plain("Consumed "), name)
	case verb == "block":
		pg.Done(ui.Plain("Added a blocker to "), ui.Strong(item.ID), state)
	case verb == "unblock" && len(r.Others) > 0:
		for _, each := range append([]lease.WorkItem{*item}, r.Others...) {
			pg.Done(ui.Plain("Unblocked "), ui.Strong(each.ID), ui.Faint(" ("), ui.StatusOf(each.Status), ui.Faint(")"))
		}
	case verb == "unblock":
		pg.Done(ui.Plain("Unblocked "), ui.Strong(item.ID), state)
	default:
		pg.Done(ui.Plain("Updated "), name, state)
	}
	pg.suggestFor(item)
}

// suggestFor offers the step that an item's status calls for, if there is an obvious one.
func (pg page) suggestFor(item *lease.WorkItem) {
	switch item.Status {
	case lease.Ready:
		pg.Suggest("Next", ui.Command("claim", item.ID))
	case lease.RequiresAttention:
		pg.Suggest("Once it is decided", ui.Command("unblock", item.ID))
	}
}

func (pg page) imported(r *verbs.ImportResult) {
	items := ui.Counted(r.Created+r.Updated+r.Unchanged, "item")
	counts := fmt.Sprintf(": %d new, %d changed, %d unchanged", r.Created, r.Updated, r.Unchanged)
	if len(r.Held) > 0 {
		counts += fmt.Sprintf(", %d held", len(r.Held))
	}
	switch {
	case r.DryRun:
		pg.Say(ui.Plain("Would import "+items+counts+". "), ui.Faint("Nothing was written."))
	case r.Created+r.Updated+len(r.Held) == 0:
		pg.Done(ui.Plain("Nothing to import: " + items + " unchanged"))
	default:
		pg.Done(ui.Plain("Imported " + items + counts))
		pg.Suggest("Next", ui.Command("status"))
	}
}

func (pg page) posted(r *verbs.PostResult) {
	pg.Done(ui.Plain("Posted "+string(r.Entry.Kind)+" "+r.Entry.ID+" on "), ui.Strong(r.Entry.WorkItemID))
}

// handedIn reports the verdict of a review command, which leaves its item completed until the command ends.
func (pg page) handedIn(item lease.WorkItem) bool {
	if item.Status == lease.Completed {
		pg.Done(ui.Plain("Handed in your verdict on "), ui.Strong(item.ID))
	}
	return item.Status == lease.Completed
}

func (pg page) accepted(r *verbs.AcceptResult) {
	if pg.handedIn(r.WorkItem) {
		return
	}
	pg.Done(ui.Plain("Accepted "),
		ui.Joined("; ", ui.Strong(r.WorkItem.ID), ui.Labelled("now ready:", ui.Strong(pg.Some(r.Released, ", ")))))
	switch len(r.Released) {
	case 0:
	case 1:
		pg.Suggest("Next", ui.Command("claim", r.Released[0]))
	default:
		pg.Suggest("Next", ui.Command("claim", "--next"))
	}
}

func (pg page) superseded(verb string, r *verbs.SupersedeResult) {
	if pg.handedIn(r.WorkItem) {
		return
	}
	action := "Superseded "
	if verb == "reject" {
		action = "Rejected "
	}
	pg.Done(ui.Plain(action), ui.Strong(r.WorkItem.ID), ui.Plain("; "), ui.Strong(r.Successor.ID),
		ui.Plain(" takes over"),
		ui.Faint(" ("), ui.StatusOf(r.Successor.Status), ui.Faint(")"))
	pg.suggestFor(&r.Successor)
}
