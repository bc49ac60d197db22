package cli

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"acop/verbs"
)

// policyKeys names the fields of a ConfigRequest as their JSON keys do, without a unit.
func policyKeys() (keys []string) {
	for field := range reflect.TypeFor[verbs.ConfigRequest]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, strings.ReplaceAll(strings.TrimSuffix(key, "_seconds"), "_", "-"))
	}
	return keys
}

func (a *app) refineConfig() {
	cmd, req := refine(a, verbs.Config)
	keys := policyKeys()
	a.reads(cmd).ValidArgsFunction = byPosition(words(keys...))
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		key, err := parseEnum(keys)(strings.TrimSuffix(strings.ToLower(args[0]), "_seconds"))
		if err != nil {
			return misuse(cmd, "%q is not one of %s", args[0], strings.Join(keys, ", "))
		}
		request, at := reflect.ValueOf(req).Elem(), slices.Index(keys, key)
		switch {
		case len(args) == 1:
			writesText(a, cmd, func(result *verbs.ConfigResult) error {
				return a.writeLine(
					fmt.Sprint(reflect.ValueOf(result.Policy).FieldByName(request.Type().Field(at).Name)))
			})
		case a.offline:
			return misuse(cmd, "a change needs the board's owner; leave out --offline")
		default:
			if err := (taggedFlag{}).setter(request.Field(at))(args[1]); err != nil {
				return misuse(cmd, "invalid value %q for %s: %v", args[1], key, err)
			}
		}
		return nil
	}
}
