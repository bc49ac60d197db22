package web

import (
	"bytes"
	"net/url"
	"slices"

	"golang.org/x/net/html"
)

// identifying are the hidden fields that tell the forms of one page apart.
var identifying = []string{"action", "item", "part"}

// refill puts what was sent back into its form, so that no template has to. It returns nil if the page lacks the form.
// Hidden fields keep their new values: a second try applies to what the page shows now.
func refill(document []byte, sent url.Values, retry string) ([]byte, error) {
	root, err := html.Parse(bytes.NewReader(document))
	if err != nil {
		return nil, err
	}
	form := findForm(root, sent)
	if form == nil {
		return nil, nil
	}
	for _, field := range slices.Collect(form.Descendants()) {
		if field.Type == html.ElementNode {
			refillField(field, sent)
		}
	}
	if retry != "" {
		form.AppendChild(&html.Node{Type: html.ElementNode, Data: "input", Attr: []html.Attribute{
			{Key: "type", Val: "hidden"}, {Key: "name", Val: "retry"}, {Key: "value", Val: retry},
		}})
	}
	setAttribute(form, "data-unsent", "", true)
	for outer := range form.Ancestors() {
		if outer.Data == "details" {
			setAttribute(outer, "open", "", true)
		}
	}
	var filled bytes.Buffer
	err = html.Render(&filled, root)
	return filled.Bytes(), err
}

func findForm(root *html.Node, sent url.Values) *html.Node {
	for form := range root.Descendants() {
		if form.Type != html.ElementNode || form.Data != "form" || form.Parent.Data == "header" {
			continue
		}
		fields := url.Values{}
		for field := range form.Descendants() {
			fields.Add(attribute(field, "name"), attribute(field, "value"))
		}
		differs := func(name string) bool { return fields.Get(name) != sent.Get(name) }
		if fields.Has("form_token") && !slices.ContainsFunc(identifying, differs) {
			return form
		}
	}
	return nil
}

func refillField(field *html.Node, sent url.Values) {
	name, kind := attribute(field, "name"), attribute(field, "type")
	switch {
	case field.Data == "textarea":
		for field.FirstChild != nil {
			field.RemoveChild(field.FirstChild)
		}
		field.AppendChild(&html.Node{Type: html.TextNode, Data: asInAForm.Replace(sent.Get(name))})
	case field.Data == "option":
		value := attribute(field, "value")
		if value == "" && field.FirstChild != nil {
			value = field.FirstChild.Data
		}
		setAttribute(field, "selected", "", slices.Contains(sent[attribute(field.Parent, "name")], value))
	case field.Data != "input" || kind == "hidden" || kind == "password":
	case kind == "checkbox" || kind == "radio":
		value := attribute(field, "value")
		setAttribute(field, "checked", "", sent.Has(name) && (value == "" || slices.Contains(sent[name], value)))
	default:
		setAttribute(field, "value", sent.Get(name), true)
	}
}

func attribute(node *html.Node, key string) string {
	if at := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key }); at >= 0 {
		return node.Attr[at].Val
	}
	return ""
}

// setAttribute removes the attribute unless it is wanted.
func setAttribute(node *html.Node, key, value string, wanted bool) {
	node.Attr = slices.DeleteFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key })
	if wanted {
		node.Attr = append(node.Attr, html.Attribute{Key: key, Val: value})
	}
}
