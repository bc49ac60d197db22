package web

import (
	"path"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

const (
	cComments    = `//.*|/\*[\s\S]*?(?:\*/|\z)`
	hashComments = `(?<!\S)#.*`
	// The closing quote is optional, or a line of unclosed ones would take quadratic time.
	quoted     = `"(?:\\.|[^"\\\n])*"?|(?<!\w\w)'(?:\\.|[^'\\\n])*'?`
	backquoted = "`[^`]*`|"
)

// language is what the lexer has to know about some kinds of file.
type language struct{ extensions, comments, literals, keywords string }

// Package chroma/lexers is not used: it reads hundreds of definitions at the start of every acop command.
var languages = []language{
	{
		".go", cComments, backquoted + quoted,
		`break case chan const continue default defer else fallthrough false for func go goto if import
		interface map nil package range return select struct switch true type var`,
	},
	{
		".js .jsx .mjs .cjs .ts .tsx", cComments, backquoted + quoted,
		`async await break case catch class const continue default else enum
		export extends false finally for from function if import in interface let new null of return switch
		this throw true try type
		typeof undefined var while yield`,
	},
	{
		".c .h .cc .cpp .hpp .cs .java .kt .swift .php", cComments, quoted,
		`bool break case catch char class const continue default do double
		else enum extends false final float for fun func function if import int let long namespace new null
		package private protected
		public return static struct switch this throw true try typedef using val var void while`,
	},
	{
		".rs", cComments, `"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\\n])'`,
		`as async await break const continue dyn else enum false fn for if impl in let
		loop match mod move mut pub ref return self static struct trait true type unsafe use where while`,
	},
	{
		".py", hashComments, `"""[\s\S]*?"""|'''[\s\S]*?'''|` + quoted,
		`False None True and as assert async await break class continue def del
		elif else except finally for from if import in is lambda not or pass raise return try while with yield`,
	},
	{".rb", hashComments, quoted, `begin case class def do else elsif end ensure false if module nil rescue
		return self true unless when while`},
	{
		".sh .bash .zsh", hashComments, quoted,
		`case do done elif else esac export fi for function if in local return then until while`,
	},
	{".json .yaml .yml .toml", hashComments, quoted, `false null true`},
}

var lexers = sync.OnceValue(func() map[string]chroma.Lexer {
	byExtension := map[string]chroma.Lexer{}
	for _, l := range languages {
		lexer := chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules {
			return chroma.Rules{"root": {
				{Pattern: l.comments, Type: chroma.Comment},
				{Pattern: l.literals, Type: chroma.LiteralString},
				{Pattern: chroma.Words("", `\b`, strings.Fields(l.keywords)...), Type: chroma.Keyword},
				{Pattern: `\d[\w.]*`, Type: chroma.LiteralNumber},
				{Pattern: `\w+|\s+|.`, Type: chroma.Text},
			}}
		})
		for extension := range strings.FieldsSeq(l.extensions) {
			byExtension[extension] = chroma.Coalesce(lexer)
		}
	}
	return byExtension
})

// codeSpan is a piece of a line, with chroma's CSS class for it.
type codeSpan struct{ Class, Text string }

// highlight returns the spans of each line. Where it cannot colour them without changing them, it returns them plain.
func highlight(file string, lines []string) [][]codeSpan {
	plain := make([][]codeSpan, len(lines))
	for i, line := range lines {
		plain[i] = []codeSpan{{Text: line}}
	}
	lexer, source := lexers()[strings.ToLower(path.Ext(file))], strings.Join(lines, "\n")
	if lexer == nil {
		return plain
	}
	tokens, err := chroma.Tokenise(lexer, &chroma.TokeniseOptions{State: "root"}, source)
	if err != nil || chroma.Stringify(tokens...) != source {
		return plain
	}
	coloured, at := make([][]codeSpan, len(lines)), 0
	for _, token := range tokens {
		for i, piece := range strings.Split(token.Value, "\n") {
			at += min(i, 1)
			if piece != "" {
				coloured[at] = append(coloured[at], codeSpan{chroma.StandardTypes[token.Type], piece})
			}
		}
	}
	return coloured
}
