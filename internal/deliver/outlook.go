package deliver

import (
	"cmp"
	"context"
	"time"

	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/host/connect"
	"acop/internal/text"
)

// rulesTimeout bounds the wait for an answer that only saves work.
const rulesTimeout = 10 * time.Second

// ProtectedHint is the way out of a branch that takes no push.
const ProtectedHint = "deliver through pull requests: acop ship --pr, or acop land --pr"

// RefusedHint is for a refusal that says nothing of protection.
const RefusedHint = "see to the cause that the remote gives, and run acop ship or acop land again"

// Outlook is what the host says of a direct push to a branch, before any is tried.
type Outlook struct {
	Branch string
	// Refuses says that the push would certainly be refused, and Open that the branch has no rule.
	Refuses, Open bool
	// Protected says that it has a rule, which may let this user through.
	Protected bool
	// Doubt says why neither is known.
	Doubt string
}

// LookAhead asks the host about the branch that work lands on. It makes no connection unless the host and a token are
// known. A dry run would prove nothing, since it passes where a hook or a rule refuses.
func LookAhead(ctx context.Context, b *engine.Board, into string) (Outlook, error) {
	branches, err := checkout.KnownBranches(ctx, b.Repo())
	if err != nil {
		return Outlook{}, err
	}
	outlook := Outlook{Branch: cmp.Or(into, branches.Main, "main")}
	if b.Location().Remote == "" {
		outlook.Open = true
		return outlook, nil
	}
	ctx, cancel := context.WithTimeout(ctx, rulesTimeout)
	defer cancel()
	client, err := connect.Connect(ctx, b.Repo())
	if err != nil {
		outlook.Doubt = text.Line(err.Error())
		return outlook, nil
	}
	switch rules, err := client.Rules(ctx, outlook.Branch); {
	case err != nil:
		outlook.Doubt = text.Line(err.Error())
	case rules.RefusesPush:
		outlook.Refuses = true
	case rules.Protected:
		outlook.Protected = true
		outlook.Doubt = "it is protected, and the host does not say against whom"
	default:
		outlook.Open = true
	}
	return outlook, nil
}
