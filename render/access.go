package render

import (
	"acop/internal/admin"
	"acop/internal/text"
	"acop/internal/ui"
)

// Serving says where a server listens.
func (p *Printer) Serving(url string) error {
	pg := p.newPage()
	pg.Done(ui.Plain("Serving the board at "), ui.Toned(ui.ToneCommand, url))
	pg.Suggest("An agent joins with", ui.Command("login", url))
	return p.print(pg)
}

// AwaitingApproval gives the link that a lead must open.
func (p *Printer) AwaitingApproval(agent, link string) {
	pg := p.newPage()
	pg.Say(ui.Plain("Asked for access as "), ui.Strong(agent),
		ui.Plain(". Waiting up to 30 minutes for a lead to approve it here:"))
	pg.Hang(ui.Spaces(ui.Indent), ui.Toned(ui.ToneCommand, link))
	_ = p.print(pg)
}

// LoggedIn says where a key was kept, and how to use it.
func (p *Printer) LoggedIn(agent, url, file string) error {
	pg := p.newPage()
	pg.Done(ui.Plain("Logged in as "), ui.Strong(agent), ui.Faint("; the key is in "+file))
	pg.Suggest("Use the server", ui.Toned(ui.ToneCommand, "export ACOP_URL="+text.ShellWord(url)))
	return p.print(pg)
}

func (pg page) tokenCreated(r *admin.TokenResult) {
	pg.Done(ui.Plain("Created token "+r.ID+" for "), ui.Strong(r.Agent), ui.Plain(" as "), ui.Commas(r.Roles),
		ui.Plain(". It is shown only now."))
}

func (pg page) tokens(r *admin.TokensResult) {
	if len(r.Tokens) == 0 && pg.Terminal() {
		pg.Say(ui.Plain("There are no tokens."))
		pg.Suggest("Make one", ui.Command("token", "create", "NAME", "--role", "lead"))
	}
	t := ui.NewTable(ui.Key, ui.Key, ui.Prose, ui.Remark)
	for _, token := range r.Tokens {
		state := ui.Toned(ui.ToneGood, "does not expire")
		switch {
		case !token.RevokedAt.IsZero():
			state = ui.Toned(ui.ToneBad, "revoked "+pg.When(token.RevokedAt))
		case token.CheckLive(pg.Now) != nil:
			state = ui.Toned(ui.ToneWarning, "expired "+pg.When(token.ExpiresAt))
		case !token.ExpiresAt.IsZero():
			state = ui.Toned(ui.ToneGood, pg.Until(token.ExpiresAt))
		}
		t.Add(ui.Faint(token.ID), ui.Strong(token.Agent), ui.Commas(token.Roles), state)
	}
	pg.Table(t)
}
