package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// funcValue is a flag that hands each occurrence to a function.
type funcValue struct {
	text string
	set  func(string) error
}

func (v *funcValue) String() string { return v.text }
func (v *funcValue) Type() string   { return "string" }

func (v *funcValue) Set(s string) error {
	v.text = s
	return v.set(s)
}

// parsed is a flag that stores what parse makes of it.
func parsed[T any](target *T, parse func(string) (T, error)) pflag.Value {
	return &funcValue{set: func(s string) (err error) {
		*target, err = parse(s)
		return err
	}}
}

// parsedIfGiven is like parsed, for a field where nil means "leave it alone".
func parsedIfGiven[T any](target **T, parse func(string) (T, error)) pflag.Value {
	return parsed(target, func(s string) (*T, error) {
		value, err := parse(s)
		return &value, err
	})
}

// nonEmpty is a flag for which an unset shell variable must not mean the default.
func nonEmpty(target *string) pflag.Value {
	return parsed(target, func(s string) (string, error) {
		if strings.TrimSpace(s) == "" {
			return "", errors.New("must not be empty")
		}
		return s, nil
	})
}

func parseText(s string) (string, error) { return s, nil }

func parseScore(s string) (float64, error) {
	if score, err := strconv.ParseFloat(s, 64); err == nil && score >= 0 && score <= 1 {
		return score, nil
	}
	return 0, errors.New("must be a number from 0 to 1")
}

func parseCount(s string) (int, error) {
	if count, err := strconv.Atoi(s); err == nil && count >= 0 {
		return count, nil
	}
	return 0, errors.New("must be a whole number, 0 or more")
}

func limitFlag(cmd *cobra.Command, target *int, fallback int, what string) {
	*target = fallback
	cmd.Flags().Var(parsed(target, parseCount), "limit", fmt.Sprintf("show at most `N` %s; 0 gives all (default %d)", what, fallback))
}

// enumFlag adds a flag that takes one of the allowed values, in any letter case.
func enumFlag[T ~string](cmd *cobra.Command, name, usage string, allowed []T, store func(T)) {
	names := make([]string, len(allowed))
	for i, value := range allowed {
		names[i] = string(value)
	}
	choices := strings.Join(names, ", ")
	cmd.Flags().Var(&funcValue{set: func(s string) error {
		for _, value := range allowed {
			if strings.EqualFold(strings.ReplaceAll(s, "-", "_"), string(value)) {
				store(value)
				return nil
			}
		}
		return fmt.Errorf("must be one of %s", choices)
	}}, name, usage+": "+choices)
	completeFlag(cmd, name, words(names...))
}

func into[T any](target *T) func(T) { return func(value T) { *target = value } }

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		if err := cmd.MarkFlagRequired(name); err != nil {
			panic(err) // The flag's name is misspelled.
		}
	}
}
