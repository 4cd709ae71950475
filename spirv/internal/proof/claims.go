package proof

// claim says that wherever both terms are defined, out is a value that in may be.
type claim struct {
	in, out   term
	precision precision
}

// precision is how RelaxedPrecision stands between the terms of a claim and the read that raised it.
type precision int32

const (
	exact    precision = iota
	excused            // the input may have lost precision on the way, so the output may too
	indebted           // the output may have, so the input must yet prove to
)

// read is an operand of the output whose claim has to be proven.
type read struct {
	claim   claim
	at      int32
	in, out uint32
}

// goal is a claim that is not obvious. It is taken to hold until each of its rules has been refuted.
type goal struct {
	claim
	rule    int32 // the one that is being tried
	waiters int32 // 1 + the first of those that rest on it
	cause   claim // the obvious falsehood behind its first refuted rule
}

type waiter struct{ goal, rule, next int32 }

// claims finds the greatest set of goals in which each follows from others by some rule,
// visiting only what the reads depend on (Liu and Smolka 1998). That such a set is true is
// an induction: a rule either goes to an earlier moment of the run, or to smaller terms.
type claims struct {
	reads    []read
	goals    []goal
	goalOf   table
	waiters  []waiter
	work     []int32
	premises []claim
}

type verdict uint8

const (
	open verdict = iota
	holds
	refuted
)

func (p *prover) require(in, out term, r read) {
	if c, v := p.simplify(claim{in: in, out: out}); v != holds {
		r.claim = c
		p.reads = appendDoubling(p.reads, r)
	}
}

// simplify moves relaxation out of a claim's terms, and judges it if that takes no rule.
func (p *prover) simplify(c claim) (claim, verdict) {
	if p.is(c.in, relaxTerm) {
		c.in, c.precision = p.defs[c.in].base, excused
	}
	if p.is(c.out, relaxTerm) {
		c.out = p.defs[c.out].base
		if c.precision == exact {
			c.precision = indebted
		}
	}
	if p.is(c.in, numberTerm) || p.is(c.out, numberTerm) {
		c.in, c.out = p.asIndex(c.in), p.asIndex(c.out)
	}
	switch {
	case c.in == anything, c.in == c.out && c.in != garbage && (c.precision != indebted || c.in == zero):
		return c, holds
	case p.defs[c.in].kind < phiTerm && p.defs[c.out].kind < phiTerm:
		return c, refuted
	}
	return c, open
}

func (p *prover) proveReads() {
	p.goals, p.waiters, p.goalOf = p.goals[:0], p.waiters[:0], newTable()
	for _, r := range p.reads {
		root := p.goalFor(r.claim)
		for len(p.work) > 0 && !p.isRefuted(root) {
			p.pursue(pop(&p.work))
		}
		if p.isRefuted(root) {
			p.failRead(r, p.goals[root].cause)
		}
	}
}

func (p *prover) failRead(r read, cause claim) {
	if cause.in == cause.out && cause.precision == indebted {
		fail("%s reads %%%d, which may be less precise than the input's %%%d", p.out.describe(r.at), r.out, r.in)
	}
	fail("%s reads %%%d, which is not proven to be the input's %%%d: it may come from %s instead of %s",
		p.out.describe(r.at), r.out, r.in, p.describe(cause.out), p.describe(cause.in))
}

// spareGoals is how many a function may take beyond those that its size accounts for.
const spareGoals = 1 << 23

func (p *prover) goalFor(c claim) int32 {
	next := int32(len(p.goals))
	g := p.goalOf.intern(hashOf(c.in, c.out), func(g int32) bool { return p.goals[g].claim == c }, next)
	if g != next {
		return g
	}
	if limit := spareGoals + len(p.out.words); len(p.goals) >= limit {
		fail("the proof is past its limit of %d claims", limit)
	}
	p.goals, p.work = appendDoubling(p.goals, goal{claim: c}), append(p.work, g)
	return g
}

func (p *prover) isRefuted(g int32) bool { return p.goals[g].rule == ruleCount }

// pursue rests a goal on the premises of its next rule that is not refuted. If there is none, those that rest on it move on.
func (p *prover) pursue(g int32) {
	for ; !p.isRefuted(g); p.goals[g].rule++ {
		p.premises = p.premises[:0]
		if p.apply(p.goals[g].rule, p.goals[g].claim) && p.restOnPremises(g) {
			return
		}
	}
	p.blame(g, p.goals[g].claim)
	for at := p.goals[g].waiters; at != 0; at = p.waiters[at-1].next {
		if w := p.waiters[at-1]; p.goals[w.goal].rule == w.rule {
			p.blame(w.goal, p.goals[g].cause)
			p.goals[w.goal].rule++
			p.work = append(p.work, w.goal)
		}
	}
}

func (p *prover) blame(g int32, cause claim) {
	if p.goals[g].cause.in == none && p.goals[g].rule != undefinedInput {
		p.goals[g].cause = cause
	}
}

// restOnPremises reports whether none of them is known to be false.
func (p *prover) restOnPremises(g int32) bool {
	undecided := p.premises[:0]
	for _, premise := range p.premises {
		switch c, v := p.simplify(premise); {
		case v == refuted:
			p.blame(g, c)
			return false
		case v == open && (len(undecided) == 0 || undecided[len(undecided)-1] != c):
			undecided = append(undecided, c)
		}
	}
	for _, c := range undecided {
		premise := p.goalFor(c)
		if p.isRefuted(premise) {
			p.blame(g, p.goals[premise].cause)
			return false
		}
		p.waiters = appendDoubling(p.waiters, waiter{g, p.goals[g].rule, p.goals[premise].waiters})
		p.goals[premise].waiters = int32(len(p.waiters))
	}
	return true
}
