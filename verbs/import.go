package verbs

import (
	"context"
	"fmt"

	"acop/internal/engine"
	"acop/internal/heap"
	"acop/internal/plan"
	"acop/lease"
)

// Past this many items, an import's memory matters more than its speed.
const largeImport = 20_000

// ImportRequest is many items, to be written in one commit or not at all.
type ImportRequest struct {
	Drafts []lease.Draft `json:"drafts"`
	// Plan is where the drafts were read. Without it, a draft stands for the item that has its ID.
	Plan *plan.Source `json:"plan,omitempty"`
	Same []string     `json:"same,omitempty" flag:"same" help:"where acop cannot tell: <TASK=ITEM> is the same work, or all is; repeatable"`
	New  []string     `json:"new,omitempty" flag:"new" help:"where acop cannot tell: <TASK> is new work, or all is; repeatable"`
	// DryRun reports what would happen, and writes nothing.
	DryRun bool `json:"dry_run,omitempty" flag:"dry-run" help:"check the file and count the changes, but write nothing"`
}

// ImportResult counts what an import did.
type ImportResult struct {
	engine.Reply
	Created   int      `json:"created"`
	Updated   int      `json:"updated"`
	Unchanged int      `json:"unchanged"`
	IDs       []string `json:"work_item_ids"`
	// Held lists the items that this import has held, since their tasks have left the file.
	Held   []string `json:"held,omitempty"`
	DryRun bool     `json:"dry_run,omitempty"`
}

var importCommand = &engine.Command{
	Usage: "import FILE", Group: "Plan",
	Short: "Add or update many items from a plan, in one commit",
	Help: `Read a YAML plan, a Markdown task list, ACOP documents, or another tool's export.
FILE may be a folder, or - for standard input.
All of it is stored or none of it, and running it again is safe.`,
	Example: `  acop import plan.yaml --dry-run
  acop import .beads/issues.jsonl
  acop -C ../old export | acop import -`,
}

// importDrafts creates or updates every item of the request. Every draft needs an ID.
func importDrafts(ctx context.Context, b *engine.Board, req ImportRequest) (*ImportResult, error) {
	if len(req.Drafts) > lease.MaxImportItems {
		return nil, lease.Errorf(lease.CodeLimit, "an import takes at most %d items", lease.MaxImportItems).
			Hint("split the file")
	}
	if len(req.Drafts) > largeImport {
		defer heap.Tighten()()
	}
	defer b.Options().Progress("")
	return engine.Write(ctx, b, "import", req, func(tx *engine.Tx) (*ImportResult, error) {
		if len(req.Drafts) >= 1000 {
			b.Options().Progress(fmt.Sprintf("importing %d items", len(req.Drafts)))
		}
		follow := follower{tx: tx, ImportRequest: req}
		drafts, err := follow.match()
		if err != nil {
			return nil, err
		}
		held, err := follow.holdLeft()
		if err != nil {
			return nil, err
		}
		again := repeat{tx: tx}
		drafts, err = again.fit(drafts)
		if err != nil {
			return nil, err
		}
		if len(again.done) > 0 {
			if err := follow.needPerson("mark " + drafts[again.done[0]].WorkItem.ID + " as done"); err != nil {
				return nil, err
			}
		}
		result, err := upsert(tx, drafts, true)
		if err != nil {
			return nil, err
		}
		if err := again.finish(result); err != nil {
			return nil, err
		}
		result.Warnings, result.Held = append(result.Warnings, again.warnings...), held
		if err := follow.finish(result); err != nil {
			return nil, err
		}
		if err := keepDocuments(tx, req.Drafts, result); err != nil {
			return nil, err
		}
		tx.Record.Subject = fmt.Sprintf("import: %d new, %d changed", result.Created, result.Updated)
		result.DryRun, tx.DryRun = req.DryRun, req.DryRun
		return result, nil
	})
}
