package render

import (
	"fmt"

	"acop/internal/ui"
	"acop/lease"
	"acop/verbs"
)

type statusSection struct {
	title    string
	cards    []verbs.Card
	statuses []lease.Status
	remark   func(*verbs.Card) ui.Phrase
}

func (pg page) status(r *verbs.StatusResult) {
	pg.Say(ui.Labelled("Board:", ui.Plain(r.Owner)), ui.Plain("  "), ui.Labelled("You:", ui.Plain(r.Agent)))
	if r.Pause != nil {
		pg.Say(ui.Plain("Nothing starts or lands, since "), paused("", r.Pause), ui.Plain(": "), ui.Command("resume"))
	}
	pg.needs(r.NeedsPerson, r.MoreNeeds)
	pg.period(r.Since)
	blockers := func(card *verbs.Card) ui.Phrase {
		return ui.Joined("; ", progress(card.Progress), pg.WhyBlocked(card.Blockers))
	}
	t := ui.IndentedTable(ui.Key, ui.Prose, ui.Remark)
	for _, section := range []statusSection{
		{"Held", r.Held, []lease.Status{lease.Claimed, lease.InProgress}, pg.heldRemark},
		{"Ready", r.Ready, []lease.Status{lease.Ready}, readyRemark},
		{"Awaiting review", r.Review, []lease.Status{lease.Completed}, pg.reviewRemark},
		{"Needs attention", r.Attention, []lease.Status{lease.RequiresAttention}, blockers},
		{"Blocked", r.Blocked, []lease.Status{lease.Blocked}, blockers},
	} {
		pg.statusSection(t, section, r.Counts)
	}
	pg.Table(t)
	pg.pullRequests(r.PullRequests, r.MorePullRequests)

	var finished ui.Phrase
	for _, status := range lease.Statuses() {
		if status.Finished() && r.Counts[status] > 0 {
			finished = ui.Joined(", ", finished, ui.Faint(fmt.Sprintf("%d %s", r.Counts[status], status)))
		}
	}
	switch {
	case len(t.Rows) == 0 && len(r.PullRequests) > 0:
		pg.Gap()
		pg.Say(ui.Plain("No work is open, and accepted work waits on the host: "), finished)
		pg.Suggest("Follow it", ui.Command("land", "--pr", "--loop"))
	case len(t.Rows) == 0 && r.Counts[lease.Accepted] > 0:
		pg.Gap()
		pg.Say(ui.Plain("No work is open, and accepted work waits to land: "), finished)
		pg.Suggest("See it", ui.Command("list", "--status", string(lease.Accepted)))
		pg.Suggest("Land it", ui.Command("land"))
	case len(t.Rows) == 0:
		pg.idleBoard(finished)
	case len(finished) > 0:
		pg.Gap()
		pg.Say(ui.Labelled("Finished:", finished))
	}
}

// pullRequests uses no table, which would cut an address short.
func (pg page) pullRequests(cards []verbs.Card, more int) {
	if len(cards) > 0 {
		pg.Section("Pull requests")
	}
	for i := range cards {
		request := cards[i].PullRequest
		pg.Bullet(ui.Joined("  ", ui.Strong(cards[i].WorkItem.ID), pullLink(request),
			ui.Labelled("waits for", ui.Plain(request.WaitsFor))))
	}
	if more > 0 {
		pg.Line(ui.Spaces(ui.Indent), ui.More(more, ui.Command("status", "--limit", "0")))
	}
}

func (pg page) statusSection(t *ui.Table, section statusSection, counts map[lease.Status]int) {
	if len(section.cards) == 0 {
		return
	}
	total, rest := 0, []string{"list"}
	for _, status := range section.statuses {
		total += counts[status]
		rest = append(rest, "--status", string(status))
	}
	t.Text()
	t.Text(ui.Toned(ui.StatusTone(section.statuses[0]), section.title), ui.Faint(fmt.Sprintf(" (%d)", total)))
	for i := range section.cards {
		card := &section.cards[i]
		remark := ui.Joined("; ", paused(card.WorkItem.ID, card.Pause), section.remark(card))
		t.Rows = append(t.Rows, ui.Row{
			Cells:  []ui.Phrase{ui.Strong(card.WorkItem.ID), ui.Plain(card.WorkItem.Title), remark},
			Detail: ui.Labelled("heartbeat", pg.Heartbeat(card.Heartbeat)),
		})
	}
	if total > verbs.DefaultLimit {
		rest = append(rest, "--limit", "0")
	}
	if hidden := total - len(section.cards); hidden > 0 {
		t.Text(ui.Spaces(ui.Indent), ui.More(hidden, ui.Command(rest...)))
	}
}

func (pg page) heldRemark(card *verbs.Card) ui.Phrase {
	if card.Claim == nil {
		return nil
	}
	return ui.Joined("; ", pg.Holder(card.Claim), pg.WhyBlocked(card.Blockers))
}

func readyRemark(card *verbs.Card) ui.Phrase {
	var priority ui.Phrase
	if card.WorkItem.Priority != "medium" {
		priority = ui.PriorityOf(card.WorkItem.Priority)
	}
	return ui.Joined(", ", priority, ui.Labelled("for", ui.Plain(card.WorkItem.TargetAgent)))
}

func (pg page) reviewRemark(card *verbs.Card) ui.Phrase {
	if card.Completion == nil {
		return nil
	}
	done := ui.Concat(ui.Faint("by "), ui.Plain(card.Completion.Worker), ui.Faint(", "+pg.When(card.Completion.At)))
	return ui.Joined("; ", done, pg.reviewer(card.Review))
}

func (pg page) reviewer(review *lease.Review) ui.Phrase {
	switch {
	case review == nil:
		return nil
	case review.ExpiresAt.IsZero():
		return ui.Toned(ui.ToneWarning, "waits for a person: "+ui.Counted(review.Undecided, "run")+" gave no verdict")
	}
	return ui.Concat(ui.Plain(review.Reviewer), ui.Faint(" is reviewing, "+pg.Until(review.ExpiresAt)))
}

func (pg page) idleBoard(finished ui.Phrase) {
	pg.Gap()
	if len(finished) == 0 {
		pg.Say(ui.Plain("The board is empty."))
	} else {
		pg.Say(ui.Plain("All work is finished: "), finished)
		pg.Suggest("See it", ui.Command("list", "--all"))
	}
	pg.Suggest("Add an item", ui.Command("create", "Fix the login form"))
	pg.Suggest("Add a plan", ui.Command("import", "plan.yaml"))
}
