package bugreport

import (
	"strings"
	"sync"
)

// stopWords are the words of any report. Many are rare in code, and so would count for much.
const stopWords = `a about above actual actually after again against all already also although always am an and another any
anyone anything appear appreciate are aren as at be because been before behavior behaviour being believe below best better
between both bug but by came can cannot cause certain come consider correct correctly could couldn currently describe did
didn do does doesn doing don done due each eg either else enough etc even ever every everything example expect fine fix fixed fixes
follow for found from further get gets getting give given go goes going good got great guess had happen happy has have
having he hello here hey hi hope how however i idea ie if im in incorrect incorrectly indeed instead into is isn issue it its
just know let like likely ll look made make makes many may maybe me might mine more most much must my need never nice no
nor not nothing notice now of ok on once one only or other otherwise our out over perhaps please possible pr pretty probably
problem proper properly quite rather re really reproduce reproduction said same say see seem seen shall she should shouldn
similar simply since so some someone something sorry still such suggest suppose sure take than thank that the their them
then there therefore these they thing think this those though thought through thus to too traceback tried tries try trying
under unexpected unfortunately until up upon us use used uses using ve very via want was wasn way we well were what when
where whereas whether which while who why will with within without won wonder work would wouldn wrong yes yet you your`

var stopSet = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(stopWords) {
		set[word] = true
	}
	return set
})

// isStopWord goes by spelling and not by stem, which "theme" shares with "them".
func isStopWord(word []byte) bool {
	set, lower := stopSet(), strings.ToLower(string(word))
	for _, ending := range []string{"", "s", "ed", "ing"} {
		if stem, ok := strings.CutSuffix(lower, ending); ok && set[stem] && (ending == "" || len(stem) > 3) {
			return true
		}
	}
	return false
}
