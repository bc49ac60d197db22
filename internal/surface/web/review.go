package web

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"acop/internal/checkout/look"
	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

const commitsShown = 50

type reviewContent struct {
	itemFacts
	Queue queuePlace
	Diff  diffView
	Total verbs.Diffstat
	Pager pager
	// Since is set if the diff has only what changed after that review.
	Since *look.Reviewed
	// WhyWhole says why a later round is not compared with the last review. WholeAsked says that the reader chose that.
	WhyWhole       string
	WholeAsked     bool
	Commits        []commitMessage
	CommitsLeftOut int
	// Unseen says why there is no diff for work that has a commit.
	Unseen *lease.Error
}

type commitMessage struct{ ID, Author, Subject, Body string }

// FilePlace is the page of one file, as this page compares it.
func (c reviewContent) FilePlace(path string) string {
	query := url.Values{"id": {c.WorkItem.ID}, "commit": {c.Commit}, "path": {path}}
	if c.Since != nil {
		query.Set("since", c.Since.Round.ID)
	}
	return "ui/file?" + query.Encode()
}

func reviewPlace(id string) string { return "ui/review?id=" + url.QueryEscape(id) }

// showReview makes a page that never renews itself, so a verdict is on what its reader saw.
func (s *Site) showReview(v *visit) error {
	number, err := pageAsked(v)
	if err != nil {
		return err
	}
	facts, err := s.readFacts(v)
	if err != nil {
		return err
	}
	ctx, board, id := v.r.Context(), s.board.As(v.session.caller), facts.WorkItem.ID
	content := reviewContent{itemFacts: facts, WholeAsked: v.r.URL.Query().Has("whole")}
	if content.Queue, err = readQueuePlace(ctx, board, id); err != nil {
		return err
	}
	reply := facts.Reply
	if facts.Commit != "" {
		content.findLastReview(ctx, board)
		ofDiff, err := content.readChange(ctx, board, number)
		if err != nil {
			content.Unseen = lease.AsError(err)
		}
		reply = combined(reply, ofDiff)
		content.Pager = newPager(v.root()+"ui/review", v.r.URL.Query(), number, diffFilesShown, content.Total.Files)
	}
	if facts.Completion != nil && facts.Completion.ChangeUnknown {
		content.Unseen = lease.Errorf(lease.CodeRecordNotFound, "it was completed out of sight of its checkout")
	}
	content.Blind = content.Unseen != nil
	if content.Queue.Others {
		content.AcceptAndNext = "ui/next"
	}
	v.render(page{
		Template: "review", Title: "Review: " + cmp.Or(facts.WorkItem.Title, id),
		Content: content, Reply: reply,
	})
	return nil
}

// pageAsked returns the number of the page that the address names, from 1.
func pageAsked(v *visit) (int, error) {
	const mostPages = 1_000_000
	number, err := strconv.Atoi(cmp.Or(v.r.URL.Query().Get("page"), "1"))
	if err != nil || number < 1 || number > mostPages {
		return 0, lease.Invalid("page", "must be a number from 1 to %d", mostPages)
	}
	return number, nil
}

// findLastReview sets Since for a later round, or else says why the whole change is shown.
func (c *reviewContent) findLastReview(ctx context.Context, board *engine.Board) {
	if len(c.Earlier) == 0 || c.WholeAsked || !c.Completion.Change.HasCode() {
		return
	}
	var err error
	c.Since, err = look.LastReviewed(ctx, board, board.Repo(), c.WorkItem.ID)
	switch {
	case err != nil:
		c.WhyWhole = lease.AsError(err).Message
	case c.Since == nil:
		c.WhyWhole = "no earlier round had code that was reviewed"
	}
}

// readChange reads one page of the files, and the commits' messages.
func (c *reviewContent) readChange(ctx context.Context, board *engine.Board, number int) (engine.Reply, error) {
	excerpt := diffExcerpt{first: (number - 1) * diffFilesShown}
	request := look.DiffRequest{ID: c.WorkItem.ID, Cached: c.Stale}.BySection(diffBytesShown, excerpt.add)
	if c.Since != nil {
		request = request.Since(c.Since)
	}
	diff, err := look.Diff.Call(ctx, board, request)
	if err != nil {
		return engine.Reply{}, err
	}
	if diff.Commit != c.Commit {
		return diff.Reply, lease.Errorf(lease.CodeNotActionable, "the work changed while this page was made; reload it")
	}
	commits, err := look.Commits(ctx, board.Repo(), c.Completion.Change)
	if err != nil {
		return diff.Reply, err
	}
	c.Diff, c.Total = excerpt.layOut(diff.Files, c.Outside), diff.Total()
	c.CommitsLeftOut = max(0, len(commits)-commitsShown)
	for _, commit := range commits[c.CommitsLeftOut:] {
		subject, body, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
		c.Commits = append(c.Commits, commitMessage{commit.ID, commit.Author, subject, strings.TrimSpace(body)})
	}
	return diff.Reply, nil
}

// queuePlace is where an item stands among the reviews that wait for a person.
type queuePlace struct {
	// Number counts from 1, and is zero for an item that is not in the queue.
	Number, Total int
	More          bool
	// Others says that the reader has more to review than this item.
	Others bool
	// First is what must be accepted before this item, lowest first.
	First []*lease.Item
}

// readQueuePlace follows a read of the item, so the last state seen is new enough.
func readQueuePlace(ctx context.Context, board *engine.Board, id string) (place queuePlace, err error) {
	_, err = engine.ReadCached(ctx, board, func(v *engine.View) (*engine.Reply, error) {
		queue, err := verbs.ReadReviewQueue(v)
		if err != nil {
			return nil, err
		}
		place = queuePlace{
			Number: 1 + slices.IndexFunc(queue.Items, func(r verbs.QueuedReview) bool { return r.ID == id }),
			Total:  len(queue.Items), More: queue.More,
			Others: slices.ContainsFunc(queue.Items, func(r verbs.QueuedReview) bool { return r.ID != id && r.Mine }),
		}
		place.First, err = verbs.AcceptedFirst(v, id)
		return &engine.Reply{}, err
	})
	return place, err
}

// showNextReview leads to the first review that the reader can accept now, or to Today if there is none.
func (s *Site) showNextReview(v *visit) error {
	queue, err := engine.Read(v.r.Context(), s.board.As(v.session.caller), verbs.ReadReviewQueue)
	if err != nil {
		return err
	}
	if next := queue.Next(); next != "" {
		v.goTo(reviewPlace(next))
	} else {
		v.goTo("")
	}
	return nil
}
