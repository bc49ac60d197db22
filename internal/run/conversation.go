package run

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"acop/internal/agent"
	"acop/verbs"
)

const conversationFile = "acop-conversation.json"

// keptConversation is a preset's conversation about an item. It stays with the item's directory, on this machine.
type keptConversation struct {
	agent.Conversation
	// Round and FencingToken name the claim under which it was last held.
	Round        string `json:"work_item_id"`
	FencingToken int64  `json:"fencing_token"`
}

// continues reports whether a claim carries on from the conversation. Nobody else may have worked in between, and
// work that was sent back twice needs a fresh mind.
func (k keptConversation) continues(item *verbs.ShowResult) bool {
	switch {
	case item.StartClean:
		return false
	case k.Round == item.WorkItem.ID:
		return item.FencingToken == k.FencingToken+1
	}
	return k.Round == item.Supersedes && item.FencingToken == 1 && (timesRejected(item) <= 1 || isConflictRound(item))
}

func (t *workTask) conversationPath() string {
	return filepath.Join(t.dir.Repo().GitDir, conversationFile)
}

// recall finds the conversation that this claim carries on. Without one, the brief serves.
func (t *workTask) recall() {
	data, err := os.ReadFile(t.conversationPath())
	var kept keptConversation
	if err == nil && json.Unmarshal(data, &kept) == nil && kept.continues(t.item) {
		t.conversation = &kept.Conversation
	}
}

// remember keeps the conversation for the next claim, or removes the last if there is none.
func (t *workTask) remember() error {
	if t.conversation == nil {
		if err := os.Remove(t.conversationPath()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.Marshal(keptConversation{*t.conversation, t.ID(), t.claim.FencingToken})
	if err != nil {
		return err
	}
	return maybe.WriteFile(t.conversationPath(), data, 0o600)
}
