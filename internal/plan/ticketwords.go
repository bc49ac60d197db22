package plan

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"acop/lease"
)

// stage is what another tracker's status means.
type stage int

const (
	stageOpen stage = iota + 1
	stageStarted
	stageBlocked
	stageHeld
	stageDone
	stageCancelled
	stageUnknown
)

//nolint:misspell // These are other languages.
var stageWords = byWord(map[stage]string{
	stageOpen: ",open,new,todo,to do,pending,backlog,ready,not started,unstarted,planned,reopened,selected for " +
		"development,next,not done,opened,unresolved,por hacer,tareas por hacer,pendiente,abierto,abierta," +
		"seleccionado para desarrollo,a fazer,tarefas pendentes,itens pendentes,pendente,aberto,aberta," +
		"à faire,ouvert," +
		"ouverte,nouveau,zu erledigen,aufgaben,offen,neu,da fare,da completare,aperto,aperta,te doen,nog doen," +
		"do zrobienia,otwarte,yapılacaklar,att göra,к выполнению,сделать,открыт,открыта,未着手,未対応,オープン,待办,해야 할 일",
	stageStarted: "in progress,inprogress,doing,started,active,wip,in development,ongoing,en curso,en progreso," +
		"em andamento,em progresso,en cours,in arbeit,in bearbeitung,wird ausgeführt,in corso,actief,in uitvoering," +
		"w toku,w trakcie,devam ediyor,pågående,в работе,進行中,処理中,进行中,处理中,正在进行,진행 중",
	stageBlocked: "blocked,bloqueado,bloqueada,bloqué,blockiert,bloccato,geblokkeerd,zablokowane,заблокировано",
	stageHeld: "deferred,on hold,hold,paused,postponed,parked,icebox,someday,later,waiting,draft,triage,needs info," +
		"review,in review,code review,testing,qa",
	stageDone: "done,closed,complete,completed,finished,resolved,fixed,shipped,released,merged,listo,hecho," +
		"finalizado,finalizada,terminado,terminada,completado,completada,cerrado,cerrada,resuelto,resuelta,concluído," +
		"concluída,itens concluídos,feito,pronto,fechado,fechada,resolvido,terminé,terminée,terminé(e)," +
		"fini,fait,fermé," +
		"fermée,résolu,résolue,fertig,erledigt,geschlossen,gelöst,abgeschlossen,fatto,completato,completata,chiuso," +
		"chiusa,risolto,gereed,klaar,gesloten,opgelost,gotowe,zrobione,zamknięte,hotovo,tamam,tamamlandı," +
		"klart,готово," +
		"выполнено,закрыт,закрыта,решен,решена,完了,解決済み,クローズ,完成,已完成,已关闭,已解决,완료",
	stageCancelled: "cancelled,canceled,wont do,wont fix,wontfix,not " +
		"planned,duplicate,rejected,declined,invalid,obsolete,abandoned," +
		"dropped,cannot reproduce,not a bug,cancelado,cancelada,duplicado,duplicada,rechazado,no se hará," +
		"não será feito," +
		"annulé,annulée,doublon,ne sera pas fait,abgebrochen,abgelehnt,duplikat,wird nicht erledigt," +
		"wird nicht gemacht,wird nicht behoben,nicht reproduzierbar,ne sera pas corrigé,impossible à reproduire," +
		"no se solucionará,no se puede reproducir,não será corrigido,não é possível reproduzir," +
		"annullato,duplicato,geannuleerd,anulowane,отменено,дубликат,не будет выполнено,対応しない,重複,已取消,취소",
})

var priorityWords = byWord(map[lease.Priority]string{
	"": ",none,no priority",
	"urgent": "urgent,highest,critical,blocker,p0,urgente,muy alta,la más alta,mais alta,crítica," +
		"la plus haute,la plus élevée,höchste",
	"high":   "high,major,p1,alta,haute,élevée,hoch,hoog,wysoki,высокий,高,높음",
	"medium": "medium,normal,med,p2,media,moyenne,moyen,mittel,gemiddeld,średni,средний,中,보통",
	"low":    "low,lowest,minor,trivial,p3,p4,baja,muy baja,baixa,basse,faible,niedrig,bassa,laag,niski,низкий,低,낮음",
})

func byWord[T comparable](lists map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, words := range lists {
		for word := range strings.SplitSeq(words, ",") {
			meanings[plainWords(word)] = meaning
		}
	}
	return meanings
}

// plainWords drops case, accents, punctuation and emoji, so that "Won't Do" and "WONT_DO" are alike.
func plainWords(s string) string {
	s = norm.NFC.String(strings.Map(func(r rune) rune {
		if isAccent := r >= 0x300 && r <= 0x36f; isAccent || r == '\'' || r == '’' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(s)))
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }),
		" ")
}

func stageOf(status string) stage {
	words := plainWords(status)
	// A status that is all symbols, such as a tick or a cross, is not an empty one.
	if s, known := stageWords[words]; known && (words != "" || strings.Trim(status, " -") == "") {
		return s
	}
	return stageUnknown
}

// stageOfLabel knows fewer words than stageOf, since a label such as "testing" names a subject.
func stageOfLabel(label string) stage {
	words := strings.TrimPrefix(strings.TrimPrefix(plainWords(label), "status "), "state ")
	if slices.Contains([]string{
		"blocked", "deferred", "on hold", "postponed", "icebox", "wontfix", "wont fix", "duplicate",
	}, words) {
		return stageWords[words]
	}
	return stageOpen
}

// priorityOf reads "High", "P1", "priority: high" and "2 - High".
// A bare number is unknown, since trackers count both ways.
func priorityOf(given string) (priority lease.Priority, known bool) {
	words := plainWords(given)
	priority, known = priorityWords[words]
	if known {
		return priority, true
	}
	rest := slices.DeleteFunc(strings.Fields(words), func(word string) bool {
		return word == "priority" || word == "prio" || strings.Trim(word, "0123456789") == ""
	})
	if len(rest) == 2 && len(rest[0]) == len("p0") && priorityWords[rest[0]] != "" {
		// In "P1 - High", the word says how the tracker counts.
		rest = rest[1:]
	}
	priority = priorityWords[strings.Join(rest, " ")]
	return priority, priority != ""
}

var kindWords = byWord(map[string]string{
	"bug":  "bug,defect,error,erro,bogue,fehler,błąd,баг,ошибка,バグ,缺陷,故障,버그",
	"epic": "epic,épica,épico,épique,epik,эпик,エピック,长篇故事,史诗,에픽",
})

// readLabels takes the priority and the kind from the labels, where hosts keep them.
func (t *ticket) readLabels() {
	for _, label := range t.labels {
		if priority, _ := priorityOf(label); priority != "" {
			t.priority = cmp.Or(t.priority, label)
		}
		if kind := strings.TrimPrefix(plainWords(label), "type "); kind == "bug" || kind == "epic" {
			t.kind = cmp.Or(t.kind, kind)
		}
	}
}
