package httpapi

import (
	"net/http"
	"reflect"

	"acop/internal/engine"
	"acop/internal/table"
	"acop/lease"
	"acop/verbs"
)

// binding is a verb of the protocol, with the body that its specification gives.
func binding[Q, R any](method, path, summary string, status int, serve func(*call) (int, engine.Result, error)) route {
	return route{method, path, summary, status, reflect.TypeFor[Q](), reflect.TypeFor[*R](), serve}
}

// routes are the protocol's binding, and then one for each row of the table.
func routes() []route {
	all := []route{
		binding[lease.Document, verbs.ItemResult](http.MethodPut, "work-items", "Create or update an item",
			http.StatusCreated, create),
		binding[intentBody, verbs.ClaimResult](http.MethodPost, "claims", "Claim an item", http.StatusCreated, claim),
		binding[struct{}, verbs.ClaimResult](http.MethodGet, "claims/{id}", "One claim, live or ended", http.StatusOK,
			showClaim),
		binding[renewBody, verbs.ClaimResult](http.MethodPost, "claims/{id}/renew", "Renew a claim", http.StatusOK,
			renew),
		binding[releaseBody, verbs.ClaimResult](http.MethodPost, "claims/{id}/release", "Release a claim",
			http.StatusOK, release),
		binding[completeBody, verbs.ClaimResult](http.MethodPost, "claims/{id}/complete", "Complete a claim",
			http.StatusOK, complete),
		binding[entryBody, verbs.PostResult](http.MethodPost, "blackboard", "Post a note", http.StatusCreated, post),
	}
	for _, verb := range table.Verbs {
		if verb.Route != "" && verb != verbs.Post.Row {
			all = append(all, routeOf(verb))
		}
	}
	return all
}
