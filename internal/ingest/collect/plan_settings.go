package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/internal/reports/report"
	"github.com/allocledger/allocledger/internal/values/decimal"
)

// sharePlaces is how many decimal places of a share the ledger keeps.
const sharePlaces = 18

func (p *plan) planSettings(ctx context.Context) error {
	if wanted := p.snapshot.Calculator; wanted != "" && wanted != cmp.Or(p.status.Calculator, events.CalculatorDominant) {
		p.configure(events.ClusterConfigured, events.Data{Calculator: wanted})
	}
	for _, label := range p.snapshot.Labels {
		if held, known := p.labels[label.Name]; !known || held.Exclusive != label.Exclusive {
			p.configure(events.LabelConfigured, events.Data{Label: &label.Name, Exclusive: &label.Exclusive})
		}
	}
	unlisted := maps.Clone(p.shares)
	for _, share := range p.snapshot.Shares {
		key := queueOnLabel{share.Queue, share.Label}
		delete(unlisted, key)
		// A share that is only the sum of the children's would follow them, so it is stated unless it is nothing.
		if held := p.shares[key]; !sameShare(held.Share, share.Fraction) || (!held.Configured && !sameShare(share.Fraction, "0")) {
			p.configureShare(key, share.Fraction)
		}
	}
	if !p.snapshot.Complete.Shares {
		return nil
	}
	for _, key := range slices.SortedFunc(maps.Keys(unlisted), queueOnLabel.compare) {
		if held := unlisted[key]; held.Configured && !sameShare(held.Share, "0") {
			if err := p.dropShare(ctx, key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plan) dropShare(ctx context.Context, key queueOnLabel) error {
	ours, err := p.ours("queue "+key.queue+"\x00"+key.label, func() (pastEvents, error) {
		found, err := p.history(ctx, report.Question{Type: events.QueueConfigured})
		return found.where(func(f pastEvent) bool {
			return key == queueOnLabel{f.about.Queue, events.NormalizeLabel(f.about.Label)}
		}), err
	})
	if ours {
		p.configureShare(key, "0")
	}
	return err
}

func (p *plan) configureShare(key queueOnLabel, share json.Number) {
	p.configure(events.QueueConfigured, events.Data{Queue: &key.queue, Label: &key.label, Share: share})
}

func (p *plan) configure(kind events.Type, data events.Data) {
	p.settings = append(p.settings, p.now.Event(kind, data))
}

func sameShare(a, b json.Number) bool {
	left, leftErr := decimal.Scale(string(cmp.Or(a, "0")), sharePlaces, 0)
	right, rightErr := decimal.Scale(string(cmp.Or(b, "0")), sharePlaces, 0)
	return leftErr == nil && rightErr == nil && left == right
}

func (a queueOnLabel) compare(b queueOnLabel) int {
	return cmp.Or(cmp.Compare(a.queue, b.queue), cmp.Compare(a.label, b.label))
}
