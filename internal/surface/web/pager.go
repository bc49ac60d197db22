package web

import (
	"maps"
	"net/url"
	"strconv"
)

// pager is one page's place in a long list.
type pager struct {
	// First and Last count from 1. First is the greater on a page past the end.
	First, Last, Total int
	// Links is empty if one page holds everything.
	Links []pageLink
}

// pageLink has no address if it stands for the current page, or for pages that are skipped.
type pageLink struct {
	Text, Address, Rel string
	Current            bool
}

func newPager(path string, query url.Values, number, size, total int) pager {
	const nearby = 2
	p := pager{First: (number-1)*size + 1, Last: min(number*size, total), Total: total}
	pages := max(1, (total+size-1)/size)
	if pages == 1 && number == 1 {
		return p
	}
	link := func(text string, to int, rel string) {
		values := maps.Clone(query)
		values.Set("page", strconv.Itoa(to))
		p.Links = append(p.Links, pageLink{Text: text, Address: path + "?" + values.Encode(), Rel: rel})
	}
	if number > 1 {
		link("Previous", min(number-1, pages), "prev")
	}
	for n := 1; n <= pages; n++ {
		switch away := max(n-number, number-n); {
		case away == 0:
			p.Links = append(p.Links, pageLink{Text: strconv.Itoa(n), Current: true})
		case n == 1 || n == pages || away <= nearby:
			link(strconv.Itoa(n), n, "")
		case away == nearby+1:
			p.Links = append(p.Links, pageLink{Text: "…"})
		}
	}
	if number < pages {
		link("Next", number+1, "next")
	}
	return p
}
