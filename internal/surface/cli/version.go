package cli

import (
	"fmt"
	"runtime/debug"

	"acop/internal/engine"
	"acop/lease"
)

// version is set by release builds: -ldflags "-X acop/internal/surface/cli.version=v1.2.3".
var version string

type versionResult struct {
	engine.Reply
	Version string `json:"version"`
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) printVersion() error {
	result := &versionResult{Reply: engine.Reply{ProtocolVersion: lease.Version}, Version: buildVersion()}
	return a.print(result, func() error {
		_, err := fmt.Fprintf(a.env.Stdout, "acop %s, protocol %s\n", result.Version, lease.Version)
		return err
	})
}
