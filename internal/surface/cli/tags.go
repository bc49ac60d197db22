package cli

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"acop/internal/engine"
	"acop/lease"
	"acop/verbs"
)

// bind gives a command the arguments and flags that the fields of a struct, and of the structs in it, ask for:
//
//	arg:"ID"           the argument that the usage line calls ID, if it has one; a list takes the rest
//	flag:"name,..."    --name; the options are required, nonempty, positive, and blocker for a blocker's code
//	help:"for <AGENT>" the flag's help, with the name of its value marked
//	default:"3"        its value when it is not given
//	enum:"a,b"         the values that it takes; those of the protocol's enum types are known
//	items:"any"        the shell offers item IDs: any, or unfinished
//	limit:"notes"      --limit, for a list of notes
//	env:"NAME"         the value of an environment variable
//
// The field's type decides how a value is read: see parserFor.
// A slice is repeatable, and a pointer stays nil unless given. reworded is as engine.Command.Flags.
func (a *app) bind(cmd *cobra.Command, options any, reworded map[string]string) *cobra.Command {
	for field, value := range reflect.ValueOf(options).Elem().Fields() {
		if name := field.Tag.Get("env"); name != "" {
			value.SetString(a.env.Getenv(name))
		}
		f := flagOf(field)
		help, differs := reworded[f.name]
		switch {
		case f.name != "" && (!differs || help != ""):
			f.help = cmp.Or(help, f.help)
			a.addFlag(cmd, f, value)
		case f.name == "" && field.IsExported() && value.Kind() == reflect.Struct:
			a.bind(cmd, value.Addr().Interface(), reworded)
		}
		if arg := field.Tag.Get("arg"); arg != "" {
			if at := slices.Index(parseUsage(cmd.Use).names, arg); at >= 0 {
				bindArgument(cmd, at, f.name, value)
			}
		}
	}
	return cmd
}

func bindArgument(cmd *cobra.Command, at int, flag string, field reflect.Value) {
	earlier := cmd.Args
	if earlier == nil {
		earlier = fitsUsage
	}
	cmd.Args = cobra.MatchAll(earlier, func(cmd *cobra.Command, args []string) error {
		switch {
		case at >= len(args):
		case cmd.Flags().Changed(flag):
			return misuse(cmd, "give either %q or --%s, not both", args[at], flag)
		case field.Kind() == reflect.Slice:
			field.Set(reflect.ValueOf(args[at:]))
		default:
			field.SetString(args[at])
		}
		return nil
	})
}

// taggedFlag is what a field's tags say about its flag.
type taggedFlag struct {
	name, help, fallback, items string
	options, choices            []string
}

var enumTypes = map[reflect.Type][]string{
	reflect.TypeFor[lease.Kind]():      names(lease.Kinds()),
	reflect.TypeFor[lease.Priority]():  names(lease.Priorities()),
	reflect.TypeFor[lease.Status]():    names(lease.Statuses()),
	reflect.TypeFor[lease.Severity]():  names(lease.Severities()),
	reflect.TypeFor[lease.EntryKind](): names(lease.EntryKinds()),
	reflect.TypeFor[lease.Role]():      names(lease.Roles()),
}

var offeredItems = map[string]*engine.ListRequest{"any": engine.AnyItem, "unfinished": engine.ItemsIn()}

func flagOf(field reflect.StructField) taggedFlag {
	tag := field.Tag.Get
	options := strings.Split(tag("flag"), ",")
	f := taggedFlag{
		options[0], tag("help"), tag("default"), tag("items"), options[1:], enumTypes[elementOf(field.Type)],
	}
	if enum := tag("enum"); enum != "" {
		f.choices = strings.Split(enum, ",")
	}
	if what := tag("limit"); what != "" {
		f.name, f.help = "limit", "show at most <N> "+what+"; 0 gives all"
		f.fallback = cmp.Or(f.fallback, strconv.Itoa(verbs.DefaultLimit))
	}
	return f
}

func elementOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func (f taggedFlag) has(option string) bool { return slices.Contains(f.options, option) }

func (a *app) addFlag(cmd *cobra.Command, f taggedFlag, field reflect.Value) {
	help, added := strings.NewReplacer("<", "`", ">", "`").Replace(f.help), []string{f.name}
	switch target := field.Addr().Interface().(type) {
	case *bool:
		cmd.Flags().BoolVar(target, f.name, false, help)
	case *verbs.ListEdit:
		added = listFlags(cmd, target, f.name, help)
	default:
		store := f.setter(field)
		if f.fallback != "" {
			must(store(f.fallback))
			help += " (default " + f.fallback + ")"
		}
		if f.choices != nil {
			help += ": " + strings.Join(f.choices, ", ")
		}
		cmd.Flags().Var(funcValue(store), f.name, help)
	}
	for _, name := range added {
		switch {
		case f.choices != nil:
			completeFlag(cmd, name, words(f.choices...))
		case f.has("blocker"):
			completeFlag(cmd, name, words(lease.BlockerCodes()...))
		case f.items != "":
			completeFlag(cmd, name, a.ids(offeredItems[f.items]))
		}
	}
	if f.has("required") {
		must(cmd.MarkFlagRequired(f.name))
	}
}

// enumFlag is for choices that a tag cannot spell. target points to a string or to a list of them.
func (a *app) enumFlag(cmd *cobra.Command, target any, name, help string, choices []string) {
	a.addFlag(cmd, taggedFlag{name: name, help: help, choices: choices}, reflect.ValueOf(target).Elem())
}

// listFlags adds --NAME, --add-NAME and --drop-NAME. Its help is the value's name and then the list's.
func listFlags(cmd *cobra.Command, edit *verbs.ListEdit, name, help string) []string {
	placeholder, list, _ := strings.Cut(help, " ")
	cmd.Flags().Var(funcValue(func(value string) error {
		if edit.Set == nil {
			edit.Set = []string{}
		}
		if value != "" {
			edit.Set = append(edit.Set, value)
		}
		return nil
	}), name, "replace the "+list+" with "+placeholder+"; repeatable")
	cmd.Flags().StringArrayVar(&edit.Add, "add-"+name, nil, "add "+placeholder+" to the "+list+"; repeatable")
	cmd.Flags().StringArrayVar(&edit.Drop, "drop-"+name, nil, "drop "+placeholder+" from the "+list+"; repeatable")
	return []string{name, "add-" + name, "drop-" + name}
}
