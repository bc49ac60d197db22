package cli

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/admin/enroll"
	"acop/internal/engine"
	"acop/internal/service"
	"acop/internal/settings"
	"acop/internal/surface/httpapi"
	"acop/internal/surface/server"
	"acop/internal/text"
	"acop/lease"
)

type loginResult struct {
	engine.Reply
	URL   string       `json:"url"`
	Agent string       `json:"agent"`
	Roles []lease.Role `json:"roles"`
	File  string       `json:"file"`
}

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login URL",
		Short: "Ask a server for access, and keep the key",
		Long: `Ask a server for access under --agent's name, print the link that a lead must approve, and wait. The
key is kept in the user's configuration directory, and is used whenever ACOP_URL names that server.
Each agent has a key of its own. After losing one, log in again under the same name; the lead
approves with --replace.`,
		Example: `  acop login http://127.0.0.1:7410 --agent ada`,
		RunE: func(cmd *cobra.Command, args []string) error {
			base, err := httpapi.BaseURL(args[0])
			if err != nil {
				return err
			}
			result := &loginResult{
				Reply: engine.Reply{ProtocolVersion: lease.Version}, URL: base, Agent: a.ownName(cmd.Context()),
			}
			login := settings.Login{URL: base, Agent: result.Agent, Worktree: a.worktreeRoot(cmd.Context())}
			result.File, err = settings.StoreToken(login, func() (string, error) {
				return a.obtainKey(cmd.Context(), result)
			})
			if err != nil {
				return err
			}
			result.Warnings = a.loginWarnings(login)
			return a.print(result, func() error { return a.stdout().LoggedIn(result.Agent, result.URL, result.File) })
		},
	}
}

// loginWarnings says when commands will not use the key of a login.
func (a *app) loginWarnings(login settings.Login) (warnings []string) {
	if strings.TrimSpace(a.env.Getenv("ACOP_TOKEN")) != "" {
		warnings = append(warnings,
			"ACOP_TOKEN is set, and wins over the key of this login; unset it to act as "+login.Agent)
	}
	if logins, _ := settings.Logins(login.URL, ""); len(logins) > 1 {
		warnings = append(warnings,
			"this machine has other keys for this server; to use this one, set ACOP_AGENT="+text.ShellWord(login.Agent))
	}
	return warnings
}

// storedKey is the key of the caller's login to a server, or "". named is the name that the caller gave, if any.
func (a *app) storedKey(ctx context.Context, base, named string) (string, error) {
	logins, err := settings.Logins(base, named)
	switch len(logins) {
	case 0:
		return "", err
	case 1:
		return logins[0].Token, nil
	}
	return settings.ChooseLogin(logins, a.ownName(ctx), a.worktreeRoot(ctx))
}

func (a *app) worktreeRoot(ctx context.Context) string {
	if repo := a.repo(ctx); repo != nil {
		return repo.Root
	}
	return ""
}

func (a *app) ownName(ctx context.Context) string {
	if repo := a.repo(ctx); repo != nil {
		return settings.Agent(repo, a.agent)
	}
	host, _ := os.Hostname()
	return cmp.Or(a.agent, a.env.Getenv("ACOP_AGENT"), host)
}

func (a *app) obtainKey(ctx context.Context, login *loginResult) (string, error) {
	client := &httpapi.Client{URL: login.URL, Timeout: a.timeout}
	var asked server.Enrolment
	if err := client.Send(ctx, http.MethodPost, "enroll", map[string]string{"agent_name": login.Agent},
		&asked); err != nil {
		return "", err
	}
	a.stderr().AwaitingApproval(login.Agent, asked.ApproveURL)
	for deadline := a.env.Now().Add(enroll.Lifetime); a.env.Sleep(ctx, enroll.Interval) == nil; {
		var polled server.Polled
		err := client.Send(ctx, http.MethodGet, "enroll/"+url.PathEscape(asked.PollToken), nil, &polled)
		switch {
		case err != nil && (!service.IsOutage(err) || a.env.Now().After(deadline)):
			return "", err
		case err != nil || polled.Request == nil || polled.Status == enroll.Pending ||
			polled.Status == enroll.Approving:
		case polled.APIKey != "":
			login.Roles = polled.Roles
			return polled.APIKey, nil
		default:
			return "", lease.Errorf(lease.CodeForbidden, "%s got no key: %s", login.Agent, whyNoKey(polled.Request)).
				Hint("%s", polled.NextStep)
		}
	}
	return "", lease.Errorf(lease.CodeUnauthenticated, "stopped waiting for approval").
		Hint("acop login %s", text.ShellWord(login.URL))
}

func whyNoKey(request *enroll.Request) string {
	switch request.Status {
	case enroll.Denied:
		return request.DecidedBy + " denied the request"
	case enroll.Expired:
		return "the request expired"
	case enroll.Ready:
		return "it was handed out already"
	}
	return cmp.Or(request.Reason, string(request.Status))
}

func (a *app) decideCommand(verdict, short string) *cobra.Command {
	decision := enroll.Decision{Verdict: verdict}
	cmd := &cobra.Command{
		Use:     verdict + " LINK",
		Short:   short,
		Long:    short + ". It needs a lead's token: ACOP_TOKEN with ACOP_URL, or a login to the link's server.",
		Example: "  acop agents " + verdict + " http://127.0.0.1:7410/approve/4k2m9x7q1b",
		RunE: func(cmd *cobra.Command, args []string) error {
			at := strings.LastIndex(args[0], "/approve/")
			if at < 0 {
				return misuse(cmd, "give the whole link, which ends in approve/TOKEN")
			}
			// A link comes from a stranger, and must not choose where ACOP_TOKEN is sent.
			address := cmp.Or(a.env.Getenv("ACOP_URL"), args[0][:at])
			client, err := a.client(cmd.Context(), address, a.env.Getenv("ACOP_URL") != "" || isLoopback(address))
			if err != nil {
				return err
			}
			var request *enroll.Request
			path := "approve/" + url.PathEscape(strings.TrimSpace(args[0][at+len("/approve/"):]))
			if err := client.Send(cmd.Context(), http.MethodPost, path, decision, &request); err != nil {
				return err
			}
			return a.show(cmd, request)
		},
	}
	if verdict == "approve" {
		a.enumFlag(cmd, &decision.Roles, "role", roleHelp, names(lease.Roles()))
		cmd.Flags().BoolVar(&decision.Replace, "replace", false,
			"let the agent take a name in use, and revoke that name's other tokens")
	}
	return cmd
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || u.Hostname() == "127.0.0.1" || u.Hostname() == "::1")
}
