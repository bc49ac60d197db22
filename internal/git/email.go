package git

import (
	"cmp"
	"os"
	"strings"

	"acop/internal/lazy"
	"acop/internal/text"
)

// Brackets are allowed, since the addresses of GitHub's bots have them.
var emailSyntax = lazy.Regexp(`^[^@<>{}\pZ\pC]+@[^@<>{}\pZ\pC]+$`)

// Email returns the address that the user chose for the commits which acop makes as name, or "" if none was chosen.
func (r *Repo) Email(name string) (string, error) {
	source, chosen := "ACOP_EMAIL", strings.TrimSpace(os.Getenv("ACOP_EMAIL"))
	if chosen == "" {
		source, chosen = "git config acop.email", strings.TrimSpace(r.Config("acop.email"))
	}
	address := strings.ReplaceAll(chosen, "{agent}", mailbox(name))
	if address != "" && !emailSyntax().MatchString(address) {
		refusal := unsupported("%s is not an email address", source)
		refusal.Fix = "set it to a bare address, such as bot@example.com or bot+{agent}@example.com"
		return "", refusal
	}
	return address, nil
}

// BoardIdent is the name and the address in a commit of the board.
func (r *Repo) BoardIdent(author string) (string, error) {
	name := strings.NewReplacer("<", "(", ">", ")").Replace(text.Line(author))
	name = cmp.Or(strings.Trim(name, " "), "unnamed")
	address, err := r.Email(name)
	return name + " <" + cmp.Or(address, mailbox(name)+"@acop.invalid") + ">", err
}

func mailbox(name string) string { return cmp.Or(text.Slug(name, 64), "agent") }
