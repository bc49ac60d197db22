package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/internal/strict"
	"acop/internal/surface/httpapi"
	"acop/lease"
)

// Enrolment is the reply to a request for access.
type Enrolment struct {
	engine.Reply
	ApproveURL string        `json:"approve_url"`
	PollURL    string        `json:"poll_url"`
	PollToken  string        `json:"poll_token"`
	ExpiresAt  time.Time     `json:"expires_at"`
	ExpiresIn  int           `json:"expires_in"`
	Interval   int           `json:"interval"`
	Status     enroll.Status `json:"status"`
	NextStep   string        `json:"next_step"`
}

// Polled is the reply to a poll.
type Polled struct {
	*enroll.Request
	APIKey   string `json:"api_key,omitempty"`
	NextStep string `json:"next_step"`
}

const largestAnonymousBody = 16 << 10

func (s *server) mountEnrolment(mux *http.ServeMux) {
	// Not by pattern, where GET also takes HEAD: a link checker's HEAD must not use up the key.
	for path, methods := range map[string]map[string]http.HandlerFunc{
		"/enroll":       {http.MethodGet: s.ask, http.MethodPost: s.ask},
		"/enroll/{id}":  {http.MethodGet: s.poll},
		"/approve/{id}": {http.MethodGet: s.look, http.MethodPost: s.decide},
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			switch serve := methods[r.Method]; {
			case serve != nil:
				serve(w, r)
			case len(methods) == 1:
				httpapi.WrongMethod(w, r, http.MethodGet)
			default:
				httpapi.WrongMethod(w, r, http.MethodGet, http.MethodPost)
			}
		})
	}
}

// decodeSmall is lenient: its senders have read no schema yet.
func decodeSmall(w http.ResponseWriter, r *http.Request, into any) error {
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestAnonymousBody)).Decode(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return lease.Errorf(lease.CodeSchemaViolation, "the body must be one JSON object of 16 KiB at most: %v", err)
	}
	return nil
}

func (s *server) ask(w http.ResponseWriter, r *http.Request) {
	body := struct {
		Name string `json:"agent_name"`
	}{r.URL.Query().Get("agent_name")}
	if err := decodeSmall(w, r, &body); err != nil {
		httpapi.Refuse(w, err)
		return
	}
	ticket, err := s.queue.Ask(s.address(r), body.Name)
	if err != nil {
		httpapi.Refuse(w, err)
		return
	}
	httpapi.Send(w, http.StatusCreated, Enrolment{
		Reply:      engine.Reply{ProtocolVersion: lease.Version},
		ApproveURL: s.base(r) + "approve/" + ticket.Approve, PollURL: s.base(r) + "enroll/" + ticket.Poll,
		PollToken: ticket.Poll,
		ExpiresAt: ticket.ExpiresAt.Truncate(time.Second), ExpiresIn: int(enroll.Lifetime.Seconds()),
		Interval: int(enroll.Interval.Seconds()),
		Status:   enroll.Pending,
		NextStep: "Show approve_url to a lead. " +
			"Then GET poll_url every 5 seconds until status is ready, and save api_key.",
	})
}

// address is who a request counts against. One IPv6 customer has a whole /64.
func (s *server) address(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr()
	if s.BehindProxy {
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-1])); err == nil {
			address = last
		}
	}
	address = address.Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address.WithZone(""), 64).Masked().String()
	}
	return address.String()
}

func (s *server) poll(w http.ResponseWriter, r *http.Request) {
	request, key, err := s.queue.Poll(r.Context(), r.PathValue("id"))
	switch {
	case lease.HasCode(err, lease.CodeRateLimited):
		refusal := lease.AsError(err)
		w.Header().Set("Retry-After", strconv.Itoa(refusal.RetryAfterSeconds))
		httpapi.Send(w, http.StatusTooManyRequests, struct {
			engine.Reply
			Status enroll.Status `json:"status"`
			Error  *lease.Error  `json:"error"`
		}{engine.Reply{ProtocolVersion: lease.Version}, enroll.SlowDown, refusal})
	case err != nil:
		httpapi.Refuse(w, err)
	default:
		httpapi.Send(w, http.StatusOK, Polled{request, key, nextStep(request.Status, key != "")})
	}
}

const askAgain = "ask again under the same name, " +
	"and tell the lead to replace your key (acop agents approve LINK --replace)."

func nextStep(status enroll.Status, withKey bool) string {
	switch {
	case withKey:
		return "Save api_key now: it is not shown again. " +
			"Send it as Authorization: Bearer, and GET llms.txt to learn how to work."
	case status == enroll.Ready:
		return "The key was handed out once already. If you do not have it: " + askAgain
	case status == enroll.Failed:
		return "Stop polling, and ask under another name. If the name is yours and you lost its key: " + askAgain
	case status == enroll.Pending || status == enroll.Approving:
		return "Poll again in 5 seconds."
	}
	return "Stop polling. To try again, ask for access anew."
}

func (s *server) look(w http.ResponseWriter, r *http.Request) {
	if !strings.Contains(r.Header.Get("Accept"), "application/json") {
		s.site.Approve(w, r)
		return
	}
	request, err := s.queue.Look(r.Context(), r.PathValue("id"))
	reply(w, request, err)
}

// decide takes a form from the page, under its session, and anything else under a bearer token.
func (s *server) decide(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" &&
		strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		s.site.Approve(w, r)
		return
	}
	var decision enroll.Decision
	caller, _, err := httpapi.Authenticate(r, s.board)
	if err == nil {
		err = decodeDecision(w, r, &decision)
	}
	if err != nil {
		httpapi.Refuse(w, err)
		return
	}
	request, err := s.queue.Decide(r.Context(), s.board.As(caller), r.PathValue("id"), decision)
	reply(w, request, err)
}

// decodeDecision is strict, or a misspelt "deny" would approve.
func decodeDecision(w http.ResponseWriter, r *http.Request, into *enroll.Decision) error {
	body := struct {
		ProtocolVersion string `json:"protocol_version"`
		*enroll.Decision
	}{Decision: into}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestAnonymousBody))
	if err != nil {
		return lease.Errorf(lease.CodeSchemaViolation, "the body must be one JSON object of 16 KiB at most: %v", err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	return strict.Partial(data, &body)
}

func reply(w http.ResponseWriter, request *enroll.Request, err error) {
	if err != nil {
		httpapi.Refuse(w, err)
		return
	}
	httpapi.Send(w, http.StatusOK, request)
}
