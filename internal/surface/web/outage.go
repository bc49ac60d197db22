package web

import (
	"net/http"
	"time"

	"acop/lease"
)

const outageRefresh = 3 * time.Second

// showOutage stands in for a page while the remote is out of reach, and gives way to it afterwards.
func showOutage(v *visit, cause error) {
	p := page{
		Template: "problem", Title: "The board is out of reach",
		Problem: outOfReach(cause, "nothing can be shown or changed for now"),
	}
	if v.r.Method == http.MethodPost {
		// The cause says whether the write may have arrived.
		p.Problem = lease.AsError(cause)
	} else {
		p.Refresh = outageRefresh
	}
	if v.session != nil {
		p.StaleSince = time.UnixMilli(v.session.confirmedAt.Load())
	}
	v.render(p)
}

// outOfReach puts plain words before git's.
func outOfReach(cause error, consequence string) *lease.Error {
	failure := lease.AsError(cause)
	return lease.Errorf(failure.Code, "The board's remote cannot be reached, so %s.", consequence).
		Hint("%s", failure.Message)
}

// noteFreshness dates a stale page, and remembers when the session last saw a current one.
func (v *visit) noteFreshness(p *page) {
	switch {
	case p.Reply.Stale && p.Reply.StaleAgeSeconds != nil:
		p.StaleSince = p.Now.Add(-time.Duration(*p.Reply.StaleAgeSeconds) * time.Second)
	case v.session != nil && p.Problem == nil:
		v.session.confirmedAt.Store(p.Now.UnixMilli())
	}
}
