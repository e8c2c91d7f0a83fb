package tables

import (
	"cmp"
	"slices"

	"github.com/allocledger/allocledger/internal/books/recall"
	"github.com/allocledger/allocledger/internal/log/journal"
)

func (h *history) Identities(identities []recall.Identity) ([][]recall.Use, error) {
	hashes := make([]int64, 0, len(identities))
	var recent []*pendingRecord
	for _, identity := range identities {
		if hash := journal.IdentityHash(identity); h.seen.add(uint64(hash)) {
			hashes, recent = append(hashes, hash), h.pending.withIdentity(hash, recent)
		}
	}
	found, err := h.storedUses(hashes)
	for i := 0; i < len(recent) && err == nil; i++ {
		use := recall.Use{Conflicted: recent[i].conflicted}
		use.Entry, err = decodeEntry(recent[i].sequence, recent[i].bytes)
		found = append(found, use)
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	slices.SortFunc(found, func(a, b recall.Use) int { return cmp.Compare(a.Sequence, b.Sequence) })
	byIdentity := map[recall.Identity][]recall.Use{}
	// Where the tables and a batch have the same record, any void of it is in a batch too.
	for _, use := range slices.CompactFunc(found, func(a, b recall.Use) bool { return a.Sequence == b.Sequence }) {
		use.Voided = use.Voided || h.pending.voided(use.Sequence)
		identity := recall.IdentityOf(use.Event)
		byIdentity[identity] = append(byIdentity[identity], use)
	}
	uses := make([][]recall.Use, len(identities))
	for i, identity := range identities {
		uses[i] = byIdentity[identity]
	}
	return uses, nil
}

func (h *history) storedUses(hashes []int64) (uses []recall.Use, err error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	var use recall.Use
	// The subquery hides the hashes from the planner, which would weigh them one by one.
	err = h.eachEntry(`SELECT sequence, record, outcome = 'conflict', `+isVoided+`
		FROM (SELECT * FROM journal WHERE identity = ANY (ARRAY(SELECT unnest($1::bigint[]))) OFFSET 0) j
		WHERE outcome IN ('applied', 'nothing_to_void', 'conflict')`,
		[]any{hashes}, []any{&use.Conflicted, &use.Voided}, func(entry recall.Entry) {
			use.Entry = entry
			uses = append(uses, use)
		})
	return uses, err
}
