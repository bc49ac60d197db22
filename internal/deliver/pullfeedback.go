package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"acop/internal/host"
	"acop/internal/secret"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// What a round's brief takes from the host, in bytes: of one log or comment, and of all.
const longestLog, longestComment, longestFeedback = 6000, 4000, 24000

// accessLasts is how long the host's word on somebody's access is believed.
const accessLasts = 2 * time.Minute

// failure is a failed check, with the end of its output.
type failure struct {
	host.Check
	key, log string
}

func reviewKey(review host.Review) string {
	return "review-" + text.Digest(review.ID+"\x00"+review.Author+"\x00"+review.Commit, 12)
}

func commentKey(comment host.Comment) string {
	return "comment-" + text.Digest(comment.ID+"\x00"+comment.Thread, 12)
}

// checkKey leaves out the run, so that a check which fails again on the same commit starts no second round.
func checkKey(head string, check host.Check) string {
	return "check-" + text.Digest(head+"\x00"+check.Name, 12)
}

func (l *look) canWrite(ctx context.Context, login string) (bool, error) {
	now := l.board.Now()
	if known, found := l.w.writers[login]; login == "" || (found && now.Sub(known.at) < accessLasts) {
		return known.writes, nil
	}
	writes, err := l.w.Host.CanWrite(ctx, login)
	if err == nil {
		l.w.writers[login] = access{writes, now}
	}
	return writes, err
}

func (l *look) readVotes(ctx context.Context, p *pull) (err error) {
	p.votes = votes{}
	if !p.is(host.Open) || !p.isDue() || !p.holdsRound() || p.request.Head != p.record.Head {
		return nil
	}
	// Where an approval names no commit, one that went and came back is a new one.
	record := p.record
	record.Outdated = slices.DeleteFunc(slices.Clone(record.Outdated), func(id string) bool {
		return !slices.ContainsFunc(p.request.Reviews, func(r host.Review) bool { return r.Approves && r.ID == id })
	})
	if len(record.Outdated) < len(p.record.Outdated) {
		if err := l.track(ctx, p, verbs.Tracked{Is: &record}); err != nil {
			return err
		}
	}
	p.votes, err = l.count(ctx, p.request, &p.record)
	return err
}

// count reads the reviews and checks of a request whose head is the record's.
func (l *look) count(ctx context.Context, request *host.Request, record *lease.PullRequest) (v votes, err error) {
	for _, review := range request.Reviews {
		writes, err := l.canWrite(ctx, review.Author)
		switch {
		case err != nil:
			return v, err
		case !writes:
		case !review.Approves:
			v.objector = review.Author
			if !slices.Contains(record.Used, reviewKey(review)) {
				v.objections = append(v.objections, review)
			}
		case review.Commit == record.Head, slices.Contains(record.SameChange, review.Commit),
			review.Commit == "" && !slices.Contains(record.Outdated, review.ID):
			v.approver = review.Author
		}
	}
	for _, check := range request.Checks {
		key := checkKey(request.Head, check)
		if check.State != host.Failed || check.Optional || check.Name == GateStatus ||
			slices.Contains(record.Used, key) || l.w.gateFailures[key+check.ID] {
			continue
		}
		log, err := l.w.Host.Log(ctx, check)
		if err != nil {
			return v, err
		}
		// A job that runs acop gate fails until the item is accepted, which no agent can mend.
		if ending(log+check.Summary, 1000, "the gate is closed") {
			l.w.gateFailures.Add(key + check.ID)
			continue
		}
		v.failures = append(v.failures, failure{check, key, log})
	}
	return v, nil
}

// ending reports whether the last bytes of some output hold a phrase.
func ending(output string, bytes int, phrase string) bool {
	return strings.Contains(output[max(0, len(output)-bytes):], phrase)
}

// feedback is what one round is to deal with.
type feedback struct {
	words strings.Builder
	// keys name what it uses up, and threads where it is answered.
	keys, threads []string
}

func (f *feedback) quote(heading, words string, limit int) {
	f.words.WriteString(text.Line(secret.Redact(heading)) + "\n")
	for line := range strings.Lines(text.Shorten(secret.Redact(strings.TrimSpace(words)), limit)) {
		f.words.WriteString("> " + line)
	}
	f.words.WriteString("\n\n")
}

func (f *feedback) String() string {
	return text.Shorten(strings.TrimSpace(f.words.String()), longestFeedback)
}

// gather words the failures and objections, with what writers have said in open threads and that is not used yet.
func (l *look) gather(ctx context.Context, number int, v votes, used []string) (*feedback, error) {
	f := &feedback{threads: []string{""}}
	for _, review := range v.objections {
		f.keys = append(f.keys, reviewKey(review))
		f.quote(review.Author+" asks for changes on the pull request:", review.Body, longestComment)
	}
	for _, failed := range v.failures {
		f.keys = append(f.keys, failed.key)
		// It is masked whole, since a cut could leave half of a secret.
		log := secret.Redact(failed.log)
		log = failed.Summary + "\n" + log[max(0, len(log)-longestLog):]
		f.quote("The check "+failed.Name+" failed on the pull request:", log, longestLog+longestComment)
	}
	comments, err := l.w.Host.Feedback(ctx, number)
	if err != nil {
		return nil, err
	}
	for _, comment := range comments {
		isReview := slices.ContainsFunc(v.objections, func(r host.Review) bool { return r.Body == comment.Body })
		if comment.Resolved || isOwn(comment.Body) || slices.Contains(used, commentKey(comment)) {
			continue
		}
		writes, err := l.canWrite(ctx, comment.Author)
		if err != nil {
			return nil, err
		}
		if !writes || f.words.Len() > longestFeedback-longestComment {
			continue
		}
		f.keys = append(f.keys, commentKey(comment))
		if isReview && comment.Path == "" {
			continue
		}
		heading := comment.Author + " wrote:"
		if comment.Path != "" {
			heading = fmt.Sprintf("%s wrote at %s:%d:", comment.Author, comment.Path, comment.Line)
		}
		f.quote(heading, comment.Body, longestComment)
		f.threads = appendNew(f.threads, comment.Thread)
	}
	return f, nil
}

// returnFeedback starts one round for all that the host has against the head.
func (l *look) returnFeedback(ctx context.Context, p *pull) error {
	f, err := l.gather(ctx, p.request.Number, p.votes, p.record.Used)
	if err != nil {
		return err
	}
	record := p.record
	record.Used = slices.Concat(record.Used, f.keys)
	record.Unanswered = f.threads
	cause := lease.CauseCheck
	if len(p.objections) > 0 {
		cause = ""
	}
	return l.sendBack(ctx, p, record, cause, f.String())
}

func (l *look) answerRound(ctx context.Context, p *pull) error {
	words := fmt.Sprintf("Commit %.12s has the next round of this work.", p.record.Head)
	if summary := p.item.Completion.Summary; summary != "" {
		words += "\n\n" + inert(summary, longestComment)
	}
	if err := l.answer(
		ctx,
		p.request.Number,
		p.record.Unanswered,
		strings.Join(p.record.Used, " "),
		words,
	); err != nil {
		return err
	}
	record := p.record
	record.Unanswered = nil
	return l.track(ctx, p, verbs.Tracked{Is: &record})
}

// answer replies in each thread that has no answer about the same feedback yet.
func (l *look) answer(ctx context.Context, number int, threads []string, about, words string) error {
	comments, err := l.w.Host.Feedback(ctx, number)
	if err != nil {
		return err
	}
	for _, thread := range threads {
		mark := marker(about + "\x00" + thread)
		isAnswer := func(c host.Comment) bool { return strings.Contains(c.Body, mark) }
		isOfThread := func(c host.Comment) bool { return c.Thread == thread }
		gone := thread != "" && !slices.ContainsFunc(comments, isOfThread)
		if gone || slices.ContainsFunc(comments, isAnswer) {
			continue
		}
		if err := l.w.Host.Reply(ctx, number, thread, words+"\n\n"+mark); err != nil {
			return err
		}
	}
	return nil
}
