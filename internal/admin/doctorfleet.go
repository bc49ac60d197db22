package admin

import (
	"context"

	"acop/internal/agent"
	"acop/internal/git"
	"acop/internal/settings"
	"acop/internal/text"
	"acop/lease"
)

// examineFleet looks at the commands that do and review the work. It only warns, since not every clone runs them.
func examineFleet(ctx context.Context, repo *git.Repo, r *DoctorResult) {
	file, err := settings.Load(ctx, repo)
	if err != nil {
		r.passes("settings", "", err)
		return
	}
	fleet := file.Fleet
	for _, command := range []struct{ name, line string }{
		{"fleet.work", fleet.Work}, {"fleet.review", fleet.Review},
		{"fleet.rework", fleet.Rework}, {"fleet.fallback", fleet.Fallback}, {"fleet.plan", fleet.Plan},
	} {
		if command.line != "" {
			r.Checks = append(r.Checks, examineCommand(command.name, command.line))
		}
	}
}

func examineCommand(name, line string) Diagnosis {
	warning := func(detail, fix string) Diagnosis {
		return Diagnosis{Name: name, Status: "warning", Detail: detail, Fix: fix}
	}
	args, preset, err := agent.Command(line)
	switch {
	case err != nil:
		cause := lease.AsError(err)
		return warning(cause.Message, cause.Details.Hint)
	case preset != nil && preset.SandboxLimit() != "":
		return warning(
			"the sandbox of "+args[0]+" "+preset.SandboxLimit()+", so only acop can run checks that need those",
			"if yours do: "+args[0]+"+ -c sandbox_workspace_write.network_access=true lets a worker run them",
		)
	case preset != nil:
		return Diagnosis{Name: name, Status: "ok", Detail: args[0] + " is on PATH"}
	}
	if program := agent.MissingProgram(line); program != "" {
		return warning(text.Line(program)+" is not on PATH", "install it, or correct "+name+" in "+settings.FileName)
	}
	return Diagnosis{Name: name, Status: "ok", Detail: "is a shell command"}
}
