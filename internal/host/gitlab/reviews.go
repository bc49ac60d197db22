package gitlab

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"acop/internal/host"
)

// The notes that GitLab writes for a verdict.
const (
	approvedNote = "approved this merge request"
	changesNote  = "requested changes"
)

type verdict struct {
	approves bool
	at       time.Time
}

type version struct {
	Head string    `json:"head_commit_sha"`
	At   time.Time `json:"created_at"`
}

// reviews dates each verdict, since none names a commit: it is of the version that the request had at the time.
func (c *client) reviews(ctx context.Context, m mergeRequest) (reviews []host.Review, err error) {
	verdicts, err := c.verdicts(ctx, m)
	if err != nil || len(verdicts) == 0 {
		return nil, err
	}
	versions, err := list[version](ctx, c, c.path("/merge_requests/%d/versions", m.Number))
	if err != nil {
		return nil, err
	}
	for _, author := range slices.Sorted(maps.Keys(verdicts)) {
		given := verdicts[author]
		var seen version
		for _, v := range versions {
			if !v.At.After(given.at) && v.At.After(seen.At) {
				seen = v
			}
		}
		// A verdict that cannot be dated yet must not pass for one of the head.
		if seen.Head != "" {
			id := fmt.Sprintf("review-%s-%d", author, given.at.UnixMilli())
			reviews = append(reviews, host.Review{ID: id, Author: author, Approves: given.approves, Commit: seen.Head})
		}
	}
	return reviews, nil
}

// verdicts are by their authors.
func (c *client) verdicts(ctx context.Context, m mergeRequest) (map[string]verdict, error) {
	type entry struct {
		User  user      `json:"user"`
		State string    `json:"state"`
		At    time.Time `json:"approved_at"`
	}
	var approvals struct {
		By []entry `json:"approved_by"`
	}
	if err := c.Get(ctx, c.path("/merge_requests/%d/approvals", m.Number), &approvals); err != nil {
		return nil, err
	}
	verdicts := map[string]verdict{}
	if len(m.Reviewers) > 0 {
		reviewers, err := list[entry](ctx, c, c.path("/merge_requests/%d/reviewers", m.Number))
		if err != nil {
			return nil, err
		}
		for _, reviewer := range reviewers {
			if reviewer.State == "requested_changes" {
				verdicts[reviewer.User.Name] = verdict{}
			}
		}
	}
	for _, approval := range approvals.By {
		verdicts[approval.User.Name] = verdict{approves: true, at: approval.At}
	}
	// Somebody who is no reviewer may ask for changes too, which only the status and the notes show.
	blocked := m.Status == "requested_changes"
	if len(verdicts) == 0 && !blocked {
		return verdicts, nil
	}
	notes, err := list[note](ctx, c, c.path("/merge_requests/%d/notes?sort=asc", m.Number))
	noted := map[string]verdict{}
	for _, n := range notes {
		if n.System && (n.Body == approvedNote || n.Body == changesNote) {
			noted[n.Author.Name] = verdict{approves: n.Body == approvedNote, at: n.At}
		}
	}
	for author, last := range noted {
		known, stands := verdicts[author]
		if known.at.IsZero() && known.approves == last.approves && (stands || blocked) {
			verdicts[author] = last
		}
	}
	return verdicts, err
}
