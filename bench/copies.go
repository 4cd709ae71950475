package main

import (
	"context"
	"fmt"

	"github.com/coalesce/coalesce/bench/slang"
	"github.com/coalesce/coalesce/coalesce"
	"github.com/coalesce/coalesce/ir"
	"github.com/coalesce/coalesce/phielim"
)

var scopes = []coalesce.Scope{coalesce.ScopePhi, coalesce.ScopeAll}

// tally sums the allocations of several functions by one method.
type tally struct {
	coalesce.Stats
	proven int
}

func (t *tally) add(s coalesce.Stats) {
	t.Registers += s.Registers
	t.Copies += s.Copies
	t.Cost += s.Cost
	t.LowerBound += s.LowerBound
	if s.Proven() {
		t.proven++
	}
}

// quality compares the methods on one input in one scope.
type quality struct{ none, slang, fast, exact, ignoringNames tally }

func measureQuality(ctx context.Context, funcs []*ir.Func, scope coalesce.Scope) (q quality, err error) {
	var c coalesce.Context
	methods := []struct {
		total   *tally
		options coalesce.Options
	}{
		{&q.exact, coalesce.Options{Scope: scope, Effort: coalesce.EffortExact}},
		{&q.ignoringNames, coalesce.Options{Scope: scope, Names: coalesce.NamesIgnore}},
		{&q.fast, coalesce.Options{Scope: scope}},
	}
	for _, f := range funcs {
		var allocation *coalesce.Allocation
		for _, method := range methods {
			if allocation, err = c.Allocate(ctx, f, method.options); err != nil {
				return q, err
			}
			method.total.add(allocation.Stats)
		}
		regOf, registers := slang.Reassign(allocation)
		q.slang.Registers += registers
		for _, a := range c.Affinities {
			q.none.add(coalesce.Stats{Copies: 1, Cost: a.Cost})
			if regOf[a.Src] != regOf[a.Dst] {
				q.slang.add(coalesce.Stats{Copies: 1, Cost: a.Cost})
			}
		}
	}
	return q, nil
}

// eachCase visits each input in both scopes.
func (b *bench) eachCase(ctx context.Context, inputs []input, visit func(*functions, coalesce.Scope) error) error {
	sets, err := b.load(ctx, inputs...)
	if err != nil {
		return err
	}
	for _, set := range sets {
		for _, scope := range scopes {
			if err := visit(set, scope); err != nil {
				return err
			}
		}
	}
	return nil
}

func copiesTable(ctx context.Context, b *bench) error {
	var copies, costs [][]any
	err := b.eachCase(ctx, append(unpromotedInputs(), allInputs()...), func(set *functions, scope coalesce.Scope) error {
		q, err := measureQuality(ctx, asValues(set.funcs), scope)
		copies = append(copies, []any{
			set.name, scope, q.none.Copies, q.slang.Copies, q.fast.Copies, q.exact.Copies, q.slang.Registers, q.fast.Registers, q.ignoringNames.Registers,
		})
		costs = append(costs, []any{
			set.name, scope, q.none.Cost, q.slang.Cost, q.fast.Cost, q.exact.Cost, q.exact.LowerBound,
			fmt.Sprintf("%.3f×", float64(max(1, q.fast.Cost))/float64(max(1, q.exact.LowerBound))),
			grouped(int64(q.exact.proven)) + " of " + grouped(int64(len(set.funcs))),
		})
		return err
	})
	if err != nil {
		return err
	}
	b.section("Copies and registers", "Totals over all functions, as plain SSA in which variables are only names. Slang's rule is the model in `bench/slang`. "+
		"An input marked *variables kept* is read without promoting its `Function` variables.")
	b.header("Input", "Scope", "Copies: no coalescing", "Slang's rule", "Default", "Exact", "Registers: Slang's rule", "Default", "Names ignored")
	for _, cells := range copies {
		b.row(cells...)
	}
	b.section("Cost", "Copies weighted by size and loop depth. The bound is the one that `--effort exact` proves; it is the optimum where every function is proven.")
	b.header("Input", "Scope", "No coalescing", "Slang's rule", "Default", "Exact", "Lower bound", "Default / bound", "Proven by exact")
	for _, cells := range costs {
		b.row(cells...)
	}
	return nil
}

func placementTable(ctx context.Context, b *bench) error {
	b.section("Placement of moves", "With names ignored and live ranges split. Moves include those of constants and those that break cycles. "+
		"Shared and dropped moves are saved beyond the counts of copies.")
	b.header("Input", "Scope", "Move cost", "Moves", "Early", "Cycle moves", "Split edges", "Shared", "Dropped", "On the colder side")
	var c phielim.Context
	return b.eachCase(ctx, allInputs(), func(set *functions, scope coalesce.Scope) error {
		var sum phielim.Stats
		for _, f := range set.funcs {
			plan, err := c.Eliminate(ctx, f, coalesce.Options{Scope: scope, Names: coalesce.NamesIgnore, Split: true})
			if err != nil {
				return err
			}
			sum.MoveCost += plan.Totals.MoveCost
			sum.Early += plan.Totals.Early
			sum.Moves += plan.Totals.Moves
			sum.CycleMoves += plan.Totals.CycleMoves
			sum.Splits += plan.Totals.Splits
			sum.Shared += plan.Totals.Shared
			sum.Dropped += plan.Totals.Dropped
			sum.Cold += plan.Totals.Cold
		}
		b.row(set.name, scope, sum.MoveCost, sum.Moves, sum.Early, sum.CycleMoves, sum.Splits, sum.Shared, sum.Dropped, sum.Cold)
		return nil
	})
}
