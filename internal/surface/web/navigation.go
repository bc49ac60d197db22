package web

import "acop/lease"

// link is an entry of the bar at the top of every page.
type link struct {
	Name, Place string
	Current     bool
}

// navigation lists the pages that the caller has a use for.
func (v *visit) navigation() []link {
	var links []link
	add := func(name, place string) {
		links = append(links, link{Name: name, Place: place, Current: v.r.URL.Path == "/"+place})
	}
	add("Today", "")
	add("Fleet", "ui/fleet")
	add("Items", "ui/items")
	add("Graph", "ui/graph")
	add("Flows", "ui/flow")
	// Requests for access are made to a server.
	if v.session.has(lease.RoleLead) && !v.local {
		add("Access", "ui/requests")
	}
	if v.session.may("create") {
		add("New item", "ui/new")
	}
	return links
}
