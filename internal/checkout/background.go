package checkout

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"acop/internal/rescue"
	"acop/internal/service"
	"acop/verbs"
)

// patience is how long any client waits. After that it may have given up without saying so.
const patience = 30 * time.Second

// Background runs completions that outlive the calls that ask for them, for a caller whose client gives up on a long
// check.
// A repeated call waits for the first one's outcome. The zero value is ready for use.
type Background struct {
	mu sync.Mutex
	// runs has the latest run of each item.
	runs map[string]*run
}

type run struct {
	agent, claim string
	// terms are what a call must repeat to get this run's outcome.
	terms  string
	cancel func()
	done   chan struct{}

	result *verbs.ClaimResult
	err    error
	long   bool
	// told counts the callers who were still there when it ended.
	told int
}

// Complete is [Workspace.Complete] for an agent. Unless the checkout is certain, it refuses when the work may be in
// another one.
func (b *Background) Complete(
	ctx context.Context, w Workspace, agent string, certain bool, req verbs.CompleteRequest,
) (*verbs.ClaimResult, error) {
	if w.Repo == nil {
		return w.Complete(ctx, req)
	}
	head, err := w.Repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	terms := fmt.Sprintf("%q %q %q %q", head, slices.Sorted(slices.Values(req.Evidence)), req.ArtifactIDs, req.Publish)
	held, err := verbs.Held.Call(ctx, w.Keeper, verbs.HeldRequest{ClaimRef: req.ClaimRef, Cached: true})
	if err != nil {
		if earlier := b.find(
			agent,
			req.Ref,
			terms,
		); earlier != nil &&
			(service.IsLeaseGone(err) || service.IsNotFound(err)) {
			if result, err := b.await(ctx, earlier); err == nil {
				return result, nil
			}
		}
		return w.Complete(ctx, req)
	}
	if !certain {
		if err := w.checkNotElsewhere(ctx, held, head); err != nil {
			return nil, err
		}
	}

	b.mu.Lock()
	current := b.runs[held.Item.ID()]
	if current == nil || current.claim != held.Grant.Claim.ID || current.terms != terms || current.spent() {
		previous := current
		detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
		current = &run{
			agent:  agent,
			claim:  held.Grant.Claim.ID,
			terms:  terms,
			cancel: cancel,
			done:   make(chan struct{}),
		}
		if b.runs == nil {
			b.runs = map[string]*run{}
		}
		b.runs[held.Item.ID()] = current
		go current.complete(detached, w, req, previous)
	}
	b.mu.Unlock()
	return b.await(ctx, current)
}

func (r *run) complete(ctx context.Context, w Workspace, req verbs.CompleteRequest, previous *run) {
	defer close(r.done)
	defer r.cancel()
	if previous != nil {
		previous.cancel()
		<-previous.done
	}
	began := time.Now()
	r.err = rescue.Run(ctx, func() (err error) {
		r.result, err = w.Complete(ctx, req)
		return err
	})
	r.long = time.Since(began) > patience
}

// spent reports whether a repeated call should try anew. A failed check is kept until the caller has surely heard of
// it.
func (r *run) spent() bool {
	select {
	case <-r.done:
	default:
		return false
	}
	if r.err == nil {
		return false
	}
	return FailedChecks(r.err) == nil || r.told > 1 || (r.told == 1 && !r.long)
}

func (b *Background) find(agent, ref, terms string) *run {
	b.mu.Lock()
	defer b.mu.Unlock()
	for item, r := range b.runs {
		if (ref == item || ref == r.claim) && r.agent == agent && r.terms == terms {
			return r
		}
	}
	return nil
}

func (b *Background) await(ctx context.Context, r *run) (*verbs.ClaimResult, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-r.done:
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.told++; r.err != nil {
		return nil, r.err
	}
	result := *r.result
	return &result, nil
}

// Close stops what still runs. Those claims stay.
func (b *Background) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.runs {
		r.cancel()
		<-r.done
	}
}
