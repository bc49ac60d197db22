package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/text"
	"acop/lease"
)

// posting serves a form. If do fails, show makes the form's page again, to which render adds the reason and the input.
func posting(do, show func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		refusal := do(v)
		if refusal == nil || lease.HasCode(refusal, lease.CodeUnauthenticated) {
			return refusal
		}
		v.failure = lease.AsError(refusal)
		v.r = v.r.WithContext(v.patience.Bound(v.r.Context()))
		if show(v) != nil {
			return refusal
		}
		return nil
	}
}

// typed returns a field of the form. Browsers send every line break as CRLF.
func (v *visit) typed(field string) string {
	return strings.ReplaceAll(v.r.PostForm.Get(field), "\r\n", "\n")
}

// failedForm is what a page says about a form that did not go through.
type failedForm struct {
	// Outcome says whether anything was saved.
	Outcome string
	// Retry makes a second try known as the same write, where the first may have arrived.
	Retry string
	// Fields is the form as it was sent, if the page cannot show it again.
	Fields []sentField
	// Address is set if sending those as they are may work later.
	Address string
}

type sentField struct {
	Name, Value string
	// Label is empty for what the person did not enter.
	Label string
}

// Entered reports whether any of the fields is the person's own input.
func (f failedForm) Entered() bool {
	return slices.ContainsFunc(f.Fields, func(field sentField) bool { return field.Label != "" })
}

// noteFailure says what became of the form that this visit sent, if it sent one.
func (v *visit) noteFailure(p *page) {
	if v.failure != nil {
		p.Problem = v.failure
	}
	if v.r.Method != http.MethodPost || p.Problem == nil || v.r.URL.Path == "/ui/sign-in" {
		return
	}
	p.Refresh, p.Failed = 0, &failedForm{}
	switch code := p.Problem.Code; {
	case code == lease.CodeOutcomeUnknown || code == lease.CodeInternal,
		v.typed("retry") != "" && engine.OutOfReach(p.Problem):
		p.Failed.Outcome = "It is not known whether this was saved."
	case !v.partlySaved && !strings.Contains(p.Problem.Message, "nothing was saved"):
		p.Failed.Outcome = "Nothing was saved."
	}
	// A key from an earlier try holds until one of them is answered.
	p.Failed.Retry = v.typed("retry")
	if key := p.Problem.Details.IdempotencyKey; key != "" {
		p.Failed.Retry = key + " " + v.textDigest()
		p.Problem = lease.Errorf(p.Problem.Code, "%s", p.Problem.Message).Hint("It is safe to send the form again.")
	}
}

func (v *visit) textDigest() string { return text.Digest(v.typed("text"), seenLength) }

// retrying returns the caller, with the key of a try whose outcome is unknown. Other words make it another write.
func (v *visit) retrying() engine.Caller {
	caller := v.session.caller
	if key, digest, _ := strings.Cut(v.typed("retry"), " "); digest == v.textDigest() {
		caller.IdempotencyKey = key
	}
	return caller
}

// keepUnsent is for a page that lacks the form, as in an outage or after a sign-in has ended.
func (v *visit) keepUnsent(p *page) {
	for _, name := range slices.Sorted(maps.Keys(v.r.PostForm)) {
		if name == "token" || name == "form_token" || name == "retry" {
			continue
		}
		for _, value := range v.r.PostForm[name] {
			field := sentField{Name: name, Value: strings.ReplaceAll(value, "\r\n", "\n")}
			if strings.TrimSpace(value) != "" {
				field.Label = inputLabel(name)
			}
			p.Failed.Fields = append(p.Failed.Fields, field)
		}
	}
	if p.Problem.Code.HTTPStatus() >= http.StatusInternalServerError && v.session != nil {
		p.Failed.Address = v.root() + v.place()
	}
}

func inputLabel(name string) string {
	if at := slices.IndexFunc(itemFields, func(f formField) bool { return f.Name == name }); at >= 0 {
		return itemFields[at].Label
	}
	return map[string]string{"text": "What you wrote", "role": "Role", "replace": "Replace its key"}[name]
}
