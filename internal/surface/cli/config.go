package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"acop/internal/engine"
	"acop/lease"
)

// policyKey is one setting of the board's policy.
type policyKey struct {
	name    string
	jsonKey string
	value   pflag.Value
	format  func(lease.Policy) string
}

func policyKeys(req *engine.ConfigRequest) []policyKey {
	return []policyKey{
		{"default-ttl", "default_ttl_seconds", parsedIfGiven(&req.DefaultTTLSeconds, parseTTL),
			func(p lease.Policy) string { return strconv.FormatInt(p.DefaultTTLSeconds, 10) }},
		{"max-ttl", "max_ttl_seconds", parsedIfGiven(&req.MaxTTLSeconds, parseTTL),
			func(p lease.Policy) string { return strconv.FormatInt(p.MaxTTLSeconds, 10) }},
		{"self-acceptance", "self_acceptance", parsedIfGiven(&req.SelfAcceptance, parseSwitch),
			func(p lease.Policy) string { return strconv.FormatBool(p.SelfAcceptance) }},
	}
}

func parseSwitch(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func (a *app) configCommand() *cobra.Command {
	var (
		req   engine.ConfigRequest
		names []string
		// asked prints the one setting that "config KEY" reads.
		asked func(lease.Policy) string
	)
	keys := policyKeys(&req)
	for _, key := range keys {
		names = append(names, key.name)
	}
	cmd := a.reads(a.writes(&cobra.Command{
		Use:   "config [KEY [VALUE]]",
		Short: "Read or change the board's policy",
		Long: `Read or change the policy that every clone shares. With KEY alone, print its value (a TTL in seconds).

  default-ttl      how long a claim lasts without --ttl
  max-ttl          the longest TTL that a claim or a renewal may ask for
  self-acceptance  whether an agent may accept its own work`,
		Example: `  acop config
  acop config default-ttl 45m
  acop config self-acceptance true`,
		Args:              arity(0, 2),
		ValidArgsFunction: byPosition(words(names...)),
	}))
	cmd.RunE = runWithText(a, engine.Config.Call, func(args []string) (engine.ConfigRequest, error) {
		if len(args) == 0 {
			return req, nil
		}
		for _, key := range keys {
			switch {
			case !strings.EqualFold(strings.ReplaceAll(args[0], "_", "-"), key.name) && !strings.EqualFold(args[0], key.jsonKey):
				continue
			case len(args) == 1:
				asked = key.format
			case a.offline:
				return req, misuse(cmd, "a change needs the board's owner; leave out --offline")
			default:
				if err := key.value.Set(args[1]); err != nil {
					return req, misuse(cmd, "invalid value %q for %s: %v", args[1], key.name, err)
				}
			}
			return req, nil
		}
		return req, misuse(cmd, "%q is not one of %s", args[0], strings.Join(names, ", "))
	}, func(cmd *cobra.Command, result *engine.ConfigResult) error {
		if asked == nil {
			return a.render(cmd, result)
		}
		return a.writeLine(asked(result.Policy))
	})
	return cmd
}
