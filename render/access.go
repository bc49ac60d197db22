package render

import (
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
