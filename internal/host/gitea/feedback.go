package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"acop/internal/host"
)

// reviews are oldest first.
func (c *client) reviews(ctx context.Context, number int64) ([]*sdk.PullReview, error) {
	reviews, err := all(func(r *sdk.PullReview) int64 { return r.ID },
		func(page sdk.ListOptions) ([]*sdk.PullReview, error) {
			options := sdk.ListPullReviewsOptions{ListOptions: page}
			return value(c.api(ctx).ListPullReviews(c.owner, c.name, number, options))
		})
	slices.SortFunc(reviews, func(a, b *sdk.PullReview) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(reviews, func(r *sdk.PullReview) bool { return r.State == sdk.ReviewStatePending }), err
}

func reviewID(review *sdk.PullReview) string { return fmt.Sprint("review-", review.ID) }

// standing has each reviewer's last verdict, unless it was dismissed.
func standing(reviews []*sdk.PullReview) (last []*sdk.PullReview) {
	for _, review := range reviews {
		if review.State != sdk.ReviewStateApproved && review.State != sdk.ReviewStateRequestChanges {
			continue
		}
		last = slices.DeleteFunc(
			last,
			func(r *sdk.PullReview) bool { return login(r.Reviewer) == login(review.Reviewer) },
		)
		if !review.Dismissed {
			last = append(last, review)
		}
	}
	return last
}

// reviewsMet counts a request for changes as a block, since only an administrator may ask whether it is one.
func reviewsMet(verdicts []*sdk.PullReview, base *sdk.Branch) bool {
	var approvals int64
	for _, review := range verdicts {
		if !review.Official {
			continue
		}
		if review.State != sdk.ReviewStateApproved {
			return false
		}
		approvals++
	}
	return approvals >= base.RequiredApprovals
}

func (c *client) Feedback(ctx context.Context, number int) ([]host.Comment, error) {
	feedback, err := c.comments(ctx, int64(number))
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, int64(number))
	if err != nil {
		return nil, err
	}
	for _, review := range reviews {
		if review.Body != "" {
			feedback = append(feedback, host.Comment{
				ID: reviewID(review), Author: login(review.Reviewer), Body: review.Body, At: review.Submitted,
			})
		}
		if review.CodeCommentsCount == 0 {
			continue
		}
		lines, err := c.lineComments(ctx, int64(number), review.ID)
		if err != nil {
			return nil, err
		}
		feedback = append(feedback, lines...)
	}
	slices.SortStableFunc(feedback, func(a, b host.Comment) int { return a.At.Compare(b.At) })
	return feedback, nil
}

// comments are those on a request or an issue itself.
func (c *client) comments(ctx context.Context, number int64) ([]host.Comment, error) {
	found, err := all(func(c *sdk.Comment) int64 { return c.ID }, func(page sdk.ListOptions) ([]*sdk.Comment, error) {
		options := sdk.ListIssueCommentOptions{ListOptions: page}
		return value(c.api(ctx).ListIssueComments(c.owner, c.name, number, options))
	})
	var comments []host.Comment
	for _, comment := range found {
		comments = append(comments, host.Comment{
			ID: fmt.Sprint(comment.ID), Author: login(comment.Poster), Body: comment.Body, At: comment.Created,
		})
	}
	return comments, err
}

func (c *client) lineComments(ctx context.Context, number, review int64) ([]host.Comment, error) {
	found, _, err := c.api(ctx).ListPullReviewComments(c.owner, c.name, number, review)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	var comments []host.Comment
	resolved := map[string]bool{}
	for _, comment := range found {
		// A thread is a place: a line, negative on the old side, and a path. Its first comment has the resolver.
		thread := fmt.Sprintf("%d:%s", int64(comment.LineNum)-int64(comment.OldLineNum), comment.Path)
		resolved[thread] = resolved[thread] || comment.Resolver != nil
		comments = append(comments, host.Comment{
			ID: fmt.Sprint(comment.ID), Author: login(comment.Reviewer), Body: comment.Body, At: comment.Created,
			Thread: thread, Resolved: resolved[thread],
			Path: comment.Path, Line: int(max(comment.LineNum, comment.OldLineNum)),
		})
	}
	return comments, nil
}

func (c *client) Reply(ctx context.Context, number int, thread, body string) error {
	if thread == "" {
		_, _, err := c.api(ctx).
			CreateIssueComment(c.owner, c.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
		return err
	}
	place, path, _ := strings.Cut(thread, ":")
	line, err := strconv.ParseInt(place, 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a thread on Gitea", thread)
	}
	comment := sdk.CreatePullReviewComment{Path: path, Body: body, NewLineNum: max(line, 0), OldLineNum: max(-line, 0)}
	_, _, err = c.api(ctx).CreatePullReview(c.owner, c.name, int64(number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStateComment, Comments: []sdk.CreatePullReviewComment{comment},
	})
	return err
}
