package checkout_test

import (
	"strings"
	"testing"

	"acop/internal/checkout"
	"acop/verbs"
)

func TestARunForLandingRunsTheLandingsChecks(t *testing.T) {
	s := newSite(t, `save .acop.yaml '{checks: {kale: grep kale bed, never: "false"}, land: {checks: [kale]}}'
		git push -q origin main`)
	s.ok(s.start(sowing("nothing"), checkout.Run{Landing: true}).complete())

	j := s.start(sowing("peas"), checkout.Run{Landing: true})
	s.sh(j.dir.Path, "echo peas >bed")
	_, err := j.complete()
	s.is("the failed checks", strings.Join(checkout.FailedChecks(err), " "), "kale")
	s.sh(j.dir.Path, "echo kale >bed")
	s.ok(j.complete())
	shown, err := verbs.Show.Call(t.Context(), s.board, verbs.ItemRequest{ID: "peas"})
	s.ok(shown, err)
	if evidence := shown.Completion.Evidence; len(evidence) > 0 {
		t.Errorf("a check that nothing requires became evidence: %+v", evidence)
	}
}
