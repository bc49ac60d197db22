package goal

import (
	"errors"
	"strings"

	"gopkg.in/yaml.v3"

	"acop/lease"
)

type planFile struct {
	Goal    Goal       `yaml:"goal"`
	Revises string     `yaml:"x-revises,omitempty"`
	Items   []planItem `yaml:"items"`
}

// planItem has pointers where an empty value means something else than none.
type planItem struct {
	ID       string         `yaml:"id"`
	Title    string         `yaml:"title,omitempty"`
	Kind     lease.Kind     `yaml:"kind,omitempty"`
	Priority lease.Priority `yaml:"priority,omitempty"`
	Score    *float64       `yaml:"score,omitempty"`
	Paths    *[]string      `yaml:"paths,omitempty,flow"`
	Symbols  *[]string      `yaml:"symbols,omitempty,flow"`
	After    *[]string      `yaml:"after,omitempty,flow"`
	Requires []requirement  `yaml:"requires,omitempty,flow"`
	Parent   string         `yaml:"parent,omitempty"`
	FoundIn  string         `yaml:"found_in,omitempty"`
	Labels   []string       `yaml:"labels,omitempty,flow"`
	For      string         `yaml:"for,omitempty"`
	Branch   string         `yaml:"branch,omitempty"`
	Repo     string         `yaml:"repo,omitempty"`
	Lane     string         `yaml:"lane,omitempty"`
	Summary  string         `yaml:"summary,omitempty"`
}

type requirement struct {
	ID      string `yaml:"id"`
	Kind    string `yaml:"kind,omitempty"`
	Summary string `yaml:"summary,omitempty"`
}

// write returns drafts as a YAML plan.
func (r *Request) write(drafts []lease.Draft) (string, error) {
	file := planFile{Goal: r.Goal, Revises: r.Revises}
	for _, d := range drafts {
		w := d.WorkItem
		item := planItem{
			ID: w.ID, Title: w.Title, Kind: w.Kind, Priority: w.Priority, Summary: w.Summary,
			Paths: ifGiven(w.Paths), Symbols: ifGiven(w.Symbols), After: ifGiven(d.After),
			Parent: d.Parent, FoundIn: d.FoundIn, Labels: d.Labels,
			For: w.TargetAgent, Branch: w.Branch, Repo: w.Repo, Lane: d.Lane,
		}
		if d.HasScore {
			item.Score = &w.Actionability
		}
		for _, required := range d.Requirements {
			item.Requires = append(item.Requires, requirement{required.ID, required.Kind, required.Summary})
		}
		file.Items = append(file.Items, item)
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(file), encoder.Close())
	return out.String(), err
}

func ifGiven(list []string) *[]string {
	if list == nil {
		return nil
	}
	return &list
}
