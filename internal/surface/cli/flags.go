package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// funcValue is a flag that hands each occurrence to a function.
type funcValue func(string) error

func (funcValue) String() string       { return "" }
func (funcValue) Type() string         { return "string" }
func (v funcValue) Set(s string) error { return v(s) }

// parsed is a flag that stores what parse makes of it.
func parsed[T any](target *T, parse func(string) (T, error)) pflag.Value {
	return funcValue(func(s string) (err error) {
		*target, err = parse(s)
		return err
	})
}

func nonEmpty(target *string) pflag.Value { return parsed(target, parseNonEmpty) }

// parseNonEmpty is for flags where an unset shell variable must not mean the default.
func parseNonEmpty(s string) (string, error) {
	if strings.TrimSpace(s) == "" {
		return "", errors.New("must not be empty")
	}
	return s, nil
}

func parseScore(s string) (float64, error) {
	if score, err := strconv.ParseFloat(s, 64); err == nil && score >= 0 && score <= 1 {
		return score, nil
	}
	return 0, errors.New("must be a number from 0 to 1")
}

func parseCount(least int) func(string) (int, error) {
	return func(s string) (int, error) {
		if count, err := strconv.Atoi(s); err == nil && count >= least {
			return count, nil
		}
		return 0, fmt.Errorf("must be a whole number, %d or more", least)
	}
}

// parseEnum takes one of the choices, in any letter case.
func parseEnum(choices []string) func(string) (string, error) {
	return func(s string) (string, error) {
		for _, choice := range choices {
			if strings.EqualFold(strings.ReplaceAll(s, "-", "_"), strings.ReplaceAll(choice, "-", "_")) {
				return choice, nil
			}
		}
		return "", fmt.Errorf("must be one of %s", strings.Join(choices, ", "))
	}
}

func names[T ~string](values []T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// must stops at a mistake in a command's definition, such as a misspelled flag.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
