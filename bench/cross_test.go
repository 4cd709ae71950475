package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/coalesce/coalesce/internal/test/corpus"
	"github.com/coalesce/coalesce/internal/test/testenv"
)

func TestGLSLGetsShorterAndKeepsNames(t *testing.T) {
	testenv.Tool(t, "spirv-cross")
	for _, set := range crossSets {
		corpus.Shaders(t, set)
		counts, err := countGLSL(t.Context(), set)
		require.NoError(t, err)
		without, with := counts[0], counts[1]
		assert.Less(t, with.locals, without.locals, set)
		assert.Less(t, with.copies, without.copies, set)
		// A named variable that is read once becomes part of an expression, but anonymous ones must not take their place.
		assert.LessOrEqual(t, with.locals-with.named, without.locals-without.named, set)
		assert.GreaterOrEqual(t, with.named, without.named/2, set)
	}
}

func TestGLSLCounts(t *testing.T) {
	var c glslCounts
	c.add(`struct S
{
    float member;
};

float f(float x, inout float ys[2])
{
    float sum = x;
    float _12[2] = ys;
    precise vec2 _13;
    for (int i = 0, _14 = i; i < 3; i++, _14 = i)
    {
        float param_1 = sum + x;
        _13.x = sum;
        sum = uniformValue;
        sum = param_1;
    }
    return sum;
}
`)
	assert.Equal(t, glslCounts{locals: 6, named: 2, copies: 5}, c)
}
