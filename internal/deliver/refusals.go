package deliver

import (
	"slices"
	"strings"

	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
)

// refusals bisects the batches that a host refuses on one branch.
//
// A host may mind one item's content, or any push at all, and an accepted push is the only way to tell. So single
// units are tried until one is taken. From then on a refused batch is halved, and a unit that is refused alone waits.
// No number of refusals says anything about the next unit, so each gets its try unless the host names the branch.
type refusals struct {
	branch string
	// takesPushes says that the branch has taken one.
	takesPushes bool
	// first is the first refusal, or one that calls the branch protected. It stands for a branch that takes nothing.
	first error
	// suspects are the units of the last batch that was refused.
	suspects set.Set[string]
	// alone gives the host's words for each unit that it refused by itself, and folders what those touch.
	alone   map[string]string
	folders set.Set[string]
	// overtaken has the units of all refused pushes. It is true for those after which the branch has taken one.
	overtaken map[string]bool
}

func (p *pass) refusalsOf(t *target) *refusals {
	if p.refusals[t.name] == nil {
		p.refusals[t.name] = &refusals{
			branch: t.name, alone: map[string]string{}, folders: set.Set[string]{}, overtaken: map[string]bool{},
		}
	}
	return p.refusals[t.name]
}

// add records that a push of these units was refused.
func (r *refusals) add(units []*unit, cause error) {
	if r.first == nil || saysProtected(cause, r.branch) {
		r.first = cause
	}
	for _, u := range units {
		if _, known := r.overtaken[u.id]; !known {
			r.overtaken[u.id] = false
		}
	}
	if len(units) > 1 {
		r.suspects = set.By(units, func(u *unit) string { return u.id })
		return
	}
	r.suspects = nil
	r.alone[units[0].id] = lease.AsError(cause).Message
	for _, path := range units[0].change.Paths() {
		r.folders.Add(topFolder(path))
	}
}

// taken records that the branch has taken a push.
func (r *refusals) taken() {
	r.takesPushes = true
	for id := range r.overtaken {
		r.overtaken[id] = true
	}
}

// holdCode says what is established about the refusal of an item.
func (r *refusals) holdCode(id string) string {
	switch {
	case r.overtaken[id]:
		return HoldChangeRefused
	case saysProtected(r.first, r.branch):
		return HoldProtected
	}
	return HoldRefused
}

// hold makes the units wait that were refused alone. Another round by an agent would not change the host's mind.
func (r *refusals) hold(units []*unit) {
	for _, u := range units {
		if words, refused := r.alone[u.id]; refused && u.hasCodeToLand() {
			u.waits = refusedPrefix + text.Block(words)
			u.stuck = true
		}
	}
}

// narrow returns the part of the queue to try next. It fails if the branch is protected, or has refused every unit.
func (r *refusals) narrow(queue []*unit) ([]*unit, error) {
	switch {
	case r.first == nil:
		return queue, nil
	case r.takesPushes:
		return r.firstHalf(queue), nil
	}
	first := slices.IndexFunc(queue, (*unit).hasCodeToLand)
	if first < 0 && len(queue) > 0 {
		return queue, nil // The board alone has to move, as after a host took the branch and not the board.
	}
	if first < 0 || saysProtected(r.first, r.branch) {
		return nil, r.first
	}
	// A unit that touches other folders than those refused is the likeliest to be taken.
	for _, u := range queue {
		if u.hasCodeToLand() && len(u.needs) == 0 && !r.resemblesRefused(u) {
			return []*unit{u}, nil
		}
	}
	return queue[:first+1], nil
}

// firstHalf returns the queue up to the middle of the suspects in it.
func (r *refusals) firstHalf(queue []*unit) []*unit {
	var places []int
	for at, u := range queue {
		if r.suspects[u.id] {
			places = append(places, at)
		}
	}
	if len(places) == 0 {
		return queue
	}
	return queue[:places[(len(places)-1)/2]+1]
}

func (r *refusals) resemblesRefused(u *unit) bool {
	return slices.ContainsFunc(u.change.Paths(), func(path string) bool { return r.folders[topFolder(path)] })
}

func topFolder(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return folder
}

// saysProtected knows the words with which GitHub, GitLab and Gitea refuse every direct push to a branch.
func saysProtected(refusal error, branch string) bool {
	said := strings.ToLower(refusal.Error())
	if strings.Contains(said, "changing file") {
		return false // Gitea protects single files too.
	}
	phrases := []string{
		"protected branch", "branch is protected", strings.ToLower(branch) + " is protected",
		"through a pull request", "through a merge request",
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}
