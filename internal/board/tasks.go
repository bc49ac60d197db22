package board

import (
	"strings"

	"acop/gitstore"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// planDigestLength keeps a plan's path, which may be long, out of the index's keys.
const planDigestLength = 12

func planDigest(plan string) string { return text.Digest(plan, planDigestLength) }

// taskPosting files an item under its plan. Items that remember none share the plan "".
func taskPosting(item *lease.Item) posting {
	task := item.Task
	if task == nil {
		task = &lease.Task{Title: item.WorkItem.Title}
	}
	return posting{
		key(tagTask, planDigest(task.Plan), item.ID()),
		[]byte(task.Key + "\n" + text.PlainTitle(task.Title)),
	}
}

// TaskFilter says whether an import needs an item, and whether it needs that item's whole plan.
// The key and the plain title are those of its task.
type TaskFilter func(id, key, title string) (item, wholePlan bool)

// EachRelated reads the items of some plans and those that the filter asks for, each with all its rounds.
// A damaged item is an error, since it may be one of them.
func (v *View) EachRelated(plans []string, needs TaskFilter, visit func(*lease.Item)) error {
	ids, err := v.relatedIDs(plans, needs)
	if err != nil {
		return err
	}
	damaged, err := v.Damaged()
	if err != nil {
		return err
	}
	if len(damaged) > 0 {
		return damaged[0]
	}
	for seen := set.Of(ids); len(ids) > 0; {
		var rounds []string
		err := v.eachOf(ids, func(item *lease.Item) {
			visit(item)
			for _, round := range []string{item.Supersedes, item.SupersededBy} {
				if round != "" && seen.Add(round) {
					rounds = append(rounds, round)
				}
			}
		})
		if err != nil {
			return err
		}
		ids = rounds
	}
	return nil
}

func (v *View) relatedIDs(plans []string, needs TaskFilter) (ids []string, err error) {
	whole, single := set.By(plans, planDigest), map[string][]string{}
	consider := func(rest, value []byte) (bool, error) {
		plan, id, _ := strings.Cut(string(rest), "\x00")
		if whole[plan] {
			return true, nil
		}
		taskKey, title, _ := strings.Cut(string(value), "\n")
		switch item, wholePlan := needs(id, taskKey, title); {
		case wholePlan:
			whole.Add(plan)
			delete(single, plan)
		case item:
			single[plan] = append(single[plan], id)
		}
		return true, nil
	}
	if needs != nil {
		if err := v.each(tagTask, consider); err != nil {
			return nil, err
		}
	}
	for _, some := range single {
		ids = append(ids, some...)
	}
	for plan := range whole {
		all, err := v.ids(tagTask, plan)
		if err != nil {
			return nil, err
		}
		ids = append(ids, all...)
	}
	return ids, nil
}

// eachOf reads those of some items that exist, in one batch.
func (v *View) eachOf(ids []string, visit func(*lease.Item)) error {
	var files []gitstore.Change
	for _, id := range ids {
		path := ItemPath(id)
		hash, err := v.Lookup(path)
		if err != nil {
			return err
		}
		if hash != "" {
			files = append(files, gitstore.Change{Path: path, New: hash})
		}
	}
	return v.readItems(files, visit)
}
