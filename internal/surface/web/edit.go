package web

import (
	"net/url"
	"slices"
	"strings"

	"acop/internal/engine"
	"acop/internal/secret"
	"acop/internal/set"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// itemFields are the fields of the forms that create and edit an item. See [visit.typedList] for lists.
var itemFields = []formField{
	{Name: "title", Label: "Title", Required: true},
	{Name: "summary", Label: "What is to be done", Rows: 6},
	{Name: "priority", Label: "Priority"},
	{Name: "paths", Label: "Paths that it owns, by lines or commas", Rows: 2},
	{Name: "requirements", Label: "Requirements, by lines or commas", Rows: 2},
	{Name: "after", Label: "IDs of the items that it waits for, by lines or commas", Rows: 2},
	{Name: "labels", Label: "Labels, by lines or commas", Rows: 2},
	{Name: "parent", Label: "ID of its epic"},
	{Name: "for", Label: "Agent that it is meant for"},
}

// newItemChoices are the boxes that only the form for a new item has.
var newItemChoices = []formField{
	{Name: "epic", Label: "An epic: it waits for its children, and nobody works on it"},
	{Name: "paused", Label: "Paused: nothing starts on it or under it until it is resumed"},
}

type formField struct {
	Name, Label string
	Rows        int
	Required    bool
	// Was is the value when the form was opened.
	Value, Was string
	// Clashes marks a field that somebody else changed meanwhile. Was is then their value.
	Clashes bool
}

type itemForm struct {
	// ID is empty for a new item.
	ID         string
	Fields     []formField
	Choices    []formField
	Priorities []lease.Priority
	// Key keeps a form that is sent twice from creating two items.
	Key string
}

func showNew(v *visit) error {
	values := url.Values{"priority": {"medium"}, "parent": {v.r.URL.Query().Get("parent")}}
	return offerForm(v, verbs.Create.Row, "", values)
}

func (s *Site) showEdit(v *visit) error {
	shown, err := s.readItem(v)
	if err != nil {
		return err
	}
	if w := shown.WorkItem; w.Status.Terminal() {
		return lease.Errorf(lease.CodeNotActionable, "%s is %s, so it can no longer be edited.",
			w.ID, statusWords(w.Status)).
			Hint("For further work, create a new item.")
	}
	values := url.Values{}
	for name, value := range fieldValues(shown) {
		values.Set(name, value)
		values.Set("was_"+name, value)
	}
	return offerForm(v, verbs.Edit.Row, shown.WorkItem.ID, values)
}

// asInAForm makes the changes that a browser makes to a field's text.
var asInAForm = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// fieldValues is an item as its form holds it.
func fieldValues(shown *verbs.ShowResult) map[string]string {
	w, values := shown.WorkItem, map[string]string{}
	var required []string
	for _, requirement := range shown.Requirements {
		required = append(required, requirement.ID)
	}
	for name, lines := range map[string][]string{
		"title": {text.Line(w.Title)}, "summary": {w.Summary}, "priority": {string(w.Priority)}, "paths": w.Paths,
		"requirements": required, "after": shown.After, "labels": shown.Labels, "parent": {shown.Parent},
		"for": {w.TargetAgent},
	} {
		values[name] = asInAForm.Replace(strings.Join(lines, "\n"))
	}
	return values
}

func offerForm(v *visit, verb *engine.Row, id string, values url.Values) error {
	if !v.session.may(verb.Name) {
		return lease.Errorf(lease.CodeForbidden, "Your roles do not let you %s items.", verb.Name).
			Hint("ask a lead for the role producer")
	}
	renderForm(v, id, values, nil)
	return nil
}

func renderForm(v *visit, id string, values url.Values, problem *lease.Error, clashes ...string) {
	form := itemForm{ID: id, Fields: slices.Clone(itemFields), Priorities: lease.Priorities(), Key: secret.New("")}
	title := "New item"
	if id != "" {
		title = "Edit " + id
	} else {
		for _, choice := range newItemChoices {
			choice.Value = values.Get(choice.Name)
			form.Choices = append(form.Choices, choice)
		}
	}
	for i, field := range form.Fields {
		form.Fields[i].Value, form.Fields[i].Was = values.Get(field.Name), values.Get("was_"+field.Name)
		form.Fields[i].Clashes = slices.Contains(clashes, field.Name)
	}
	// If the first try may have arrived, the second must be known as the same.
	if key := values.Get("key"); key != "" && problem.Code.HTTPStatus() >= 500 {
		form.Key = key
	}
	v.refilled = true
	v.render(page{Template: "edit", Title: title, Content: form, Problem: problem})
}

func (s *Site) createItem(v *visit) error {
	draft := lease.Draft{
		After: v.typedList("after"), Labels: v.typedList("labels"),
		Parent: strings.TrimSpace(v.typed("parent")),
		Epic:   v.typed("epic") != "", Paused: v.typed("paused") != "",
	}
	draft.WorkItem = lease.WorkItem{
		Title: strings.TrimSpace(v.typed("title")), Summary: v.typed("summary"),
		Priority: lease.Priority(v.typed("priority")),
		Paths:    v.typedList("paths"), TargetAgent: strings.TrimSpace(v.typed("for")),
	}
	for _, id := range v.typedList("requirements") {
		draft.Requirements = append(draft.Requirements, lease.NewRequirement(id))
	}
	if draft.WorkItem.Title == "" {
		return refuseForm(v, "", refuseNoTitle())
	}
	if err := s.checkReferences(v); err != nil {
		return refuseForm(v, "", err)
	}
	caller := v.session.caller
	caller.IdempotencyKey = v.typed("key")
	created, err := verbs.Create.Call(v.r.Context(), s.board.As(caller), draft)
	if err != nil {
		return refuseForm(v, "", s.withoutUnusedID(v, err))
	}
	v.goTo(itemPlace(created.WorkItem.ID))
	return nil
}

// editItem sends only what the person changed, and only over the values that they saw, so that it undoes
// nobody else's edit.
func (s *Site) editItem(v *visit) error {
	changed := func(name string) *string {
		if v.typed(name) == v.typed("was_"+name) {
			return nil
		}
		return new(strings.TrimSpace(v.typed(name)))
	}
	list := func(name string) verbs.ListEdit {
		if changed(name) == nil {
			return verbs.ListEdit{}
		}
		return verbs.ListEdit{Set: engine.OrEmpty(v.typedList(name))}
	}
	id := v.r.URL.Query().Get("id")
	if title := changed("title"); title != nil && *title == "" {
		return refuseForm(v, id, refuseNoTitle())
	}
	if err := s.checkReferences(v); err != nil {
		return refuseForm(v, id, err)
	}
	var (
		current map[string]string
		clashes []string
	)
	board := verbs.Provided(s.board.As(v.session.caller), id, func(now *verbs.ShowResult) error {
		current, clashes = fieldValues(now), nil
		for name, theirs := range current {
			if mine := changed(name); mine != nil && theirs != v.typed("was_"+name) && theirs != *mine {
				clashes = append(clashes, name)
			}
		}
		if len(clashes) == 0 {
			return nil
		}
		return lease.Errorf(lease.CodeNotActionable,
			"Somebody has changed the same field since you opened this page, so nothing was saved.").
			Hint("Their version is under yours. Save again to replace it.")
	})
	_, err := verbs.Edit.Call(v.r.Context(), board, verbs.EditRequest{
		ID: id, Title: changed("title"), Summary: changed("summary"), Priority: (*lease.Priority)(changed("priority")),
		Parent: changed("parent"), TargetAgent: changed("for"),
		Paths: list("paths"), Requirements: list("requirements"), After: list("after"), Labels: list("labels"),
	})
	if len(clashes) > 0 && lease.HasCode(err, lease.CodeNotActionable) {
		// The form starts again from the item as it is now, with the person's changes on top.
		values := url.Values{}
		for name, theirs := range current {
			values.Set("was_"+name, theirs)
			values.Set(name, theirs)
			if changed(name) != nil {
				values.Set(name, v.typed(name))
			}
		}
		renderForm(v, id, values, lease.AsError(err), clashes...)
		return nil
	}
	if err != nil {
		return refuseForm(v, id, err)
	}
	v.goTo(itemPlace(id))
	return nil
}

func refuseNoTitle() error { return lease.Errorf(lease.CodeSchemaViolation, "Give the item a title.") }

func refuseForm(v *visit, id string, err error) error {
	if lease.HasCode(err, lease.CodeUnauthenticated) {
		return err
	}
	renderForm(v, id, v.r.PostForm, lease.AsError(err))
	return nil
}

// typedList reads a list field. A line that the item had already stays whole, since a stored value may hold a comma.
func (v *visit) typedList(name string) (values []string) {
	had, seen := set.Of(lines(v.typed("was_"+name))), set.Set[string]{}
	for _, line := range lines(v.typed(name)) {
		if had[line] {
			values = append(values, line)
		} else {
			values = append(values, partedByCommas(line)...)
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" || !seen.Add(value) })
}

func lines(typed string) (values []string) {
	for line := range strings.Lines(typed) {
		if line = strings.TrimSpace(line); line != "" {
			values = append(values, line)
		}
	}
	return values
}

// partedByCommas leaves whole a glob's {a,b} and [,], and a comma after a backslash.
func partedByCommas(line string) (parts []string) {
	start, depth := 0, 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(0, depth-1)
		case ',':
			if depth == 0 {
				parts = append(parts, strings.TrimSpace(line[start:i]))
				start = i + 1
			}
		}
	}
	return append(parts, strings.TrimSpace(line[start:]))
}
