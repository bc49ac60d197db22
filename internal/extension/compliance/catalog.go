package compliance

import (
	"slices"
	"strings"

	"acop/lease"
)

// Catalog is the requirements and policy gates of a whole board.
type Catalog struct {
	ProtocolVersion string        `json:"protocol_version"`
	Profile         string        `json:"compliance_profile_version"`
	Requirements    []Requirement `json:"requirements,omitempty"`
	Gates           []Gate        `json:"policy_gates,omitempty"`
}

// Validate also refuses a gate that names a requirement which the catalog lacks.
func (c *Catalog) Validate() error {
	document := Document{c.ProtocolVersion, Content{Profile: c.Profile, Requirements: c.Requirements, Gates: c.Gates}}
	if err := document.Validate(); err != nil {
		return err
	}
	for _, gate := range c.Gates {
		if ids := c.Lacking(gate.Requirements); len(ids) > 0 {
			return lease.Invalid("blocking_requirement_ids", "the policy gate %s names %s, which is not a requirement",
				gate.ID, ids[0]).
				Hint("add it under requirements")
		}
	}
	return nil
}

// With returns a catalog in which the document's requirements and gates replace those of the same IDs.
func (c *Catalog) With(content *Content) *Catalog {
	next := &Catalog{lease.Version, Profile, slices.Clone(c.Requirements), slices.Clone(c.Gates)}
	for _, r := range content.Requirements {
		next.Requirements = upsert(next.Requirements, r, func(other Requirement) bool { return other.ID == r.ID })
	}
	for _, g := range content.Gates {
		g.Status, g.Failure = "", ""
		next.Gates = upsert(next.Gates, g, func(other Gate) bool { return other.ID == g.ID })
	}
	return next
}

func upsert[T any](list []T, value T, same func(T) bool) []T {
	if at := slices.IndexFunc(list, same); at >= 0 {
		list[at] = value
		return list
	}
	return append(list, value)
}

// Requirement returns a requirement, or nil.
func (c *Catalog) Requirement(id string) *Requirement {
	if at := slices.IndexFunc(c.Requirements, func(r Requirement) bool { return r.ID == id }); at >= 0 {
		return &c.Requirements[at]
	}
	return nil
}

// Lacking returns the IDs that are not those of requirements.
func (c *Catalog) Lacking(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return c.Requirement(id) != nil })
}

// Guards reports whether any gate stands between two statuses.
func (c *Catalog) Guards(from, to lease.Status) bool {
	return slices.ContainsFunc(c.Gates, func(g Gate) bool { return g.guards(from, to) })
}

func (r *Requirement) appliesTo(item *lease.Item) bool {
	return slices.Contains(r.WorkKinds, item.WorkItem.Kind) || slices.Contains(r.WorkKinds, Everything)
}

// step is a status's place on an item's way, or -1.
func step(status lease.Status) int {
	return slices.Index([]lease.Status{
		lease.Ready, lease.Claimed, lease.InProgress, lease.Completed, lease.Accepted, lease.Consumed,
	}, status)
}

func (g *Gate) stretch() (first, last int, ok bool) {
	from, to, _ := strings.Cut(strings.Replace(g.Transition, "→", "->", 1), "->")
	first, last = step(lease.Status(strings.TrimSpace(from))), step(lease.Status(strings.TrimSpace(to)))
	return first, last, first >= 0 && first < last
}

// guards reports whether a move shares a step with the gate's stretch.
func (g *Gate) guards(from, to lease.Status) bool {
	first, last, _ := g.stretch()
	return step(from) >= 0 && max(first, step(from)) < min(last, step(to))
}
