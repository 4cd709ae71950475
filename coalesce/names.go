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
func (c *Context) addName(g *group, def *ir.ValueDef) {
	if g.name != 0 && g.name != def.Hint {
		g.mixture |= c.bitOf(g.name) | c.bitOf(def.Hint)
	}
	if phi := def.Kind == ir.Param && def.Block != ir.Entry; g.name == 0 || phi && !g.namedByPhi {
		g.name, g.namedByPhi = def.Hint, phi
	}
}

func (c *Context) bitOf(name ir.Name) mixture {
	bit := slices.Index(c.mixedNames, name)
	switch {
	case bit >= 0:
		return 1 << bit
	case 1<<len(c.mixedNames) == otherNames:
		return otherNames
	}
	c.mixedNames = append(c.mixedNames, name)
	return 1 << (len(c.mixedNames) - 1)
}

// admits reports whether one of two mixtures with a name in common holds the
// other. It keeps {a, b} from {a, c}: b and c would share without removing a copy.
func (m mixture) admits(other mixture) bool {
	common := m & other &^ otherNames
	return common == m || common == other
}
