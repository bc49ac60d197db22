package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	rest "github.com/google/go-github/v93/github"

	"acop/internal/host"
)

// Each kind of comment has its own series of numbers, so an ID starts with its kind.
const (
	commentID = "comment:"
	lineID    = "line:"
	reviewID  = "review:"
)

func (c *client) Feedback(ctx context.Context, number int) ([]host.Comment, error) {
	feedback, err := c.comments(ctx, number, needsRequests)
	if err != nil {
		return nil, err
	}
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, review := range reviews {
		if review.GetBody() != "" && review.GetState() != "PENDING" {
			feedback = append(feedback, host.Comment{
				ID: fmt.Sprint(reviewID, review.GetID()), Author: login(review.User), Body: review.GetBody(),
				At: review.GetSubmittedAt().Time, Resolved: review.GetState() == "DISMISSED",
			})
		}
	}
	lines, err := c.lineComments(ctx, number, reviews)
	if err != nil {
		return nil, err
	}
	feedback = append(feedback, lines...)
	slices.SortStableFunc(feedback, func(a, b host.Comment) int { return a.At.Compare(b.At) })
	return feedback, nil
}

// comments are those that stand alone, on a request or an issue.
func (c *client) comments(ctx context.Context, number int, needs string) (comments []host.Comment, err error) {
	options := &rest.IssueListCommentsOptions{ListOptions: *fullPages()}
	listed, err := all(c.api.Issues.ListCommentsIter(ctx, c.owner, c.name, number, options), needs)
	for _, comment := range listed {
		comments = append(comments, host.Comment{
			ID: fmt.Sprint(commentID, comment.GetID()), Author: login(comment.User), Body: comment.GetBody(),
			At: comment.GetCreatedAt().Time,
		})
	}
	return comments, err
}

func (c *client) lineComments(
	ctx context.Context,
	number int,
	reviews []*rest.PullRequestReview,
) ([]host.Comment, error) {
	options := &rest.PullRequestListCommentsOptions{ListOptions: *fullPages()}
	listed, err := all(c.api.PullRequests.ListCommentsIter(ctx, c.owner, c.name, number, options), needsRequests)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	resolved, err := c.resolvedThreads(ctx, number)
	if err != nil {
		return nil, err
	}
	var comments []host.Comment
	for _, comment := range listed {
		// The token's user is shown what they have not sent yet.
		if slices.ContainsFunc(reviews, func(review *rest.PullRequestReview) bool {
			return review.GetID() == comment.GetPullRequestReviewID() && review.GetState() == "PENDING"
		}) {
			continue
		}
		thread := strconv.FormatInt(cmp.Or(comment.GetInReplyTo(), comment.GetID()), 10)
		comments = append(comments, host.Comment{
			ID: fmt.Sprint(lineID, comment.GetID()), Author: login(comment.User), Body: comment.GetBody(),
			At: comment.GetCreatedAt().Time, Thread: thread, Resolved: resolved[thread],
			// A comment loses its line when the code under it changes.
			Path: comment.GetPath(), Line: cmp.Or(comment.GetLine(), comment.GetOriginalLine()),
		})
	}
	return comments, nil
}

func (c *client) Reply(ctx context.Context, number int, thread, body string) error {
	comment := rest.IssueCommentRequest{Body: body}
	if thread == "" {
		_, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, comment)
		return explain(err, needsRequests)
	}
	first, err := strconv.ParseInt(thread, 10, 64)
	if err != nil {
		return fmt.Errorf("%q is not a thread on GitHub", thread)
	}
	path := fmt.Sprintf("repos/%s/%s/pulls/%d/comments/%d/replies", c.owner, c.name, number, first)
	request, err := c.api.NewRequest(ctx, http.MethodPost, path, comment)
	if err != nil {
		return err
	}
	_, err = c.api.Do(request, nil)
	return explain(err, needsRequests)
}
