package coalesce

import (
	"slices"

	"github.com/coalesce/coalesce/ir"
)

// mixture is the set of names that affinities brought together, and is empty for a single name.
type mixture uint32

// otherNames stands for the names that got no bit of their own.
const otherNames mixture = 1 << 31

// addName names a group after its first named phi, which is the source
// variable being assigned, or else after its first named member.
func (g *groups) addName(to *group, def *ir.ValueDef) {
	if to.name != 0 && to.name != def.Hint {
		to.mixture |= g.bitOf(to.name) | g.bitOf(def.Hint)
	}
	if phi := def.Kind == ir.Param && def.Block != ir.Entry; to.name == 0 || phi && !to.namedByPhi {
		to.name, to.namedByPhi = def.Hint, phi
	}
}

func (g *groups) bitOf(name ir.Name) mixture {
	bit := slices.Index(g.mixedNames, name)
	switch {
	case bit >= 0:
		return 1 << bit
	case 1<<len(g.mixedNames) == otherNames:
		return otherNames
	}
	g.mixedNames = append(g.mixedNames, name)
	return 1 << (len(g.mixedNames) - 1)
}

// admits reports whether one of two mixtures with a name in common holds the
// other. It keeps {a, b} from {a, c}: b and c would share without removing a copy.
func (m mixture) admits(other mixture) bool {
	common := m & other &^ otherNames
	return common == m || common == other
}
