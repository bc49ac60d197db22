package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/engine"
)

func enumFlag[T ~string](cmd *cobra.Command, name, usage string, allowed []T, store func(T)) {
	cmd.Flags().Var(funcValue(func(s string) error {
		value, err := parseEnum(names(allowed))(s)
		store(T(value))
		return err
	}), name, usage+": "+strings.Join(names(allowed), ", "))
	completeFlag(cmd, name, words(names(allowed)...))
}

func into[T any](target *T) func(T) { return func(value T) { *target = value } }

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		must(cmd.MarkFlagRequired(name))
	}
}

func (a *app) anyID() cobra.CompletionFunc { return a.ids(engine.AnyItem) }
