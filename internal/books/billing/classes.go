package billing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/allocledger/allocledger/events"
)

// Prices is what a rate asks. Preempted is empty if it has none of its own.
type Prices struct{ Price, Preempted json.Number }

// Piece is what the terms say of an account, from an instant until the next piece.
type Piece struct {
	From   int64
	Team   string
	Prices map[string]Prices // by resource
}

// Class is all accounts that the terms treat alike throughout a window. Its first piece begins with that.
type Class struct {
	Cluster, Label string // empty where only teams were asked for
	Pieces         []Piece
}

// At returns the piece that holds at an instant of the window.
func (c *Class) At(at int64) *Piece {
	index, found := slices.BinarySearchFunc(c.Pieces, at, func(p Piece, at int64) int { return cmp.Compare(p.From, at) })
	if !found {
		index--
	}
	return &c.Pieces[max(index, 0)]
}

// Cuts returns the instants inside the window at which a piece begins.
func (c *Class) Cuts() (cuts []int64) {
	for _, piece := range c.Pieces[1:] {
		cuts = append(cuts, piece.From)
	}
	return cuts
}

// Split visits the parts of a stretch of the window.
func (c *Class) Split(from, to int64, visit func(piece *Piece, length int64)) {
	for i := range c.Pieces {
		end := to
		if i+1 < len(c.Pieces) {
			end = min(to, c.Pieces[i+1].From)
		}
		if length := end - max(from, c.Pieces[i].From); length > 0 {
			visit(&c.Pieces[i], length)
		}
	}
}

// Classifier sorts accounts into classes.
type Classifier struct {
	Classes []*Class

	owners, rates *rivals
	from, to      int64
	priced        bool
	known         map[string]int // by the terms that an account meets, and by the pieces that they give
}

// Classifier returns one for a window. Unless it is to be priced, it tells only teams apart.
func (t *Terms) Classifier(from, to int64, priced bool) *Classifier {
	c := &Classifier{from: from, to: max(to, from+1), priced: priced, known: map[string]int{}}
	c.owners, c.rates = c.rivalsOf(t.Owners), c.rivalsOf(nil)
	if priced {
		c.rates = c.rivalsOf(slices.Concat(slices.Collect(maps.Values(t.Rates))...))
	}
	return c
}

// rivals are some terms that hold at some time in the window. Accounts that differ only where none of them looks meet the same ones.
type rivals struct {
	terms                    []Term
	label, queue, user, tags bool
	met                      map[[5]string][]Term
}

func (c *Classifier) rivalsOf(terms []Term) *rivals {
	r := &rivals{met: map[[5]string][]Term{}}
	for _, term := range terms {
		if scope, from := ScopeOf(term), ""; Overlaps(term, c.from, c.to) {
			if owner, names := term.Event.Fact.(*events.Ownership); names {
				from = owner.TeamFrom
			}
			r.terms, r.label, r.tags = append(r.terms, term), r.label || scope.Label != nil, r.tags || scope.Tags != nil || strings.HasPrefix(from, "tag.")
			r.queue, r.user = r.queue || scope.Queue != "" || from == "queue", r.user || scope.User != "" || from == "user"
		}
	}
	return r
}

func (r *rivals) metBy(a *Account) []Term {
	key := [5]string{a.Cluster}
	for i, looks := range [...]bool{r.label, r.queue, r.user} {
		if looks {
			key[i+1] = [...]string{a.Label, a.Queue, a.User}[i]
		}
	}
	if r.tags {
		key[4] = fmt.Sprintf("%q", a.Tags)
	}
	if _, known := r.met[key]; !known {
		r.met[key] = a.Meeting(r.terms, math.MinInt64, Forever)
	}
	return r.met[key]
}

// Classify returns the place of an account's class among the Classes.
func (c *Classifier) Classify(a *Account) int {
	class := new(Class)
	if c.priced {
		class.Cluster, class.Label = a.Cluster, a.Label
	}
	owners, rates := c.owners.metBy(a), c.rates.metBy(a)
	met := []byte("met" + class.Cluster + "\x00" + class.Label + "\x00")
	for _, term := range owners {
		met = append(append(strconv.AppendInt(met, term.Sequence, 10), "\x00"+a.TeamUnder(term.Event.Fact.(*events.Ownership))...), 0)
	}
	for _, term := range rates {
		met = append(strconv.AppendInt(met, term.Sequence, 10), ' ')
	}
	if index, known := c.known[string(met)]; known {
		return index
	}
	for _, at := range changes(slices.Concat(owners, rates), c.from, c.to) {
		piece := pieceOf(a, owners, rates, at)
		if last := len(class.Pieces) - 1; last < 0 || class.Pieces[last].Team != piece.Team || !maps.Equal(class.Pieces[last].Prices, piece.Prices) {
			class.Pieces = append(class.Pieces, piece)
		}
	}
	signature := []byte("\x00" + class.Cluster + "\x00" + class.Label) // No name has a NUL.
	for _, piece := range class.Pieces {
		signature = append(strconv.AppendInt(append(signature, 0, 0), piece.From, 10), "\x00"+piece.Team...)
		for _, resource := range slices.Sorted(maps.Keys(piece.Prices)) {
			signature = append(signature, "\x00"+resource+"\x00"+string(piece.Prices[resource].Price+" "+piece.Prices[resource].Preempted)...)
		}
	}
	index, known := c.known[string(signature)]
	if !known {
		index, c.Classes = len(c.Classes), append(c.Classes, class)
	}
	c.known[string(met)], c.known[string(signature)] = index, index
	return index
}

func pieceOf(a *Account, owners, rates []Term, at int64) Piece {
	piece := Piece{From: at, Prices: map[string]Prices{}}
	if owner := winner[*events.Ownership](owners, at); owner != nil {
		piece.Team = a.TeamUnder(owner)
	}
	for _, term := range slices.Backward(rates) {
		if rate := term.Event.Fact.(*events.Rate); Overlaps(term, at, at+1) {
			piece.Prices[rate.Resource] = Prices{rate.Price, rate.PreemptedPrice}
		}
	}
	return piece
}
