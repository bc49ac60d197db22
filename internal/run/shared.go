package run

import (
	"acop/internal/git"
	"acop/internal/run/survey"
	"acop/internal/settings"
)

// shared is what the stages of one run have in common.
type shared struct {
	keeper keeper
	orders orders
	rests  rests
	bill   bill
	// file is the settings of the run's own checkout, which a worktree may lack.
	file *settings.File
	view View
	// notifier is nil unless the run is a loop with fleet.notify.
	notifier *notifier
}

// notify starts fleet.notify's part in a loop, and returns the view for its runner. The caller calls [notifier.end].
func (s *shared) notify(repo *git.Repo, peopleReview bool) View {
	if s.file.Fleet.Notify == "" || repo == nil {
		return s.view
	}
	s.notifier = startNotifier(s.file.Fleet.Notify, repo.Root, s.view)
	return &notifyingView{View: s.view, notifier: s.notifier, needs: needs{peopleReview: peopleReview}}
}

// notifyingView tells fleet.notify of what has come to need a person.
type notifyingView struct {
	View
	notifier *notifier
	needs    needs
}

func (v *notifyingView) Board(board *survey.Snapshot) {
	v.View.Board(board)
	for _, need := range v.needs.update(board) {
		v.notifier.send(notice{Event: noticeNeedsPerson, ID: need.ID, Message: need.Reason})
	}
}
