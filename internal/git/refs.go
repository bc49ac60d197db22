package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Refs returns the object of each ref that matches, by its full name. A pattern is a glob, or whole leading parts.
func (r *Repo) Refs(ctx context.Context, patterns ...string) (map[string]string, error) {
	if refs, ok := r.refsFromFiles(patterns); ok {
		return refs, nil
	}
	out, err := r.run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname)", "--"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = id
	}
	return refs, nil
}

// RefUpdate moves a ref from Old to New. An empty New deletes the ref, and an empty Old allows any.
type RefUpdate struct{ Ref, New, Old string }

// UpdateRefs makes all of the updates or none, and runs no hooks.
func (r *Repo) UpdateRefs(ctx context.Context, updates ...RefUpdate) error {
	if len(updates) == 0 {
		return nil
	}
	var script strings.Builder
	for _, update := range updates {
		if update.New == "" {
			fmt.Fprintf(&script, "delete %s\x00%s\x00", update.Ref, update.Old)
		} else {
			fmt.Fprintf(&script, "update %s\x00%s\x00%s\x00", update.Ref, update.New, update.Old)
		}
	}
	_, err := r.withoutHooks().pipe(ctx, strings.NewReader(script.String()), "update-ref", "-z", "--stdin")
	return err
}

// ValidBranchName reports whether git would make a branch of that name.
func ValidBranchName(name string) bool {
	if name == "HEAD" || strings.HasPrefix(name, "-") {
		return false
	}
	// go-git refuses a part that is only "@", which git allows.
	return !strings.Contains(name, "@{") &&
		plumbing.NewBranchReferenceName(strings.ReplaceAll(name, "@", "_")).Validate() == nil
}
