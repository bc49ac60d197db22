package cli

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"acop/internal/text"
	"acop/lease"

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

func (f taggedFlag) setter(field reflect.Value) func(string) error {
	element := elementOf(field.Type())
	parse := f.parserFor(element)
	return func(s string) error {
		given, err := parse(s)
		if err != nil {
			return err
		}
		value := reflect.ValueOf(given).Convert(element)
		switch field.Kind() {
		case reflect.Slice:
			field.Set(reflect.Append(field, value))
		case reflect.Pointer:
			field.Set(reflect.New(element))
			field.Elem().Set(value)
		default:
			field.Set(value)
		}
		return nil
	}
}

// parserFor reads an int as a count, an int64 as a TTL in seconds, and a float64 as a score from 0 to 1.
func (f taggedFlag) parserFor(t reflect.Type) func(string) (any, error) {
	switch duration := t == reflect.TypeFor[time.Duration](); {
	case f.choices != nil:
		return untyped(parseEnum(f.choices))
	case duration && f.has("positive"):
		return untyped(parsePositiveDuration)
	case duration:
		return untyped(text.ParseDuration)
	case t.Kind() == reflect.Int && f.has("positive"):
		return untyped(parseCount(1))
	case t.Kind() == reflect.Int:
		return untyped(parseCount(0))
	case t.Kind() == reflect.Int64:
		return untyped(parseTTL)
	case t.Kind() == reflect.Float64:
		return untyped(parseScore)
	case t.Kind() == reflect.Bool:
		return untyped(parseSwitch)
	case t.Kind() != reflect.String:
		panic(fmt.Sprintf("--%s: a flag cannot be a %s", f.name, t))
	}
	return func(s string) (any, error) {
		// The reserved codes, like any enum, may be written in any letter case.
		if lower := strings.ToLower(s); f.has("blocker") && slices.Contains(lease.BlockerCodes(), lower) {
			return lower, nil
		}
		if f.has("nonempty") {
			return parseNonEmpty(s)
		}
		return s, nil
	}
}

func untyped[T any](parse func(string) (T, error)) func(string) (any, error) {
	return func(s string) (any, error) { return parse(s) }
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
