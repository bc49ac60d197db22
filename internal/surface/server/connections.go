package server

import (
	"net"
	"net/http"
)

const maxConnections = 4096

// limitConnections makes a connection past the limit wait, and closes idle ones to make room for it.
// A limiting listener would let idle connections shut everybody else out.
func limitConnections(s *http.Server, limit int) {
	open := make(chan struct{}, limit)
	s.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			// The server reports this state from its accepting loop, so waiting here stops it accepting.
			if len(open) == limit {
				s.SetKeepAlivesEnabled(false)
				defer s.SetKeepAlivesEnabled(true)
			}
			open <- struct{}{}
		case http.StateClosed, http.StateHijacked:
			<-open
		}
	}
}
