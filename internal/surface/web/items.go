package web

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

const (
	listRefresh  = 10 * time.Second
	itemsPerPage = 50
	// unfinished is the one value of the status filter that is not a status.
	unfinished = "unfinished"
)

// itemFilter is what the address of the list asks for.
type itemFilter struct {
	Search, Parent, Agent string
	Statuses, Labels      []string
}

func readItemFilter(query url.Values) itemFilter {
	one := func(key string) string { return strings.TrimSpace(query.Get(key)) }
	many := func(key string) (values []string) {
		for _, value := range query[key] {
			value = strings.TrimSpace(value)
			if value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		return values
	}
	return itemFilter{
		Search: one("q"), Parent: one("parent"), Agent: one("agent"), Statuses: many("status"), Labels: many("label"),
	}
}

func (f itemFilter) query() url.Values {
	query := url.Values{"status": f.Statuses, "label": f.Labels}
	for key, value := range map[string]string{"q": f.Search, "parent": f.Parent, "agent": f.Agent} {
		if value != "" {
			query.Set(key, value)
		}
	}
	return query
}

// Narrows reports whether any filter is set.
func (f itemFilter) Narrows() bool { return f.query().Encode() != "" }

func (f itemFilter) request(number int) engine.ListRequest {
	req := engine.ListRequest{
		All: true, Search: f.Search, Parent: f.Parent, Labels: f.Labels, Offset: (number - 1) * itemsPerPage,
		Limit: itemsPerPage,
	}
	if f.Agent != "" {
		req.Between = []string{f.Agent}
	}
	for _, status := range f.Statuses {
		if status == unfinished {
			req.Statuses = append(req.Statuses,
				slices.DeleteFunc(slices.Clone(lease.Statuses()), lease.Status.Finished)...)
		} else {
			req.Statuses = append(req.Statuses, lease.Status(status))
		}
	}
	return req
}

type itemsContent struct {
	Filter itemFilter
	// Choices are the values of the status filter.
	Choices []statusChoice
	Rows    []itemRow
	Pager   pager
}

type statusChoice struct {
	Status lease.Status
	Chosen bool
}

type itemRow struct {
	Item     lease.WorkItem
	Place    *engine.Place
	Holder   string
	Blockers []lease.Blocker
}

// State is the row's badge.
func (r itemRow) State() state { return stateOf(r.Item.Status, r.Blockers) }

func (s *Site) showItems(v *visit) error {
	content := itemsContent{Filter: readItemFilter(v.r.URL.Query())}
	for _, status := range append([]lease.Status{unfinished}, lease.Statuses()...) {
		content.Choices = append(content.Choices, statusChoice{
			status, slices.Contains(content.Filter.Statuses, string(status)),
		})
	}
	number, err := wholeNumber(v.r.URL.Query(), "page", 1, math.MaxInt32/itemsPerPage)
	if err != nil {
		return err
	}
	list, err := verbs.List.Call(v.r.Context(), s.board.As(v.session.caller), content.Filter.request(number))
	if lease.HasCode(err, lease.CodeNotFound) || lease.HasCode(err, lease.CodeSchemaViolation) {
		// The form stays, so that a mistyped filter can be put right.
		v.render(page{Template: "items", Title: "Items", Problem: lease.AsError(err), Content: content})
		return nil
	} else if err != nil {
		return err
	}
	holders := map[string]string{}
	for _, claim := range list.Claims {
		holders[claim.WorkItemID] = claim.Worker
	}
	for _, item := range list.WorkItems {
		row := itemRow{Item: item, Place: list.Places[item.ID], Blockers: list.Blockers[item.ID]}
		if item.Status.Held() {
			row.Holder = holders[item.ID]
		}
		content.Rows = append(content.Rows, row)
	}
	content.Pager = newPager(v.root()+"ui/items", content.Filter.query(), number, itemsPerPage, list.Total)
	v.render(page{Template: "items", Title: "Items", Refresh: listRefresh, Reply: list.Reply, Content: content})
	return nil
}

// wholeNumber reads a parameter that counts from 1.
func wholeNumber(query url.Values, key string, otherwise, most int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(query.Get(key), strconv.Itoa(otherwise)))
	if err != nil || n < 1 || n > most {
		return 0, lease.Invalid(key, "must be a whole number from 1 to %d", most)
	}
	return n, nil
}
