package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"acop/internal/authority"
	"acop/internal/checkout"
	"acop/internal/engine"
	"acop/internal/git"
	"acop/internal/process/started"
	"acop/internal/settings"
	"acop/internal/surface/httpapi"
	"acop/internal/table"
	"acop/internal/text"
	"acop/lease"
)

// board opens the board on first use.
func (a *app) board(ctx context.Context) (engine.Service, error) {
	return a.boardFor(ctx, "", a.idempotencyKey)
}

// boardFor acts under a key, and as another agent than the command's if one is named.
func (a *app) boardFor(ctx context.Context, agent, key string) (engine.Service, error) {
	if address := a.env.Getenv("ACOP_URL"); address != "" {
		client, err := a.client(ctx, address, true)
		if err != nil {
			return nil, err
		}
		client.Agent, client.IdempotencyKey = cmp.Or(agent, client.Agent), key
		return client, nil
	}
	board, err := a.gitBoard(ctx)
	if err != nil {
		return nil, err
	}
	return board.As(engine.Caller{Agent: cmp.Or(agent, board.Agent()), IdempotencyKey: key}), nil
}

// client reaches a server with ACOP_TOKEN, if that is meant for it, or else with the key of a login.
func (a *app) client(ctx context.Context, address string, sendToken bool) (*httpapi.Client, error) {
	base, err := httpapi.BaseURL(address)
	if err != nil {
		return nil, err
	}
	client := &httpapi.Client{URL: base, Agent: cmp.Or(a.agent, a.env.Getenv("ACOP_AGENT")), Timeout: a.timeout}
	client.Guard = a.jobGuard()
	if sendToken {
		client.Token = strings.TrimSpace(a.env.Getenv("ACOP_TOKEN"))
	}
	if client.Token == "" {
		client.Token, err = a.storedKey(ctx, base, client.Agent)
	}
	if client.Token == "" && err == nil {
		err = lease.Errorf(lease.CodeUnauthenticated, "there is no token for %s", base).
			Hint("set ACOP_URL and ACOP_TOKEN, or ask for access: acop login %s", text.ShellWord(base))
	}
	return client, err
}

// gitBoard is the board as this clone reaches it by itself.
func (a *app) gitBoard(ctx context.Context) (*engine.Board, error) {
	if a.opened == nil {
		opened, err := table.Open(ctx, a.options())
		if err != nil {
			return nil, err
		}
		a.opened = opened
		a.warnOfSettings(opened.Repo())
	}
	return a.opened.As(engine.Caller{Agent: a.opened.Agent(), IdempotencyKey: a.idempotencyKey}), nil
}

// repo is the repository that the command runs in, or nil.
func (a *app) repo(ctx context.Context) *git.Repo {
	if a.opened != nil {
		return a.opened.Here()
	}
	repo, _ := git.Discover(ctx, a.dir)
	a.warnOfSettings(repo)
	return repo
}

func (a *app) warnOfSettings(repo *git.Repo) {
	a.settingsSeen.Do(func() {
		if warnings := settings.Misnamed(repo); len(warnings) > 0 {
			a.stderr().Warnings(&engine.Reply{Warnings: warnings})
		}
	})
}

func (a *app) needRepo(ctx context.Context) (*git.Repo, error) {
	if repo := a.repo(ctx); repo != nil {
		return repo, nil
	}
	return nil, lease.Errorf(lease.CodeUsage, "this command needs a git repository").
		Hint("run it inside one, or name one with -C DIR")
}

// needClone is needRepo, but leads from one of acop's directories to the user's clone.
func (a *app) needClone(ctx context.Context) (*git.Repo, error) {
	if a.opened != nil {
		return a.opened.Repo(), nil
	}
	repo, err := a.needRepo(ctx)
	if err != nil {
		return nil, err
	}
	return repo.Clone(ctx)
}

func (a *app) workspace(ctx context.Context, agent, key string) (w checkout.Workspace, err error) {
	w.Board, err = a.boardFor(ctx, agent, key)
	if err == nil {
		w.Keeper, err = a.boardFor(ctx, agent, "")
	}
	w.Repo, w.Retrying, w.Progress = a.repo(ctx), key != "", a.stderr().Progress
	return w, err
}

func (a *app) options() engine.Options {
	return engine.Options{
		Dir: a.dir, Agent: cmp.Or(a.agent, a.env.Getenv("ACOP_AGENT")), SettingsFrom: a.settingsFrom,
		Offline: a.offline, Guard: a.jobGuard(),
		Timeout: a.timeout, PushInterval: a.pushInterval, Now: a.env.Now, Progress: a.stderr().Progress,
	}
}

// jobGuard looks at the current directory too, since -C does not take a process out of its job.
func (a *app) jobGuard() engine.Guard {
	return authority.Guard(a.env.Getenv(started.JobVariable), ".", a.dir)
}

func (a *app) closeBoard() {
	if a.opened != nil {
		// The outcome is already decided and printed; a failed close must not contradict it.
		_ = a.opened.Close()
	}
}

// pacePushes has writes wait for the next push, and gives them the time for that.
func (a *app) pacePushes(interval time.Duration) {
	a.pushInterval, a.timeout = interval, cmp.Or(a.timeout, engine.DefaultTimeout)+interval
}
