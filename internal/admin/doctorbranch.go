package admin

import (
	"cmp"
	"context"

	"acop/internal/deliver"
	"acop/internal/engine"
	"acop/internal/host/connect"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// examineBranch says what is known of a landing's push. It only warns, since not every clone lands.
func examineBranch(ctx context.Context, b *engine.Board, v *engine.View, r *DoctorResult) {
	if b.Location().Remote == "" {
		return
	}
	// Settings that cannot be read are another check's to report.
	if file, err := settings.Load(ctx, b.Repo()); err == nil && file.Land.Via == settings.ViaPullRequest {
		examineHost(ctx, b, r)
		return
	}
	outlook, err := deliver.LookAhead(ctx, b, "")
	if err != nil {
		r.passes("branch", "", err)
		return
	}
	refused, err := refusedItem(v, outlook.Branch)
	if err != nil {
		r.passes("branch", "", err)
		return
	}
	name := text.Line(outlook.Branch)
	check := Diagnosis{Name: "branch", Status: "warning", Fix: deliver.ProtectedHint}
	switch {
	case outlook.Refuses:
		check.Detail = name + " is protected, and takes no push from you"
	case refused != nil:
		check.Detail = text.Line(refused.ID() + " cannot land, since " + refused.Hold.Reason)
		if refused.Hold.Code != deliver.HoldProtected {
			check.Fix = deliver.RefusedHint
		}
	case outlook.Open:
		check = Diagnosis{Name: "branch", Status: "ok", Detail: "the host has no rule for " + name}
	case isOnDisk(ctx, b) && !outlook.Protected:
		return
	default:
		check.Detail = "whether " + name + " takes a push is unknown: " + outlook.Doubt
		check.Fix = "if it does not, " + deliver.ProtectedHint
	}
	r.Checks = append(r.Checks, check)
}

// examineHost tries the token with which pull requests would be opened.
func examineHost(ctx context.Context, b *engine.Board, r *DoctorResult) {
	client, err := connect.Connect(ctx, b.Repo())
	if err == nil {
		_, err = client.Self(ctx)
	}
	check := Diagnosis{Name: "host", Status: "ok", Detail: "takes your token; work lands through pull requests"}
	if err != nil {
		cause := lease.AsError(err)
		check = Diagnosis{Name: "host", Status: "warning", Detail: cause.Message, Fix: cause.Details.Hint}
	}
	r.Checks = append(r.Checks, check)
}

// refusedItem returns an item whose landing on a branch was refused, or nil.
func refusedItem(v *engine.View, branch string) (*lease.Item, error) {
	accepted, _, err := v.List(engine.ListRequest{Statuses: []lease.Status{lease.Accepted}})
	for _, item := range accepted {
		if item.Hold != nil && deliver.IsRefusal(item.Hold.Code) && cmp.Or(item.WorkItem.Branch, branch) == branch {
			return item, nil
		}
	}
	return nil, err
}

// isOnDisk reports whether the remote is a directory, which has no host to ask.
func isOnDisk(ctx context.Context, b *engine.Board) bool {
	config, err := b.Repo().ReadConfig(ctx)
	return err == nil && config.ParseAddress(config.Address(b.Location().Remote)).Host == ""
}
