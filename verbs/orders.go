package verbs

import (
	"context"

	"acop/internal/board"
	"acop/internal/engine"
	"acop/lease"
)

// OrdersRequest asks what people want of the runs on some items.
type OrdersRequest struct {
	IDs []string `json:"work_item_ids,omitempty"`
}

// OrdersResult is keyed by the IDs as they were given, and lacks those that the board does not have.
type OrdersResult struct {
	engine.Reply
	Items map[string]ItemOrders `json:"items"`
}

// ItemOrders is what a runner has to act on.
type ItemOrders struct {
	// Paused says that the run is to stop. A pause of the whole board lets it finish.
	Paused bool `json:"paused"`
	// Told has the tells of this and earlier rounds, oldest first.
	Told []lease.Entry `json:"told,omitempty"`
}

func listOrders(ctx context.Context, b *engine.Board, req OrdersRequest) (*OrdersResult, error) {
	return engine.Read(ctx, b, req.answer)
}

// OrdersSeen answers from the last state seen, and makes no connection. A server is asked as usual.
func OrdersSeen(ctx context.Context, service engine.Service, ids []string) (*OrdersResult, error) {
	req := OrdersRequest{IDs: ids}
	if b := engine.Direct(service); b != nil {
		return engine.ReadCachedIf(ctx, b, true, req.answer)
	}
	return Orders.Call(ctx, service, req)
}

func (req OrdersRequest) answer(v *engine.View) (*OrdersResult, error) {
	result := &OrdersResult{Items: map[string]ItemOrders{}}
	for _, id := range req.IDs {
		item, err := v.Find(id)
		if err != nil {
			return nil, err
		}
		if item == nil {
			continue
		}
		if result.Items[id], err = ordersFor(v, item); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func ordersFor(v *engine.View, item *lease.Item) (ItemOrders, error) {
	paused, err := board.PauseOf(v.Peek, item)
	if err != nil {
		return ItemOrders{}, err
	}
	rounds, err := threadTo(v, item)
	if err != nil {
		return ItemOrders{}, err
	}
	// A resume may come before the runner has seen the pause. Work that was discarded must stop all the same.
	discarded := item.Status().Held() && item.Discard != nil && !item.Discard.Precedes(item.FencingToken)
	// An overrule has revoked the claim, which its holder would otherwise learn only at the next renewal.
	overruled := item.Acceptance != nil && item.Acceptance.Overrules != ""
	orders := ItemOrders{Paused: paused != nil || discarded || overruled}
	orders.Told, err = told(v, rounds)
	return orders, err
}
