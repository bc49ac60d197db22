package git

import (
	"context"
	"os"
	"slices"
	"strings"

	"acop/internal/gitconfig"
)

// The events that acop's own git commands can set off.
var hookEvents = []string{
	"reference-transaction", "pre-push", "pre-auto-gc", "post-index-change", "post-checkout",
	"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite",
}

// NoHooks turns off the hooks directory, and the hooks that newer versions of git take from the configuration.
// Not every such version can turn off an event, and a name misses a hook added since discovery, so both are given.
func (r *Repo) NoHooks() []Setting {
	settings := []Setting{{"core.hooksPath", os.DevNull}}
	for _, event := range hookEvents {
		settings = append(settings, Setting{"hook." + event + ".enabled", "false"})
	}
	for _, entry := range r.config.Entries {
		if hook, ok := strings.CutSuffix(entry.Key, ".event"); ok && strings.HasPrefix(hook, "hook.") {
			settings = append(settings, Setting{hook + ".enabled", "false"})
		}
	}
	return settings
}

// ConfiguresHook reports whether git would take a hook for the event from its configuration.
func (r *Repo) ConfiguresHook(ctx context.Context, event string) (bool, error) {
	named := slices.ContainsFunc(r.config.Entries, func(entry gitconfig.Entry) bool {
		return strings.HasPrefix(entry.Key, "hook.") && strings.HasSuffix(entry.Key, ".event") && entry.Value == event
	})
	if !named {
		return false, nil
	}
	_, err := r.run(ctx, "hook", "list", event)
	// An older git cannot list hooks, and runs none.
	if status := exitStatus(err); status == exitNo || status == exitUsage {
		return false, nil
	}
	return err == nil, err
}

func (r *Repo) withoutHooks() *Repo { return r.withConfig(r.NoHooks()...) }
