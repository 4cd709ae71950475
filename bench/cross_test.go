package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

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
