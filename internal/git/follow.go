package git

import "context"

// InTheWay says that a checkout has files which a move would overwrite.
type InTheWay struct{ cause error }

func (e *InTheWay) Error() string { return e.cause.Error() }

// Follow takes the files of the checkout in dir from one commit to another, and overwrites nobody's changes.
// It leaves HEAD alone.
func Follow(ctx context.Context, dir, from, to string) error { return readTree(ctx, dir, from, to) }

// CanFollow returns the error that [Follow] would, and changes no file.
func CanFollow(ctx context.Context, dir, from, to string) error {
	return readTree(ctx, dir, "--dry-run", from, to)
}

func readTree(ctx context.Context, dir string, args ...string) error {
	checkout := at(dir)
	// A file that was only touched would pass for changed.
	if _, err := checkout.ask(ctx, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	_, err := checkout.run(ctx, append([]string{"read-tree", "-m", "-u"}, args...)...)
	if exitStatus(err) == exitFatal {
		return &InTheWay{err}
	}
	return err
}
