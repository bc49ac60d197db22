package service

import (
	"cmp"
	"fmt"

	"acop/internal/settings"
	"acop/internal/text"
	"acop/internal/ui"
)

const howToWork = `Several agents share this repository, and acop decides who works on what.

1. Claim before you edit: acop claim --next (or: acop claim ID). Exit 0 means it is yours.
2. Read the item and its notes: acop show ID. Edit only the paths that it owns.
3. Branch from %s, and never commit on it. acop checkout ID makes the branch work/ID in a worktree, and prints its path.
4. The lease expires. Run acop renew before half of it is gone.
5. Leave what the next agent should know: acop post ID "finding".
6. Commit, then acop complete in that directory. It runs the configured checks;
   add --evidence REQ only for a requirement without one.
7. %s
8. Somebody else accepts your work. If you cannot finish: acop release --reason "why".

If only a person can decide: acop ask ID "question". That ends your claim.
New work: acop create "Title" --path DIR. Every command takes --json.
Exit 3: somebody else holds it; take another. Exit 4: your lease is gone; stop editing at once.
Exit 5: not ready; follow the hint. Exit 8: nothing was written; try again.
Exit 9: repeat with the idempotency key that it gives. Exit 10: nothing to claim.`

var howToPublish = map[settings.Publish]string{
	"": "Your commits stay in this clone. " +
		"To publish them for a reviewer elsewhere, use acop complete --push.",
	settings.PublishRef:    "acop complete publishes your commits to refs/acop/work/ID. Do not push them yourself.",
	settings.PublishBranch: "acop complete publishes your commits to the branch work/ID. Do not push them yourself.",
}

// Render cuts names and titles short, to stay under 600 words whatever the board holds.
func (r *Primer) Render(pg *ui.Page) {
	const rows, width = 3, 56
	short := func(s string) string { return text.Shorten(text.Line(s), width) }
	pg.Block(nil, ui.TonePlain,
		fmt.Sprintf(howToWork, cmp.Or(short(r.Base), "the default branch"), howToPublish[settings.Publish(r.Publish)]))
	pg.Section("You are " + short(r.Agent) + ", and hold " + ui.Counted(len(r.Held), "claim"))
	for _, claim := range r.Held[:min(len(r.Held), rows)] {
		pg.Bullet(ui.Strong(short(claim.WorkItemID)), ui.Plain(", "+pg.Until(claim.ExpiresAt)))
	}
	pg.Section(fmt.Sprintf("Ready for you: %d", r.ReadyTotal))
	for _, item := range r.Next {
		pg.Bullet(ui.Joined(": ", ui.Strong(short(item.ID)), ui.Plain(short(item.Title))))
	}
	if r.ReviewsTotal > 0 {
		pg.Section(fmt.Sprintf("Waiting for your review: %d (acop review --next)", r.ReviewsTotal))
	}
	for _, item := range r.Reviews {
		pg.Bullet(ui.Joined(": ", ui.Strong(short(item.ID)), ui.Plain(short(item.Title))))
	}
	if len(r.Reviewing) > 0 {
		pg.Section(fmt.Sprintf("Being reviewed: %d", len(r.Reviewing)))
	}
	for _, card := range r.Reviewing[:min(len(r.Reviewing), rows)] {
		pg.Bullet(ui.Strong(short(card.WorkItem.ID)),
			ui.Plain(" by "+short(card.Review.Reviewer)+", "+pg.Until(card.Review.ExpiresAt)))
	}
}
