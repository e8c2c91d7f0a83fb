package bills

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"time"

	"github.com/allocledger/allocledger/internal/books/billing"
	"github.com/allocledger/allocledger/internal/reports/render"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/calendar"
	"github.com/allocledger/allocledger/resources"
	"golang.org/x/text/currency"
)

// provider is who FOCUS is told makes and invoices every service, and the one billing account. Teams are its sub-accounts.
const provider = "allocledger"

// writeFOCUS writes a statement by version 1.2 of the FinOps Open Cost and Usage Specification. An empty cell is its null.
func writeFOCUS(w io.Writer, p *render.Page, result *report.Result[Line]) error {
	if unit, err := currency.ParseISO(result.Currency); err != nil || unit.String() != result.Currency || unit == currency.XXX {
		return fmt.Errorf("FOCUS needs a currency of ISO 4217, such as EUR, and %q is none; use -o csv", result.Currency)
	}
	zone, err := calendar.ParseZone(result.Zone)
	if err != nil {
		return err
	}
	rows, months := result.Rows, billing.Terms{Zone: zone}
	words := func(header string, cell func(Line) string) render.Column { return render.Words(header, rows, cell) }
	figure := func(header string, cell func(Line) json.Number) render.Column {
		return render.Figures(header, rows, func(l Line) string { return string(cell(l)) })
	}
	fixed := func(header, text string) render.Column { return words(header, func(Line) string { return text }) }
	instant := func(at int64) string { return time.UnixMilli(at).UTC().Format(time.RFC3339) }
	amount, quantity := func(l Line) json.Number { return l.Amount }, func(l Line) json.Number { return l.Quantity }
	return p.WritePlainCSV(w, []render.Column{
		figure("BilledCost", amount),
		fixed("BillingAccountId", provider),
		fixed("BillingAccountName", provider),
		fixed("BillingCurrency", result.Currency),
		fixed("BillingPeriodEnd", instant(result.To.UnixMilli())),
		fixed("BillingPeriodStart", instant(result.From.UnixMilli())),
		words("ChargeCategory", chargeCategory),
		words("ChargeClass", func(l Line) string { return render.If(l.Adjustment, "Correction") }),
		words("ChargeDescription", func(l Line) string { return cmp.Or(l.Reason, l.Unit+" ("+l.Kind+")") }),
		words("ChargeFrequency", func(l Line) string { return cmp.Or(render.If(l.Kind == billing.Charge, "One-Time"), "Usage-Based") }),
		words("ChargePeriodEnd", func(l Line) string { return instant(months.MonthNamed(l.Month).To) }),
		words("ChargePeriodStart", func(l Line) string { return instant(months.MonthNamed(l.Month).From) }),
		figure("ConsumedQuantity", quantity),
		words("ConsumedUnit", pricingUnit),
		figure("ContractedCost", listCost),
		figure("ContractedUnitPrice", unitPrice),
		figure("EffectiveCost", amount),
		fixed("InvoiceId", result.Closing.ID),
		fixed("InvoiceIssuerName", provider),
		figure("ListCost", listCost),
		figure("ListUnitPrice", unitPrice),
		figure("PricingQuantity", quantity),
		words("PricingUnit", pricingUnit),
		fixed("ProviderName", provider),
		fixed("PublisherName", provider),
		words("ServiceCategory", func(l Line) string { return cmp.Or(render.If(l.Kind == billing.Charge, "Other"), "Compute") }),
		words("ServiceName", func(l Line) string {
			return cmp.Or(render.If(l.Kind == billing.Charge, "Fees and credits"), "Cluster "+l.Cluster)
		}),
		words("SubAccountId", func(l Line) string { return l.Team }),
		words("SubAccountName", func(l Line) string { return l.Team }),
		words("x_Kind", func(l Line) string { return l.Kind }),
		words("x_Cluster", func(l Line) string { return l.Cluster }),
		words("x_Label", func(l Line) string { return *cmp.Or(l.Label, new("")) }),
		words("x_Resource", func(l Line) string { return l.Resource }),
	})
}

func chargeCategory(l Line) string {
	switch {
	case l.Kind != billing.Charge:
		return "Usage"
	case billing.Exactly(l.Amount).Sign() < 0:
		return "Credit"
	}
	return "Adjustment"
}

func unitPrice(l Line) json.Number {
	if l.Kind == billing.Unpriced {
		return "0"
	}
	return l.Price
}

// listCost is not rounded, since FOCUS wants it to equal the price times the quantity.
func listCost(l Line) json.Number {
	if l.Kind == billing.Charge {
		return l.Amount
	}
	const everyPlace = 18
	return report.Rounded(new(big.Rat).Mul(billing.Exactly(l.Price), billing.Exactly(l.Quantity)), everyPlace)
}

func pricingUnit(l Line) string {
	switch {
	case l.Kind == billing.Charge:
		return ""
	case resources.InBytes(l.Resource):
		return "GiB-Hours"
	case l.Resource == resources.CPU:
		return "Core-Hours"
	case l.Resource == resources.GPU:
		return "GPU-Hours"
	}
	return "Unit-Hours"
}
