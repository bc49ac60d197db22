package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"acop/internal/lazy"
	"acop/internal/strict"
	"acop/internal/text"
	"acop/lease"
)

// columnNames has the headings of each kind of column, in English and then in the other languages of Jira's exports.
// Where a row can have only one value, the first heading wins.
//
//nolint:misspell // These are other languages.
var columnNames = plainLists(map[string]string{
	"title": "title,summary,task name,task title,task,subject,issue title,name,item,todo,titel,titre," +
		"resumen,resumo,résumé,zusammenfassung,riepilogo,sommario,samenvatting,podsumowanie,souhrn,özet," +
		"sammanfattning,тема,резюме,要約,概要,摘要,요약,título,titolo,tytuł,заголовок,название,タイトル,件名,标题,제목," +
		"tarea,tarefa,tâche,aufgabe,taak,zadanie,задача",
	"key": "issue key,work item key,key,clave de incidencia,clave de la incidencia,clave de actividad," +
		"chave da item,chave do item,chave do ticket,chave do problema,clé de ticket,clé du ticket,vorgangsschlüssel," +
		"chiave ticket,chiave del ticket,issuecode,issuesleutel,klucz zgłoszenia,ключ проблемы," +
		"ключ задачи,ключ запроса," +
		"課題キー,问题关键字,事务密钥,이슈 키,clave,chave,clé,schlüssel,chiave,klucz,ключ," +
		"id,task id,identifier,issue id,work item id,number,no,#,id de la incidencia,id da item,id do item," +
		"id de ticket,vorgangs-id,id ticket,id zgłoszenia,идентификатор проблемы,идентификатор задачи,課題 id,问题id,이슈 id",
	"text": "description,details,body,notes,acceptance criteria,user story description,user story,context," +
		"descripción,descrição,beschreibung,descrizione,beschrijving,omschrijving,opis,popis,açıklama,beskrivning," +
		"описание,説明,描述,설명,criterios de aceptación,critérios de aceitação,critères d'acceptation,akzeptanzkriterien",
	"status": "status,state,task status,issue status,current status,current state,estado,état,statut,stato,stan,stav," +
		"durum,zustand,situação,tila,állapot,stare,trạng thái,статус,состояние,ステータス,状態,状态,狀態,상태",
	"category": "status category,categoría de estado,categoria do status,catégorie d'état,statuskategorie," +
		"categoria di stato,categoria stato,statuscategorie,kategoria statusu,категория статуса,ステータス カテゴリ," +
		"ステータスカテゴリ,状态类别,상태 범주",
	"resolution": "resolution,resolución,resolução,lösung,risoluzione,oplossing,rozwiązanie,решение,解決状況,解决结果,해결",
	"done":       "done,completed,complete,completed at,passes,erledigt,terminé,hecho,completado,concluído",
	"cancelled":  "canceled,cancelled",
	"held":       "blocked,on hold,archived,flagged,skipped,marcado,markiert,signalé,sinalizado",
	"priority": "priority,prioridad,prioridade,priorité,priorität,priorità,prioriteit,priorytet," +
		"приоритет,優先度,优先级,우선 순위,우선순위",
	"rank": "rank,stack rank",
	"kind": "issue type,work type,work item type,type,tipo de incidencia,tipo de item,type de ticket,vorgangstyp," +
		"tipo di ticket,tipo ticket,issuetype,typ zgłoszenia,тип задачи,тип запроса,課題タイプ,问题类型,事务类型,이슈 유형," +
		"tipo,typ",
	"labels": "labels,label,tags,etiquetas,étiquettes,categorias,rótulos,stichwörter,etichette," +
		"etykiety,метки,ラベル,标签,레이블",
	"parent": "parent key,parent,parent id,parent issue,parent task,epic link,clave principal," +
		"principal,chave pai,pai," +
		"clé parent,übergeordnet,übergeordneter schlüssel,bovenliggend,nadrzędne,родитель,親,父级,상위 항목," +
		"enlace de epic,lien d'epic,epic-verknüpfung",
	"after": "blocked by,depends on,dependencies,dependency,after,predecessors,blocked by dependencies,depends," +
		"prerequisites,requires,deps,dependson,blockedby,depende de,dependencias,dépend de,dépendances," +
		"abhängigkeiten,abhängig von",
	"blocks": "blocks,blocking,blocking dependencies",
})

// Jira names a link's column by a direction in the user's language, and then by the link's type in brackets.
var linkWords = plainLists(map[string]string{
	"type":   "blocks,blocker,bloquea,bloqueia,bloque,blockiert,blocca,blokkeert,blokuje,блокирует",
	"after":  "inward,entrant,entrada,interno,eingehend,entrata,inkomend,przychodząc,входящ,内向,안쪽",
	"blocks": "outward,sortant,saliente,salida,saída,externo,ausgehend,uscita,uitgaand,wychodząc,исходящ,外向,바깥쪽",
})

var (
	bracketedName = lazy.Regexp(`^(.+?) ?\((.+)\)$`)
	customField   = lazy.Regexp(`custom|person|benutzerdef|aangepast|niestandard|пользоват|カスタム|自定义|사용자`)
	statusHeading = lazy.Regexp(`\b(?:status|state|progress|done|completed?|completion|closed|resolved|finished|` +
		`implemented|passed|passing|estado|etat|statut)\b`)
)

func plainLists(lists map[string]string) map[string][]string {
	plain := make(map[string][]string, len(lists))
	for key, list := range lists {
		for word := range strings.SplitSeq(list, ",") {
			plain[key] = append(plain[key], cmp.Or(plainWords(word), word))
		}
	}
	return plain
}

// unclearLink names a column of blocking links whose direction is unknown.
const unclearLink = "(link)"

// columnName returns the name under which a heading is looked up.
func columnName(heading string) string {
	if match := bracketedName().FindStringSubmatch(heading); match != nil {
		outer, inner := plainWords(match[1]), plainWords(match[2])
		if slices.Contains(linkWords["type"], inner) {
			for _, kind := range []string{"after", "blocks"} {
				if slices.ContainsFunc(
					linkWords[kind],
					func(word string) bool { return strings.Contains(outer, word) },
				) {
					return kind
				}
			}
			return unclearLink
		}
		// Only these, since a custom field that is called Name or Type is not the issue's own.
		if customField().MatchString(outer) && slices.ContainsFunc([]string{"text", "rank", "held", "parent"},
			func(kind string) bool { return slices.Contains(columnNames[kind], inner) }) {
			return inner
		}
	}
	// DependsOn is two words, but To Do is a status.
	if strings.EqualFold(heading, "todo") {
		return "todo"
	}
	return cmp.Or(plainWords(splitCamelCase(heading)), heading)
}

func splitCamelCase(s string) string {
	var split strings.Builder
	var last rune
	for _, r := range s {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			split.WriteByte(' ')
		}
		split.WriteRune(r)
		last = r
	}
	return split.String()
}

// columnsOf returns the positions of each kind of column. Jira repeats a heading for each value of a list.
func columnsOf(header []string) map[string][]int {
	positions, columns := map[string][]int{}, map[string][]int{}
	for i, heading := range header {
		name := columnName(heading)
		positions[name] = append(positions[name], i)
	}
	for kind, names := range columnNames {
		for _, name := range names {
			for _, i := range positions[name] {
				if !slices.Contains(columns[kind], i) {
					columns[kind] = append(columns[kind], i)
				}
			}
		}
	}
	if titles := columns["title"]; len(titles) > 1 {
		columns["title"] = titles[:1]
		// Beside a title, a summary is more text.
		if positions["title"] != nil && positions["summary"] != nil {
			columns["text"] = slices.Concat(positions["summary"], columns["text"])
		}
	}
	return columns
}

// knownColumns counts the kinds of column in a header. It is zero for one with no title.
func knownColumns(header []string) int {
	if columns := columnsOf(header); columns["title"] != nil {
		return len(columns)
	}
	return 0
}

// unreadColumns returns the values of each column that has no meaning to acop, by its position.
func unreadColumns(header []string, rows []csvRow) [][]string {
	values, read := make([][]string, len(header)), make([]bool, len(header))
	if len(rows) == 0 {
		return values
	}
	for _, positions := range rows[0].columns {
		for _, i := range positions {
			read[i] = true
		}
	}
	for _, row := range rows {
		for i, cell := range row.cells[:min(len(row.cells), len(header))] {
			if !read[i] && cell != "" {
				values[i] = append(values[i], cell)
			}
		}
	}
	return values
}

// checkUnread refuses a column without which finished work might be built again, or work start too soon.
// It warns of one that only has the looks of a status, in a sheet whose language it can read.
func (l *taskList) checkUnread(name string, header sheetRow, rows []csvRow, unread [][]string) error {
	hasStatus := slices.ContainsFunc(rows, func(row csvRow) bool {
		return cmp.Or(row.first("status"), row.first("category"), row.first("done")) != ""
	})
	titleHeading := ""
	if len(rows) > 0 && len(rows[0].columns["title"]) > 0 {
		titleHeading = header.cells[rows[0].columns["title"][0]]
	}
	for i, values := range unread {
		heading := header.cells[i]
		if len(values) > 0 && columnName(heading) == unclearLink {
			return unclear(name, strict.Invalid(header.line, heading, "does not say which task waits for which"),
				"head it Blocked by or Blocks")
		}
		if hasStatus {
			continue
		}
		at := slices.IndexFunc(values, func(value string) bool { return mayBeStatus(heading, value) })
		if at < 0 && looksLikeStatus(heading, values) {
			if !isForeign(heading, titleHeading) {
				l.warnings.add("unread_status", "every task is taken as open; if this column says what is finished, "+
					"rename it to Status", columnLabel(heading, i))
				continue
			}
			at = slices.IndexFunc(values, func(value string) bool { return !saysNothing(value) })
		}
		if at >= 0 {
			return unclear(name, strict.Invalid(header.line, columnLabel(heading, i), "may hold a status, such as %s",
				quoted(values[at])), "rename it to Status or Done if it says what is finished, and otherwise remove it")
		}
	}
	return nil
}

func mayBeStatus(heading, value string) bool {
	if saysNothing(value) {
		return false
	}
	switch stageOf(value) {
	case stageStarted, stageBlocked, stageDone, stageCancelled:
		return true
	}
	return statusHeading().MatchString(columnName(heading)) ||
		isTick(value) && (plainWords(heading) == "" || plainWords(value) == "" || value == "[x]")
}

// unclear gives a refusal its fix, and offers to have the file rewritten.
func unclear(name string, err *lease.Error, fix string) error {
	if name == "stdin" {
		name = "FILE"
	}
	return err.Hint("%s; or have an agent rewrite it as a plan: acop plan --revise %s", fix, text.ShellWord(name))
}

func columnLabel(heading string, position int) string {
	return cmp.Or(heading, "column "+strconv.Itoa(position+1))
}
