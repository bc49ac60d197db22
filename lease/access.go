package lease

import (
	"slices"
	"strings"
	"time"
)

// Role is a set of verbs that a token or a key may use. Every role may read.
type Role string

// The roles. A relay is a server's key, which acts for the holders of tokens.
const (
	RoleWorker   Role = "worker"
	RoleProducer Role = "producer"
	RoleReviewer Role = "reviewer"
	RoleLead     Role = "lead"
	RoleRelay    Role = "relay"
)

// Roles lists the roles that an agent can have. The first is the default.
func Roles() []Role { return []Role{RoleWorker, RoleProducer, RoleReviewer, RoleLead} }

// CheckStandsFor refuses an agent whose roles do not let it act in a capacity that a
// flow or a requirement names, such as review_agent. One that acop does not know is a
// lead's. Nil roles are those of an open board, and allow all.
func CheckStandsFor(agent string, roles []Role, capacity string) error {
	needed := RoleLead
	switch capacity {
	case "worker", "worker_agent":
		needed = RoleWorker
	case "producer":
		needed = RoleProducer
	case "reviewer", "review_agent", "human_reviewer", "integration_agent", "compliance_agent":
		needed = RoleReviewer
	}
	if roles == nil || slices.Contains(roles, needed) || slices.Contains(roles, RoleLead) {
		return nil
	}
	return Errorf(CodeForbidden, "acting as %s needs the role %s, and %s has %s",
		capacity, needed, agent, joinRoles(roles, " and ")).
		Hint("ask a lead to do it, or to give you the role")
}

func joinRoles(roles []Role, separator string) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, separator)
}

func checkRoles(roles, allowed []Role) error {
	if len(roles) == 0 {
		return Invalid("roles", "must not be empty")
	}
	return checkEach("roles", roles, func(field string, role Role) error { return OneOf(field, role, allowed) })
}

// Token is what a bearer token stands for. The secret itself is never stored.
type Token struct {
	ID        string    `json:"token_id"`
	Agent     string    `json:"agent"`
	Roles     []Role    `json:"roles"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at_utc"`
	ExpiresAt time.Time `json:"expires_at_utc,omitzero"`
	RevokedAt time.Time `json:"revoked_at_utc,omitzero"`
}

// Validate checks that the token names an agent and its roles.
func (t *Token) Validate() error {
	return firstError(CheckID("token_id", t.ID), CheckAgent(t.Agent), checkRoles(t.Roles, Roles()),
		checkTime("created_at_utc", t.CreatedAt))
}

// CheckLive refuses a token that is revoked or has expired.
func (t *Token) CheckLive(now time.Time) error {
	switch {
	case !t.RevokedAt.IsZero():
		return Unauthenticated("this token was revoked")
	case !t.ExpiresAt.IsZero() && !now.Before(t.ExpiresAt):
		return Unauthenticated("this token has expired")
	}
	return nil
}

// Unauthenticated is the refusal of a missing or unusable token.
func Unauthenticated(why string) *Error {
	return Errorf(CodeUnauthenticated, "%s", why).
		Hint("set ACOP_TOKEN to a token from a lead, or ask for one: acop login URL")
}
