package audit

import (
	"reflect"

	"acop/internal/board"
	"acop/lease"
)

// pullRequest is that only the lander's own verb says anything about an item's request.
var pullRequest = []Invariant[lease.Item]{
	Never("request-verb", "only track changes the record of a pull request", func(c *itemChange) bool {
		return !reflect.DeepEqual(c.Was.PullRequest, c.Is.PullRequest) && (!c.May(Tracks) || !c.After.ListsAttempts())
	}),
}

var firstPullRequest = Never("request-inherited", "a new item has a pull request other than that of its last round",
	func(c *itemChange) bool {
		var inherited *lease.PullRequest
		if c.Is.Supersedes != "" {
			if earlier := c.item(c.Is.Supersedes); earlier != nil {
				inherited = earlier.PullRequest
			}
		}
		return c.Is.PullRequest != nil && !reflect.DeepEqual(inherited, c.Is.PullRequest)
	})

var watcher = &Files[lease.Watcher]{
	Path: board.WatcherFile, Code: "illegal_watcher_change", Decode: (*board.View).DecodeWatcher,
	Present: []Invariant[lease.Watcher]{
		Never("watcher-own", "only its own verb takes the lease, in its agent's name, once no other agent holds it",
			func(c *Change[lease.Watcher]) bool {
				othersHold := c.Was != nil && c.Was.Live(c.At) && c.Was.Agent != c.Agent
				return !c.May(Watches) || c.Is.Agent != c.Agent || othersHold || !c.After.ListsAttempts()
			}),
	},
	Removed: Forbidden[lease.Watcher]("watcher-kept", "the watcher's lease was removed"),
}
