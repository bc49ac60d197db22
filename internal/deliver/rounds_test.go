package deliver_test

import "testing"

func TestAnItemWaitsWhileTheBranchHasWhatItsReviewRejected(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.accepted("api", "main", "", "api", "secret")
	w.reject("api")
	w.git("checkout", "-qB", "mended", "api")
	w.git("rm", "-q", "secret")
	w.git("commit", "-qm", "Drop the secret")
	w.finish("api-r2", "mended", "main")
	w.byHand([]string{"merge", "-q", "--no-ff", "--no-edit", "api"})
	w.has(w.lands(all, nil, "/ / api-r2").Waiting[0].Reason, "rejected round api")

	w.byHand([]string{"revert", "-m1", "--no-edit", "HEAD"})
	w.lands(all, nil, "api-r2 / /")
	w.is(w.onMain(), "api")
}

func TestAStackThatWasSquashedByHandIsOnlyConsumed(t *testing.T) {
	w := newWorld(t, noBadFile, true)
	w.accepted("lower", "main", "", "text")
	w.create("upper", "lower")
	w.finish("upper", "lower", "lower", "text")
	w.byHand([]string{"merge", "-q", "--squash", "upper"}, []string{"commit", "-qm", "Both"})
	before := w.atOwner("rev-parse", "main")
	w.lands(all, nil, "lower upper / /")
	w.is(w.atOwner("rev-parse", "main"), before)
}
