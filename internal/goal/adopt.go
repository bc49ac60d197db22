package goal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"acop/internal/plan"
	"acop/internal/secret"
	"acop/internal/set"
	"acop/internal/settings"
	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// answerName is what errors call the agent's text.
const answerName = "plan"

const mostItems = 1000

// Plan is an agent's plan, ready for import.
type Plan struct {
	// Drafts have the lines of the agent's own text, so that it can find its faults.
	Drafts []lease.Draft
	// Text is the plan as a file.
	Text  string
	Shape Shape
	// Dropped lists the unfinished items of the earlier plan that this one lacks.
	Dropped []string
}

// Adopt reads an agent's plan. Every error is one for the agent to put right.
func (r *Request) Adopt(answer string) (*Plan, error) {
	drafts, err := plan.Read(answerName, strings.NewReader(secret.Redact(answer)))
	if err != nil {
		return nil, err
	}
	if len(drafts) == 0 || len(drafts) > mostItems {
		return nil, fault(
			&lease.Draft{},
			"items",
			"a plan needs between 1 and %d, and this has %d",
			mostItems,
			len(drafts),
		)
	}
	earlier := map[string]Task{}
	for _, task := range r.Earlier {
		earlier[task.WorkItem.ID] = task
	}
	ids := r.chooseIDs(drafts, earlier)
	done, kept := set.Set[string]{}, set.Set[string]{}
	for i := range drafts {
		d := &drafts[i]
		was := earlier[ids[d.WorkItem.ID]]
		if err := cmp.Or(r.vet(d, was), r.relink(d, was, ids, earlier)); err != nil {
			return nil, err
		}
		r.complete(d, was)
		done[d.WorkItem.ID], kept[d.WorkItem.ID] = was.Done(), true
	}
	adopted := &Plan{Drafts: drafts}
	for _, task := range r.Earlier {
		if id := task.WorkItem.ID; !kept[id] && task.Status != "" && !task.Done() {
			adopted.Dropped = append(adopted.Dropped, id)
		}
	}
	if adopted.Shape, err = Measure(drafts, done); err != nil {
		return nil, err
	}
	adopted.Text, err = r.write(drafts)
	return adopted, err
}

func fault(d *lease.Draft, field, format string, args ...any) error {
	return strict.InFile(answerName, strict.Invalid(d.Line, field, format, args...))
}

// chooseIDs maps the agent's IDs to the plan's. Only an item of the earlier plan gets an ID that the board has.
func (r *Request) chooseIDs(drafts []lease.Draft, earlier map[string]Task) map[string]string {
	byTitle := map[string]string{}
	for _, task := range slices.Backward(r.Earlier) {
		byTitle[task.WorkItem.Title] = task.WorkItem.ID
	}
	delete(byTitle, "")
	ids, taken := map[string]string{}, set.Set[string]{}
	// Each rule is tried on every item before the next, so that a better match is never taken away.
	for _, rule := range []func(lease.WorkItem) string{
		func(w lease.WorkItem) string { return w.ID },
		func(w lease.WorkItem) string { return r.newID(w.ID) },
		func(w lease.WorkItem) string { return byTitle[w.Title] },
	} {
		for _, d := range drafts {
			id := rule(d.WorkItem)
			if _, found := earlier[id]; found && ids[d.WorkItem.ID] == "" && taken.Add(id) {
				ids[d.WorkItem.ID] = id
			}
		}
	}
	for _, d := range drafts {
		first := r.newID(d.WorkItem.ID)
		for n, id := 2, first; ids[d.WorkItem.ID] == ""; n, id = n+1, fmt.Sprint(first, "-", n) {
			if _, found := earlier[id]; !found && !r.OnBoard(id) && taken.Add(id) {
				ids[d.WorkItem.ID] = id
			}
		}
	}
	return ids
}

func (r *Request) newID(given string) string {
	const longestName = 40
	name := text.Slug(strings.TrimSuffix(given, r.Goal.suffix()), longestName)
	return cmp.Or(name, "item") + r.Goal.suffix()
}

// vet refuses what is a person's to decide, unless the earlier plan said the same. was is empty for a new item.
func (r *Request) vet(d *lease.Draft, was Task) error {
	w, old := &d.WorkItem, &was.WorkItem
	differs := func(now, before string) bool { return now != "" && now != before }
	for _, field := range []struct{ name, now, before string }{
		{"for", w.TargetAgent, old.TargetAgent}, {"branch", w.Branch, old.Branch}, {"repo", w.Repo, old.Repo},
		{"lane", d.Lane, was.Lane}, {"found_in", d.FoundIn, was.FoundIn},
	} {
		if differs(field.now, field.before) {
			return fault(d, field.name, "is for a person to set; leave it out")
		}
	}
	for _, required := range d.Requirements {
		if !slices.Contains(r.Checks, required.ID) && !requires(was.Requirements, required.ID) {
			return fault(
				d,
				"requires",
				"%q is no check of this project; say in the summary how to tell that it is done",
				required.ID,
			)
		}
	}
	for _, label := range d.Labels {
		if strings.HasPrefix(label, plan.GoalLabel) && label != r.Goal.Label() && !slices.Contains(was.Labels, label) {
			return fault(d, "labels", "%q is the label of another goal; leave it out", label)
		}
	}
	switch {
	case w.OwnsByName(settings.FileName) && !old.OwnsByName(settings.FileName):
		return fault(d, "paths", "only a person can let an item change %s; leave it out", settings.FileName)
	case w.Title == "" && old.ID == "":
		return fault(d, "title", "a new item needs one")
	case was.Done() && was.Status == "":
		return fault(d, "id", "%s is finished according to the document; leave it out", w.ID)
	case was.Done() && (differs(w.Title, old.Title) || differs(w.Summary, old.Summary)):
		return fault(d, "id", "%s is %s, so a change to it would never be built; give only its id, "+
			"and put further work in a new item", w.ID, was.Status)
	case !was.Done() && (cmp.Or(w.Status, lease.Ready) != lease.Ready || len(d.Blockers) > 0):
		return fault(d, "", "an item cannot be marked as done or blocked; write a YAML plan of the work that is left")
	}
	return nil
}

func requires(requirements []lease.Requirement, id string) bool {
	return slices.ContainsFunc(requirements, func(r lease.Requirement) bool { return r.ID == id })
}

// relink puts the plan's IDs into a draft, and takes from the earlier plan the links that it leaves out.
func (r *Request) relink(d *lease.Draft, was Task, ids map[string]string, earlier map[string]Task) error {
	d.WorkItem.ID = ids[d.WorkItem.ID]
	inPlan := func(name string) string {
		for _, id := range ids {
			if id == name {
				return id
			}
		}
		return ids[name]
	}
	if d.After == nil {
		d.After = slices.DeleteFunc(slices.Clone(was.After), func(id string) bool {
			return inPlan(id) == "" && earlier[id].WorkItem.ID != "" && (!earlier[id].Done() || !r.OnBoard(id))
		})
	}
	for i, name := range d.After {
		d.After[i] = cmp.Or(ids[name], name)
		if inPlan(name) != "" {
			continue
		}
		task, wasPlanned := earlier[name]
		if !r.OnBoard(name) || (wasPlanned && !task.Done()) {
			return fault(d, "after", "%q is no item of this plan", name)
		}
	}
	if d.Parent == "" {
		d.Parent = inPlan(was.Parent)
		return nil
	}
	// A child would hold up somebody else's item.
	if inPlan(d.Parent) == "" && d.Parent != was.Parent {
		return fault(d, "parent", "%q is no item of this plan", d.Parent)
	}
	d.Parent = cmp.Or(ids[d.Parent], d.Parent)
	return nil
}

// complete keeps of a draft only what a plan can say, and takes what it leaves out from the earlier plan.
func (r *Request) complete(d *lease.Draft, was Task) {
	w, old := d.WorkItem, was.WorkItem
	whole := lease.Draft{
		After: d.After, Parent: d.Parent, Lane: was.Lane, FoundIn: was.FoundIn, File: d.File, Line: d.Line,
		Labels: slices.Clone(givenOr(d.Labels, was.Labels)), HasScore: d.HasScore || was.HasScore,
	}
	whole.WorkItem = lease.WorkItem{
		ID: w.ID, Title: cmp.Or(w.Title, old.Title), Summary: cmp.Or(w.Summary, old.Summary),
		Kind: cmp.Or(w.Kind, old.Kind), Priority: cmp.Or(w.Priority, old.Priority), Actionability: old.Actionability,
		Paths: givenOr(w.Paths, old.Paths), Symbols: givenOr(w.Symbols, old.Symbols),
		TargetAgent: old.TargetAgent, Branch: old.Branch, Repo: old.Repo,
	}
	if d.HasScore {
		whole.WorkItem.Actionability = w.Actionability
	}
	// An agent may add to what work must pass, and never take from it.
	whole.Requirements = slices.Clone(was.Requirements)
	for _, required := range d.Requirements {
		if !requires(whole.Requirements, required.ID) {
			whole.Requirements = append(whole.Requirements, lease.NewRequirement(required.ID))
		}
	}
	if !was.Done() && !slices.Contains(whole.Labels, r.Goal.Label()) {
		whole.Labels = append(whole.Labels, r.Goal.Label())
	}
	*d = whole
}

// givenOr tells a list that was left out from one that was cleared.
func givenOr(given, earlier []string) []string {
	if given == nil {
		return earlier
	}
	return given
}
