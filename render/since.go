package render

import (
	"cmp"
	"fmt"

	"acop/internal/text"
	"acop/internal/ui"
	"acop/verbs"
)

// A reason may be a whole traceback; the JSON and show have all of it.
const longestReason = 300

func shortReason(reason string) ui.Phrase {
	return ui.Plain(text.Shorten(text.Line(reason), longestReason))
}

func (pg page) needs(needs []verbs.Need, more bool) {
	if len(needs) == 0 {
		return
	}
	labels := map[verbs.NeedKind]string{
		verbs.NeedAnswer: "asks:", verbs.NeedDecision: "set aside:", verbs.NeedReview: "to review:",
		verbs.NeedLanding: "cannot land:",
		verbs.NeedResume:  "is",
	}
	pg.Gap()
	pg.Say(ui.Toned(ui.ToneWarning, "Needs a person"))
	for _, need := range needs {
		pg.Hang(ui.Spaces(ui.Indent), ui.Joined("  ", ui.Strong(need.ID), ui.Plain(need.Title)))
		pg.Hang(ui.Spaces(2*ui.Indent), ui.Joined("; ",
			ui.Labelled(labels[need.Kind], shortReason(need.Reason)), ui.Toned(ui.ToneCommand, need.Hint)))
	}
	if more {
		pg.Hang(ui.Spaces(ui.Indent), ui.Concat(ui.Faint("There is more: add "), ui.NoLimit()))
	}
}

func (pg page) period(p *verbs.Period) {
	if p == nil {
		return
	}
	pg.Gap()
	pg.Say(ui.Strong("Since "+ui.ExactTime(p.From)), ui.Faint(" ("+ui.Roughly(p.To.Sub(p.From))+")"))
	shown := len(p.ByItem)
	for _, section := range []struct {
		title, key string
		outcomes   []verbs.Outcome
	}{
		{"Landed", "landed", p.Landed}, {"Accepted", "accepted", p.Accepted}, {"Returned", "returned", p.Returned},
		{"Set aside", "set_aside", p.SetAside}, {"Leases that lapsed", "lapsed", p.Lapsed},
		{"Given back", "given_back", p.GivenBack},
	} {
		shown += len(section.outcomes)
		pg.outcomes(section.title, section.outcomes, p.Omitted[section.key])
	}
	pg.timeSpent("Time by item", p.ByItem, p.Omitted["time_by_item"])
	pg.timeSpent("Time by agent", p.ByAgent, p.Omitted["time_by_agent"])
	pg.costs("Usage by item", p.UsageByItem, p.Omitted["usage_by_item"])
	pg.costs("Usage by stage", p.UsageByStage, 0)
	pg.costs("Usage by model", p.UsageByModel, 0)
	shown += p.Usage.Runs
	switch {
	case shown == 0:
		pg.Say(ui.Plain("No work was done in that time."))
	case len(p.ByItem) > 0:
		pg.Gap()
		pg.Say(ui.Labelled("In all:", spent(p.Total)))
	}
	if p.Usage.Runs > 0 {
		pg.Say(ui.Labelled("Usage:", ui.Cost(p.Usage)))
	}
}

func (pg page) outcomes(title string, outcomes []verbs.Outcome, omitted int) {
	if len(outcomes) == 0 {
		return
	}
	pg.Gap()
	pg.Say(ui.Strong(title), ui.Faint(fmt.Sprintf(" (%d)", len(outcomes)+omitted)))
	for _, o := range outcomes {
		pg.Hang(ui.Spaces(ui.Indent), ui.Joined("  ", ui.Strong(o.ID), ui.Plain(o.Title), ui.Joined(", ",
			ui.Plain(o.Agent), ui.Faint(pg.When(o.At)), ui.Labelled("work of", ui.Plain(o.Worker)),
			ui.Labelled("in", ui.Plain(o.LandedIn[:min(len(o.LandedIn), shortHash)])),
			ui.Labelled("now", ui.Plain(o.Successor)))))
		if o.Reason != "" {
			pg.Hang(ui.Spaces(2*ui.Indent), shortReason(o.Reason))
		}
	}
	pg.omitted(omitted)
}

func (pg page) timeSpent(title string, times []verbs.TimeSpent, omitted int) {
	if len(times) == 0 {
		return
	}
	pg.Gap()
	pg.Say(ui.Strong(title))
	width := 0
	for _, t := range times {
		width = max(width, ui.Plain(t.ID+t.Agent).Width())
	}
	for _, t := range times {
		name := ui.Strong(t.ID + t.Agent).Padded(min(width, longestAligned))
		pg.Hang(ui.Spaces(ui.Indent), ui.Concat(name, ui.Spaces(2), spent(t)))
	}
	pg.omitted(omitted)
}

func (pg page) costs(title string, shares []verbs.CostShare, omitted int) {
	if len(shares) == 0 {
		return
	}
	pg.Gap()
	pg.Say(ui.Strong(title))
	name := func(s verbs.CostShare) ui.Phrase { return ui.Strong(cmp.Or(s.ID, s.Stage, s.Model, "unnamed")) }
	width := 0
	for _, share := range shares {
		width = max(width, name(share).Width())
	}
	for _, share := range shares {
		padded := name(share).Padded(min(width, longestAligned))
		pg.Hang(ui.Spaces(ui.Indent), ui.Concat(padded, ui.Spaces(2), ui.Cost(share.Cost)))
	}
	pg.omitted(omitted)
}

const longestAligned = 24

func (pg page) omitted(count int) {
	if count > 0 {
		pg.Hang(ui.Spaces(ui.Indent), ui.More(count, ui.NoLimit()))
	}
}

func spent(t verbs.TimeSpent) ui.Phrase {
	part := func(seconds int64, what string) ui.Phrase {
		if seconds == 0 {
			return nil
		}
		return ui.Concat(ui.Plain(ui.Roughly(ui.Seconds(seconds))), ui.Faint(" "+what))
	}
	var working ui.Phrase
	if t.Claims > 0 {
		working = ui.Concat(ui.Plain(ui.Roughly(ui.Seconds(t.Working))),
			ui.Faint(" working in "+ui.Counted(t.Claims, "claim")))
	}
	return ui.Joined(", ", working, part(t.Lapsed, "of it lapsed"), part(t.Reviewing, "reviewing"),
		part(t.AwaitingReview, "awaiting review"), part(t.AwaitingLanding, "awaiting landing"))
}
