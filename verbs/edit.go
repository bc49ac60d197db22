package verbs

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"acop/internal/engine"
	"acop/internal/set"
	"acop/lease"
)

// EditRequest changes some fields of an item. A nil field is left alone; an
// empty one is cleared.
type EditRequest struct {
	ID            string          `json:"work_item_id" arg:"ID"`
	Title         *string         `json:"title,omitempty" flag:"title" help:"the new <TITLE>"`
	Summary       *string         `json:"summary,omitempty" flag:"summary" help:"<TEXT> that says what is to be done"`
	Kind          *lease.Kind     `json:"work_kind,omitempty" flag:"kind" help:"the <KIND> of work"`
	Priority      *lease.Priority `json:"priority,omitempty" flag:"priority" help:"the item's <PRIORITY>"`
	Actionability *float64        `json:"actionability_score,omitempty" flag:"score" help:"actionability <SCORE> from 0 to 1"`
	TargetAgent   *string         `json:"target_agent_uid,omitempty" flag:"for" help:"aim the work at <AGENT>"`
	Branch        *string         `json:"target_branch,omitempty" flag:"branch" help:"the <BRANCH> that the work targets"`
	Repo          *string         `json:"target_repo_id,omitempty" flag:"repo" help:"the <REPO> that the work targets"`
	Lane          *string         `json:"lane_id,omitempty" flag:"lane" help:"move it to the lane <ID> of a flow"`
	Parent        *string         `json:"parent,omitempty" flag:"parent" items:"unfinished" help:"make it part of the epic <ID>"`
	FoundIn       *string         `json:"found_in,omitempty" flag:"found-in" items:"any" help:"the item <ID> during which it was discovered"`
	Labels        ListEdit        `json:"labels,omitzero" flag:"label" help:"<LABEL> labels"`
	Paths         ListEdit        `json:"owned_paths,omitzero" flag:"path" help:"<PATH> owned paths"`
	Symbols       ListEdit        `json:"owned_symbols,omitzero" flag:"symbol" help:"<SYMBOL> owned symbols"`
	After         ListEdit        `json:"after,omitzero" flag:"after" items:"any" help:"<ID> items to wait for"`
	Requirements  ListEdit        `json:"validation_requirements,omitzero" flag:"require" help:"<REQ> requirements"`
}

// ListEdit replaces a list with Set, unless that is nil, then drops and adds values.
type ListEdit struct {
	Set  []string `json:"set,omitzero"`
	Add  []string `json:"add,omitempty"`
	Drop []string `json:"drop,omitempty"`
}

func (e ListEdit) apply(field string, list *[]string) error {
	base := *list
	if e.Set != nil {
		base = e.Set
	}
	has, skip := set.Of(base), set.Of(e.Drop)
	for _, value := range e.Drop {
		if !has[value] {
			return lease.Invalid(field, "cannot drop %q: the item has %q", value, base)
		}
	}
	var edited []string
	for _, value := range slices.Concat(base, e.Add) {
		if skip.Add(value) {
			edited = append(edited, value)
		}
	}
	// Another order, or the loss of a repeat, is no change, and a claimed item would refuse it as one.
	if !maps.Equal(set.Of(edited), set.Of(*list)) {
		*list = edited
	}
	return nil
}

var editCommand = &engine.Command{
	Usage: "edit ID", Group: "Plan", Items: engine.ItemsIn(),
	Short: "Change a work item",
	Help: `Change the fields that are named; an empty value clears a text or a list.
Paths, symbols, requirements, kind and lane are fixed while the item is claimed or done.`,
	Example: `  acop edit api --priority urgent --title "Ship the API"
  acop edit api --add-path api/v2 --drop-after schema
  acop edit api --require ""`,
}

// edit changes an item. Its paths, symbols, requirements, kind and lane are fixed while it is claimed or done.
func edit(ctx context.Context, b *engine.Board, req EditRequest) (*ItemResult, error) {
	return engine.Write(ctx, b, "edit", req, func(tx *engine.Tx) (*ItemResult, error) {
		before, err := tx.Get(req.ID)
		if err != nil {
			return nil, err
		}
		item := before.Clone()
		if err := req.apply(item); err != nil {
			return nil, err
		}
		if err := item.CheckLimits(before); err != nil {
			return nil, err
		}
		if _, err := tx.Link(item); err != nil {
			return nil, err
		}
		if reflect.DeepEqual(before, item) {
			return itemResult(tx.View, item, false), nil
		}
		tx.Save(item)
		if err := before.CheckRevision(item); err != nil {
			return nil, err
		}
		tx.Describe(item, "")
		if err := tx.CheckOrigin(before, item); err != nil {
			return nil, err
		}
		warnings, err := tx.Reparent(before, item)
		if err != nil {
			return nil, err
		}
		if before.Lane != item.Lane {
			if _, err := tx.FollowUp(); err != nil {
				return nil, err
			}
		}
		if err := tx.CheckAcyclic(item); err != nil {
			return nil, err
		}
		_, err = tx.UpdateEpics()
		result := itemResult(tx.View, item, true)
		result.Warnings = warnings
		return result, err
	})
}

func (req *EditRequest) apply(item *lease.Item) error {
	w := &item.WorkItem
	assign(&w.Title, req.Title)
	assign(&w.Summary, req.Summary)
	assign(&w.Kind, req.Kind)
	assign(&w.Priority, req.Priority)
	assign(&w.Actionability, req.Actionability)
	assign(&w.TargetAgent, req.TargetAgent)
	assign(&w.Branch, req.Branch)
	assign(&w.Repo, req.Repo)
	assign(&item.Parent, req.Parent)
	assign(&item.FoundIn, req.FoundIn)
	if req.Lane != nil {
		item.Join(*req.Lane)
	}

	var required []string
	known := map[string]lease.Requirement{}
	for _, requirement := range item.Requirements {
		required, known[requirement.ID] = append(required, requirement.ID), requirement
	}
	if err := req.Paths.apply("owned_paths", &w.Paths); err != nil {
		return err
	}
	if err := req.Symbols.apply("owned_symbols", &w.Symbols); err != nil {
		return err
	}
	if err := req.Labels.apply("labels", &item.Labels); err != nil {
		return err
	}
	if err := req.After.apply("after", &item.After); err != nil {
		return err
	}
	if err := req.Requirements.apply("validation_requirements", &required); err != nil {
		return err
	}
	if slices.EqualFunc(required, item.Requirements, func(id string, r lease.Requirement) bool { return id == r.ID }) {
		return nil
	}
	item.Requirements = nil
	for _, id := range required {
		requirement, ok := known[id]
		if !ok {
			requirement = lease.NewRequirement(id)
		}
		item.Requirements = append(item.Requirements, requirement)
	}
	return nil
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
