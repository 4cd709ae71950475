package spirv

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/testenv"
)

func TestTreatmentsListTheGrammarOnce(t *testing.T) {
	data, err := os.ReadFile(testenv.Path(t, ".cache/tools/include/spirv/unified1/spirv.core.grammar.json"))
	if err != nil {
		testenv.Missing(t, "SPIR-V's grammar")
	}
	var grammar struct {
		Kinds []struct {
			Kind       string
			Enumerants []struct{ Enumerant string }
		} `json:"operand_kinds"`
	}
	require.NoError(t, json.Unmarshal(data, &grammar))
	names := map[string][]string{}
	for _, kind := range grammar.Kinds {
		for _, e := range kind.Enumerants {
			names[kind.Kind] = append(names[kind.Kind], e.Enumerant)
		}
	}
	for _, row := range treatments {
		assert.ElementsMatch(t, names[row.kind], strings.Fields(row.honoured+" "+row.harmless+" "+row.refused), row.noun)
	}
}
