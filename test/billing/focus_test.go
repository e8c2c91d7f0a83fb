package billing

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/allocledger/allocledger/internal/testenv/must"
)

type focusRow map[string]string

// focusColumns has a pattern for each column of FOCUS 1.2 that we write. The first 21 are those that it makes mandatory.
var focusColumns = [][2]string{
	{"BilledCost", number}, {"BillingAccountId", ".+"}, {"BillingAccountName", ".*"}, {"BillingCurrency", "[A-Z]{3}"},
	{"BillingPeriodEnd", instant}, {"BillingPeriodStart", instant}, {"ChargeCategory", "Usage|Purchase|Tax|Credit|Adjustment"},
	{"ChargeClass", "|Correction"}, {"ChargeDescription", ".+"}, {"ChargePeriodEnd", instant}, {"ChargePeriodStart", instant},
	{"ContractedCost", number}, {"EffectiveCost", number}, {"InvoiceIssuerName", ".+"}, {"ListCost", number}, {"PricingQuantity", "|" + number},
	{"PricingUnit", unit}, {"ProviderName", ".+"}, {"PublisherName", ".+"}, {"ServiceCategory", "Compute|Other"}, {"ServiceName", ".+"},

	{"ChargeFrequency", "One-Time|Recurring|Usage-Based"}, {"ConsumedQuantity", "|" + number}, {"ConsumedUnit", unit}, {"InvoiceId", ".+"},
	{"ContractedUnitPrice", `|\d+(\.\d+)?`}, {"ListUnitPrice", `|\d+(\.\d+)?`}, {"SubAccountId", "[^<]*"}, {"SubAccountName", "[^<]*"},
}

const (
	number  = `-?\d+(\.\d+)?`
	instant = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`
	unit    = `|[A-Z]\w+-Hours`
)

// broken returns the rules between columns that a row breaks.
func (r focusRow) broken() (rules []string) {
	require := func(rule string, holds bool) {
		if !holds {
			rules = append(rules, rule)
		}
	}
	isUsage := r["ChargeCategory"] == "Usage"
	for _, column := range []string{"PricingQuantity", "PricingUnit", "ConsumedQuantity", "ConsumedUnit", "ListUnitPrice", "ContractedUnitPrice"} {
		require(column+" is given for usage, and only for that", (r[column] != "") == isUsage)
	}
	for _, kind := range []string{"List", "Contracted"} {
		want := exactly(r["BilledCost"])
		if isUsage {
			want = times(exactly(r[kind+"UnitPrice"]), exactly(r["PricingQuantity"]))
		}
		require(kind+"Cost is price times quantity, or else what is billed", exactly(r[kind+"Cost"]).Cmp(want) == 0)
	}
	require("a correction is of an earlier period", (r["ChargeClass"] == "Correction") == (r["ChargePeriodEnd"] <= r["BillingPeriodStart"]))
	require("periods run forwards", r["ChargePeriodStart"] < r["ChargePeriodEnd"] && r["BillingPeriodStart"] < r["BillingPeriodEnd"])
	require("nothing is amortised", r["EffectiveCost"] == r["BilledCost"])
	require("a sub-account has both id and name, or neither", (r["SubAccountId"] == "") == (r["SubAccountName"] == ""))
	return rules
}

func TestFOCUSFollowsTheSpecification(t *testing.T) {
	server, _ := closedScenario(t)
	table := must.Get(csv.NewReader(strings.NewReader(server.Run("statement", "show", "--month", "2026-02", "-o", "focus").Succeeds())).ReadAll())(t)
	header, total, corrections := table[0], exactly(""), 0
	if own := slices.IndexFunc(header, func(name string) bool { return strings.HasPrefix(name, "x_") }); own != len(focusColumns) || !slices.IsSorted(header[:own]) {
		t.Errorf("the columns are %v, and ours must come last", header)
	}
	for _, cells := range table[1:] {
		row := focusRow{}
		for i, name := range header {
			row[name] = cells[i]
		}
		for _, column := range focusColumns {
			if cell, given := row[column[0]]; !given || !regexp.MustCompile("^("+column[1]+")$").MatchString(cell) {
				t.Errorf("%s is %q", column[0], cell)
			}
		}
		if rules := row.broken(); rules != nil || row["BillingPeriodStart"] != "2026-01-31T23:00:00Z" {
			t.Errorf("%v breaks %q", row, rules)
		}
		total, corrections = plus(total, exactly(row["BilledCost"])), corrections+strings.Count(row["ChargeClass"], "Correction")
	}
	if total.FloatString(2) != "6009.93" || corrections != 4 {
		t.Errorf("the total is %s, with %d corrections", total.FloatString(2), corrections)
	}
}
