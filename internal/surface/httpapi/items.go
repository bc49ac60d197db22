package httpapi

import (
	"bytes"
	"net/http"

	"acop/internal/engine"
	"acop/internal/plan"
	"acop/verbs"
)

func create(c *call) (int, engine.Result, error) {
	draft, err := plan.ReadOne("request", bytes.NewReader(c.body))
	if err != nil {
		return 0, nil, err
	}
	result, err := verbs.Create.Call(c.Context(), c.board, draft)
	if err == nil && result.Created {
		return http.StatusCreated, result, nil
	}
	return http.StatusOK, result, err
}
