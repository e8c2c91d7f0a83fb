package query

import (
	"cmp"
	"math/big"
	"strings"

	"github.com/allocledger/allocledger/events"
	"github.com/allocledger/allocledger/resources"
)

type labelName struct{ cluster, label string }

func (l labelName) compare(other labelName) int {
	return cmp.Or(strings.Compare(l.cluster, other.cluster), strings.Compare(l.label, other.label))
}

// settings is the configuration in force at an instant.
type settings struct {
	named       map[labelName]bool
	shared      map[labelName]bool // not exclusive
	shares      map[labelName]map[string]*big.Rat
	calculators map[string]string
	override    string
}

func (q *Question) settingsAt(at int64) (*settings, error) {
	all := &settings{
		named: map[labelName]bool{}, shared: map[labelName]bool{}, shares: map[labelName]map[string]*big.Rat{}, calculators: map[string]string{},
		override: choice(q.Params, "calculator", events.CalculatorDominant, events.CalculatorMemory),
	}
	if q.err != nil {
		return nil, q.err
	}
	var name labelName
	var kind, queue, value string
	s := q.statement()
	return all, s.each(`SELECT DISTINCT ON (cluster, kind, label, queue) cluster, kind, label, queue, value FROM settings s
		WHERE time <= `+number(at)+` AND sequence <= `+number(q.asOf)+` AND `+s.inCluster("cluster")+` AND `+q.voidedBy("s.sequence")+` IS NULL
		ORDER BY cluster, kind, label, queue, time DESC, sequence DESC`,
		[]any{&name.cluster, &kind, &name.label, &queue, &value}, func() error {
			switch kind {
			case "calculator":
				all.calculators[name.cluster] = value
				return nil
			case "exclusive":
				all.shared[name] = value == "false"
			case "share":
				if all.shares[name] == nil {
					all.shares[name] = map[string]*big.Rat{}
				}
				all.shares[name][queue], _ = new(big.Rat).SetString(value)
			}
			all.named[name] = true
			return nil
		})
}

func (s *settings) calculatorName(cluster string) string {
	return cmp.Or(s.override, s.calculators[cluster], events.CalculatorDominant)
}

func (s *settings) calculator(cluster string, capacity resources.Resources) resources.Calculator {
	if s.calculatorName(cluster) == events.CalculatorMemory {
		return resources.MemoryCalculator()
	}
	return resources.DominantCalculator(capacity)
}

// ratio compares two parts of a capacity by the cluster's calculator.
func (s *settings) ratio(cluster string, capacity, part, whole resources.Resources) float64 {
	return s.calculator(cluster, capacity).Divide(capacity, part, whole)
}

// share returns a queue's own share of a label, or else the sum of its children's.
func (s *settings) share(label labelName, queue string) (share *big.Rat, configured bool) {
	shares := s.shares[label]
	if own := shares[queue]; own != nil {
		return own, true
	}
	share = new(big.Rat)
	for descendant, part := range shares {
		// A descendant counts unless a queue between the two has a share, which then stands for it.
		for _, ancestor := range lineage(descendant)[1:] {
			if ancestor == queue {
				share.Add(share, part)
			}
			if shares[ancestor] != nil {
				break
			}
		}
	}
	return share, false
}

// guarantee rounds down in every resource, so that what the memory calculator does not enforce is still shown.
func (s *settings) guarantee(label labelName, queue string, capacity, step resources.Resources) resources.Resources {
	share, _ := s.share(label, queue)
	return resources.DominantCalculator(capacity).MultiplyAndNormalizeDown(capacity, share, step)
}

// lineage returns a queue and then its ancestors, nearest first.
func lineage(queue string) []string {
	queues := []string{queue}
	for dot := strings.LastIndexByte(queue, '.'); dot > 0; dot = strings.LastIndexByte(queue[:dot], '.') {
		queues = append(queues, queue[:dot])
	}
	return queues
}
