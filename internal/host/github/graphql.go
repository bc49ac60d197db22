package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"acop/internal/host"
)

// variables are those of all the queries. Users' text goes here, and never into a query.
type variables struct {
	Owner  string `json:"owner,omitempty"`
	Name   string `json:"name,omitempty"`
	Number int    `json:"number,omitempty"`
	After  string `json:"after,omitempty"`
	ID     string `json:"id,omitempty"`
	Head   string `json:"head,omitempty"`
}

type graphCall struct {
	Query     string    `json:"query"`
	Variables variables `json:"variables"`
}

type graphError struct{ Type, Message string }

type pageInfo struct {
	HasNextPage bool
	EndCursor   string
}

type connection[T any] struct {
	PageInfo pageInfo
	Nodes    []T
}

// actor is nil for a deleted user.
type actor struct {
	Kind  string `json:"__typename"`
	Login string
}

// name is the login that the REST API gives. Without its suffix, an app could pass for the user of that name.
func (a *actor) name() string {
	switch {
	case a == nil:
		return ghost
	case a.Kind == "Bot":
		return a.Login + "[bot]"
	}
	return a.Login
}

// graph runs a query. A part of an answer is no answer.
func (c *client) graph(ctx context.Context, query string, with variables, data any, needs string) error {
	request, err := c.api.NewRequest(ctx, http.MethodPost, c.graphURL, graphCall{query, with})
	if err != nil {
		return err
	}
	var reply struct {
		Data   json.RawMessage
		Errors []graphError
	}
	response, err := c.api.Do(request, &reply)
	if err != nil {
		return explain(err, needs)
	}
	if len(reply.Errors) > 0 {
		return explain(reply.Errors[0].failure(response.Header), needs)
	}
	return json.Unmarshal(reply.Data, data)
}

// failure gives an error, which came with a status of 200, the status that the REST API would have.
func (e graphError) failure(header http.Header) error {
	said := errors.New("GitHub answers: " + e.Message)
	switch {
	case strings.HasPrefix(e.Type, "RATE_LIMIT"), strings.Contains(e.Message, "rate limit"):
		return &host.UnavailableError{Cause: said, Until: limitEnds(header)}
	case e.Type == "SERVICE_UNAVAILABLE", e.Type == "INTERNAL", strings.HasPrefix(e.Message, "Something went wrong"):
		return &host.UnavailableError{Cause: said}
	case e.Type == "FORBIDDEN", e.Type == "INSUFFICIENT_SCOPES":
		return &refusal{status: http.StatusForbidden, message: e.Message}
	case e.Type == "NOT_FOUND":
		return &refusal{status: http.StatusNotFound, message: e.Message}
	case e.Type == "UNPROCESSABLE":
		return &refusal{status: http.StatusUnprocessableEntity, message: e.Message}
	}
	return said
}

// queryOfEach asks for the same selection of several requests or issues. In it, %[1]d is the number.
func queryOfEach(name, selection string, numbers []int) string {
	var query strings.Builder
	fmt.Fprintf(&query, "query %s($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {\n", name)
	for _, number := range numbers {
		fmt.Fprintf(&query, "n%[1]d: "+selection+"\n", number)
	}
	return query.String() + "} }"
}

// each runs [queryOfEach], and returns the answers in the order of the numbers.
func each[T any](ctx context.Context, c *client, name, selection string, numbers []int, needs string) ([]*T, error) {
	var data struct{ Repository map[string]*T }
	query := queryOfEach(name, selection, numbers)
	if err := c.graph(ctx, query, variables{Owner: c.owner, Name: c.name}, &data, needs); err != nil {
		return nil, err
	}
	found := make([]*T, len(numbers))
	for i, number := range numbers {
		if found[i] = data.Repository[fmt.Sprint("n", number)]; found[i] == nil {
			return nil, fmt.Errorf("GitHub's answer leaves out number %d", number)
		}
	}
	return found, nil
}
