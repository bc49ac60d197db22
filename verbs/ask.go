package verbs

import (
	"context"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// BlockerQuestion is the code of a question that waits for a person. List by it to find the open ones.
const BlockerQuestion = lease.BlockerQuestion

// The IDs of the notes that hold questions and answers start with these.
const (
	questionPrefix = "question-"
	answerPrefix   = "answer-"
)

// IsQuestion reports whether a blocker is a question for a person.
func IsQuestion(b lease.Blocker) bool { return b.Code == BlockerQuestion }

// AskedUnder reports whether a note is a question from the holder of a claim.
func AskedUnder(note lease.Entry, claimID string) bool {
	return strings.HasPrefix(note.ID, questionPrefix+claimID+"-")
}

// AskRequest puts a question to a person.
type AskRequest struct {
	ID       string `json:"work_item_id" arg:"ID"`
	Question string `json:"question" arg:"QUESTION"`
	// Inherited is the claim that the process was started under. Its runner saves the work and releases it when the
	// process ends.
	Inherited string `json:"inherited_claim_id,omitempty" env:"ACOP_CLAIM"`
}

// AnswerRequest replies to an item's open questions.
type AnswerRequest struct {
	ID     string `json:"work_item_id" arg:"ID"`
	Answer string `json:"answer" arg:"TEXT"`
}

// QuestionResult is an item, and the note with the question or the answer.
type QuestionResult struct {
	engine.Reply
	WorkItem lease.WorkItem  `json:"work_item"`
	Blockers []lease.Blocker `json:"blockers"`
	Entry    lease.Entry     `json:"entry"`
}

var askCommand = &engine.Command{
	Usage: "ask ID QUESTION",
	Group: "Work",
	Items: engine.ItemsIn(),
	Short: "Ask a person, and put the item aside until they answer",
	Help: `Block an item on a question for a person, and give up your claim on it. With publishing on, your work is saved first.
Under acop run, exit after asking: the run then saves the work and releases the item, and does not count as failed.`,
	Example: `  acop ask api "Should an expired token give 401 or 403?"`,
}

var answerCommand = &engine.Command{
	Usage: "answer ID TEXT",
	Group: "Plan",
	Items: engine.ItemsIn(lease.Blocked, lease.RequiresAttention, lease.Claimed, lease.InProgress),
	Short: "Answer an item's question, and put it back on offer",
	Help: `Answer all of an item's open questions or, if it has none, the decision that it waits for.
The answer is in the next worker's brief. Other blockers stay.`,
	Example: `  acop answer api "401, as the mobile client expects"`,
}

// ask blocks an item on a question, and ends the caller's claim on it.
func ask(ctx context.Context, b *engine.Board, req AskRequest) (*QuestionResult, error) {
	if strings.TrimSpace(req.Question) == "" {
		return nil, lease.Invalid("question", "is empty").Hint("acop ask ID QUESTION")
	}
	return engine.Write(ctx, b, "ask", req, func(tx *engine.Tx) (*QuestionResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		if !item.Status().Open() {
			return nil, item.Refuse("asked about")
		}
		own, err := askersClaim(tx, item, req.Inherited)
		if err != nil {
			return nil, err
		}
		before := item.Clone()
		question := lease.Blocker{
			Code:             BlockerQuestion,
			Severity:         "medium",
			Summary:          req.Question,
			ExternalDecision: true,
		}
		if err := engine.FirstFault(item.Block(question), item.CheckLimits(before)); err != nil {
			return nil, err
		}
		prefix := questionPrefix
		if own != nil {
			prefix += own.Claim.ID + "-"
		}
		note := lease.Entry{
			ID:         tx.NewID(prefix, 10),
			WorkItemID: item.ID(),
			Kind:       "review_request",
			Summary:    req.Question,
		}
		if _, err := postEntry(tx, &note); err != nil {
			return nil, err
		}
		// A command under a runner may still be writing files, so nobody else may have the item yet.
		if own != nil && own.Claim.ID != req.Inherited {
			item.End(own, lease.ClaimReleased, "asked a person", tx.Now)
			if _, err := saveClaim(tx, item, before.Status(), own, req.Question); err != nil {
				return nil, err
			}
		}
		return questionResult(tx, item, note), nil
	})
}

// askersClaim returns the caller's live claim on the item, or nil. It refuses a process that has lost the claim it was
// started under.
func askersClaim(tx *engine.Tx, item *lease.Item, inherited string) (*lease.Grant, error) {
	if inherited != "" {
		if of, grant, err := tx.ItemAndClaim(inherited); err == nil && of.ID() == item.ID() {
			return grant, grant.CheckHolder(tx.Agent)
		}
	}
	grant, err := tx.GrantOf(item)
	if grant == nil || grant.Claim.Worker != tx.Agent {
		return nil, err
	}
	return grant, nil
}

// answer resolves an item's questions or, without any, the decision that it waits for.
func answer(ctx context.Context, b *engine.Board, req AnswerRequest) (*QuestionResult, error) {
	if strings.TrimSpace(req.Answer) == "" {
		return nil, lease.Invalid("answer", "is empty").Hint("acop answer ID TEXT")
	}
	return engine.Write(ctx, b, "answer", req, func(tx *engine.Tx) (*QuestionResult, error) {
		item, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		if !item.Status().Open() {
			return nil, item.Refuse("answered")
		}
		before := item.Clone()
		if item.Resolve(IsQuestion) == 0 {
			decided := item.Resolve(
				func(b lease.Blocker) bool { return b.Code == lease.BlockerDecision && !item.Derives(b) },
			)
			if decided == 0 && item.Status() != lease.RequiresAttention {
				return nil, lease.Errorf(lease.CodeNotActionable, "%s has no open question", item.ID()).
					Hint("to leave a note all the same: acop post %s TEXT --kind decision", text.ShellWord(item.ID())).
					About(item.ID())
			}
			item.Decide()
		}
		note, err := postAnswer(tx, before, item, req.Answer)
		return questionResult(tx, item, note), err
	})
}

// postAnswer keeps what a person said, with the blockers that it resolved.
func postAnswer(tx *engine.Tx, before, item *lease.Item, said string) (lease.Entry, error) {
	var resolved []string
	for _, blocker := range before.Blockers {
		if !before.Derives(blocker) && !slices.Contains(item.Blockers, blocker) {
			resolved = append(resolved, "In answer to: "+blocker.Summary)
		}
	}
	note := lease.Entry{
		ID: tx.NewID(
			answerPrefix,
			10,
		),
		WorkItemID: item.ID(),
		Kind:       "decision",
		Summary:    said,
		Details:    strings.Join(resolved, "\n"),
	}
	_, err := postEntry(tx, &note)
	return note, err
}

func questionResult(tx *engine.Tx, item *lease.Item, note lease.Entry) *QuestionResult {
	tx.Save(item)
	tx.Describe(item, note.Summary)
	return &QuestionResult{WorkItem: item.WorkItem, Blockers: engine.OrEmpty(item.Blockers), Entry: note}
}
