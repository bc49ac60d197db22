package web

import (
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/lazy"
	"acop/lease"
)

// checkReferences refuses a form that newly names an item which is not on the board. The API lets an item wait for
// one that is created later, but on a form that is a slip, and the item would wait for good.
func (s *Site) checkReferences(v *visit) error {
	_, err := engine.Read(v.r.Context(), s.board.As(v.session.caller), func(view *engine.View) (*engine.Reply, error) {
		for _, field := range []string{"after", "parent"} {
			had, ids := lines(v.typed("was_"+field)), lines(v.typed(field))
			if field == "after" {
				ids = v.typedList(field)
			}
			for _, id := range ids {
				if slices.Contains(had, id) {
					continue
				}
				if _, err := view.Get(id); lease.HasCode(err, lease.CodeNotFound) {
					return nil, lease.Invalid(field, "there is no item %q", id).
						Hint("Create it first, or look for its ID under Items.")
				} else if err != nil {
					return nil, err
				}
			}
		}
		return &engine.Reply{}, nil
	})
	return err
}

var generatedID = lazy.Regexp(`\bw-[a-z0-9]{6}\b`)

// withoutUnusedID takes out of a refusal the ID that the new item would have had.
func (s *Site) withoutUnusedID(v *visit, cause error) error {
	refusal := *lease.AsError(cause)
	if refusal.Code.HTTPStatus() >= 500 {
		return cause // The item may have been created after all.
	}
	typed := v.r.PostForm.Encode()
	_, err := engine.ReadCached(v.r.Context(), s.board, func(view *engine.View) (*engine.Reply, error) {
		refusal.Message = generatedID().ReplaceAllStringFunc(refusal.Message, func(id string) string {
			if item, err := view.Find(id); item != nil || err != nil || strings.Contains(typed, id) {
				return id
			}
			return "the new item"
		})
		return &engine.Reply{}, nil
	})
	if err != nil {
		return cause
	}
	return &refusal
}
