package property

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/allocledger/allocledger/internal/cli/client"
	"github.com/allocledger/allocledger/internal/reports/planning"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/reports/state"
	"github.com/allocledger/allocledger/test/model"
)

// facts is an answer taken apart: each leaf of its JSON, by its row's key and its path.
// Zeros and empty values are left out, as the API may leave them out.
type facts map[string]string

// addFacts adds a row. A second row under one key is a fact of its own.
func addFacts[Row any](all facts, key string, row Row) {
	for all[key] != "" {
		key += " again"
	}
	all[key] = "listed"
	encoded, err := json.Marshal(row)
	if err != nil {
		panic(err)
	}
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(encoded)); ; {
		token, err := decoder.ReadToken()
		if err != nil {
			return
		}
		parent, position := decoder.StackIndex(decoder.StackDepth())
		if isName := parent == '{' && position%2 == 1; !isName && strings.ContainsRune(`"0t`, rune(token.Kind())) {
			text := token.String()
			all.addLeaf(key+" "+string(decoder.StackPointer()), text)
		}
	}
}

func (f facts) addLeaf(path, text string) {
	instant, err := time.Parse(time.RFC3339, text)
	switch {
	case strings.HasSuffix(path, "/sentence"): // It only words the other fields.
	case err == nil && !instant.IsZero():
		f[path] = instant.UTC().Format(time.RFC3339Nano)
	// A utilization of zero is known, which differs from none.
	case err != nil && text != "" && (text != "0" || strings.Contains(path, "/utilization/")):
		f[path] = text
	}
}

// ratios are the only figures that are floats. All others must agree to the last digit.
var ratios = []string{"/load", "/utilization/", "/share/", "_percent", "/normalized_pending"}

func agree(path, want, got string) bool {
	if want == got || want == "" || got == "" || !slices.ContainsFunc(ratios, func(name string) bool { return strings.Contains(path, name) }) {
		return want == got
	}
	a, _ := strconv.ParseFloat(want, 64)
	b, _ := strconv.ParseFloat(got, 64)
	return math.Abs(a-b) <= 1e-9*a
}

// differ lists the first few facts that disagree, and is empty if there are none.
func differ(want, got facts) string {
	if maps.Equal(want, got) {
		return ""
	}
	both := maps.Clone(want)
	maps.Copy(both, got)
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if !agree(path, want[path], got[path]) {
			lines = append(lines, fmt.Sprintf("%s: -%.200s +%.200s\n", path, want[path], got[path]))
		}
	}
	if shown := 12; len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("and %d more\n", len(lines)-shown))
	}
	return strings.Join(lines, "")
}

// reportCheck compares one report's rows. The function describe adds what the rules fix about a row to the facts.
func reportCheck[Row any](
	name string, spec report.Spec, invent func(asker) model.Query,
	answer func(*model.Ledger, model.Query) []Row, describe func(facts, Row),
) *check {
	return &check{name, invent, func(in *installation, books *model.Ledger, q question) string {
		result, err := allPages[Row](in, spec, q.values())
		if isRightlyUnknown(books, err) {
			return ""
		}
		books = q.pin(books)
		// An application that no cluster knows is not found, where other reports have no rows.
		if problem, ok := errors.AsType[*report.Problem](err); ok && spec.Name == state.Apps.Name && problem.Status == http.StatusNotFound {
			result, err = &report.Result[Row]{Frame: report.Frame{Sequence: books.Sequence()}}, nil
		}
		if err != nil {
			return "the ledger refused: " + err.Error()
		}
		if spec.Name == planning.Waits.Name && books.HasTiedStates(q.Query) {
			return ""
		}
		want, got := factsOf(answer(books, q.Query), describe), factsOf(result.Rows, describe)
		want["sequence"], got["sequence"] = fmt.Sprint(books.Sequence()), fmt.Sprint(result.Sequence)
		if spec.Name == state.Labels.Name || spec.Name == state.Headrooms.Name {
			maps.Copy(want, clusterSums(result.Rows))
			maps.Copy(got, clusterSums(result.Clusters))
		} else if len(q.By) > 0 && spec.Name == planning.Peaks.Name {
			q.By = nil
			for path, figure := range factsOf(answer(books, q.Query), describe) {
				want["total "+path] = figure
			}
			for path, figure := range factsOf(result.Totals, describe) {
				got["total "+path] = figure
			}
		}
		return differ(want, got)
	}}
}

var unknownName = regexp.MustCompile(`never seen the (\w+) "(.*?)"`)

// isRightlyUnknown holds for the refusal of a name that no posting of the whole log has.
func isRightlyUnknown(books *model.Ledger, refusal error) bool {
	found := unknownName.FindStringSubmatch(fmt.Sprint(refusal))
	if found == nil {
		return false
	} else if found[1] == "reason" {
		return found[2] == "finished" && !books.HasEndReason(found[2]) // The others that are asked about are always known.
	}
	for _, record := range books.History(model.Query{}) {
		known := []string{"cluster " + record.Cluster}
		for _, p := range record.Postings {
			known = append(known, "label "+p.Label, "user "+p.User)
			for name, value := range p.Tags {
				known = append(known, "tag "+name, "tag "+name+"="+value)
			}
			for name := range p.Resources {
				known = append(known, "resource "+name)
			}
			if strings.HasPrefix(p.Queue+".", found[2]+".") {
				known = append(known, "queue "+found[2])
			}
		}
		if slices.Contains(known, found[1]+" "+found[2]) && record.Type != "rules.adopted" {
			return false
		}
	}
	return true
}

var additive = regexp.MustCompile(`^ /(capacity/|allocated/|reserved/|pending|available/|overcommitted/|active_|fits$)`)

func clusterSums[Row any](rows []Row) facts {
	sums, unknown := facts{}, map[string]bool{}
	defer maps.DeleteFunc(sums, func(sum, _ string) bool {
		cluster, path, _ := strings.Cut(strings.TrimPrefix(sum, "the sum of "), " /")
		return unknown[cluster] && (path == "fits" || strings.HasPrefix(path, "available"))
	})
	for _, row := range rows {
		leaves := facts{}
		addFacts(leaves, "", row)
		if reflect.ValueOf(row).FieldByName("Available").IsNil() {
			unknown[leaves[" /cluster"]] = true
		}
		for path, figure := range leaves {
			if sum := "the sum of " + leaves[" /cluster"] + path; additive.MatchString(path) {
				pair := report.Amounts{"earlier": json.Number(sums[sum]), "this": json.Number(figure)}
				sums[sum] = new(big.Rat).Add(pair.Rat("earlier"), pair.Rat("this")).FloatString(3)
			}
		}
	}
	return sums
}

func factsOf[Row any](rows []Row, describe func(facts, Row)) facts {
	all := facts{}
	for _, row := range rows {
		describe(all, row)
	}
	return all
}

func allPages[Row any](in *installation, spec report.Spec, values url.Values) (*report.Result[Row], error) {
	var rows []Row
	for {
		page, err := client.Get[Row](in.Context(), in.api, spec, values)
		if err != nil {
			return nil, err
		}
		if rows = append(rows, page.Rows...); page.Next == "" {
			page.Rows = rows
			return page, nil
		}
		if page.Next == values.Get("cursor") {
			return nil, fmt.Errorf("the cursor %s leads to itself", page.Next)
		}
		values.Set("cursor", page.Next)
	}
}
