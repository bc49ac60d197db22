package render

import (
	"acop/internal/admin/enroll"
	"acop/internal/signing"
	"acop/internal/text"
	"acop/lease"
	"acop/verbs"
)

// Serving says where a server listens.
func (p *Printer) Serving(url string) error {
	pg := p.newPage()
	pg.done(plain("Serving the board at "), toned(toneCommand, url))
	pg.suggest("An agent joins with", command("login", url))
	return p.print(pg)
}

// AwaitingApproval gives the link that a lead must open.
func (p *Printer) AwaitingApproval(agent, link string) {
	pg := p.newPage()
	pg.say(plain("Asked for access as "), strong(agent), plain(". Waiting up to 30 minutes for a lead to approve it here:"))
	pg.hang(spaces(indent), toned(toneCommand, link))
	_ = p.print(pg)
}

// LoggedIn says where a key was kept, and how to use it.
func (p *Printer) LoggedIn(agent, url, file string) error {
	pg := p.newPage()
	pg.done(plain("Logged in as "), strong(agent), faint("; the key is in "+file))
	pg.suggest("Use the server", toned(toneCommand, "export ACOP_URL="+text.ShellWord(url)))
	return p.print(pg)
}

func rolesOf(roles []lease.Role) phrase {
	var all phrase
	for _, role := range roles {
		all = joined(", ", all, plain(string(role)))
	}
	return all
}

func (pg *page) decided(r *enroll.Request) {
	if r.Status == enroll.Denied {
		pg.done(plain("Denied "), strong(r.Agent))
		return
	}
	pg.done(plain("Approved "), strong(r.Agent), plain(" as "), rolesOf(r.Roles), plain("; its next poll gets the key"))
}

func (pg *page) tokenCreated(r *verbs.TokenResult) {
	pg.done(plain("Created token "+r.ID+" for "), strong(r.Agent), plain(" as "), rolesOf(r.Roles), plain(". It is shown only now."))
}

func (pg *page) tokens(r *verbs.TokensResult) {
	if len(r.Tokens) == 0 && pg.terminal() {
		pg.say(plain("There are no tokens."))
		pg.suggest("Make one", command("token", "create", "NAME", "--role", "lead"))
	}
	t := &table{roles: []role{key, key, prose, remark}}
	for _, token := range r.Tokens {
		state := toned(toneGood, "does not expire")
		switch {
		case !token.RevokedAt.IsZero():
			state = toned(toneBad, "revoked "+pg.when(token.RevokedAt))
		case token.CheckLive(pg.now) != nil:
			state = toned(toneWarning, "expired "+pg.when(token.ExpiresAt))
		case !token.ExpiresAt.IsZero():
			state = toned(toneGood, pg.until(token.ExpiresAt))
		}
		t.add(faint(token.ID), strong(token.Agent), rolesOf(token.Roles), state)
	}
	pg.table(t)
}

func (pg *page) roster(r *verbs.RosterResult) {
	t := &table{roles: []role{key, key, remark}}
	for _, member := range r.Agents {
		roles, keys := rolesOf(member.Roles), phrase(nil)
		if len(member.Keys) == 0 {
			roles = toned(toneBad, "removed")
		}
		for _, key := range member.Keys {
			keys = joined(" ", keys, faint(signing.Fingerprint(key)))
		}
		t.add(strong(member.Name), roles, keys)
	}
	pg.table(t)
}
