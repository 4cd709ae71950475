package fidelity

import (
	"regexp"
	"strings"
)

// GLSL describes what spirv-cross prints.
type GLSL struct {
	Locals       int
	Copies       int // assignments of one whole local or parameter to another
	CountedLoops int // for loops that declare their counter and have a condition
	EmptyBlocks  int

	// The locals that have a name from the source, by function and name.
	named, read map[[2]string]int
}

// ReadGLSL counts the output of spirv-cross.
func ReadGLSL(text string) GLSL {
	var (
		function    = regexp.MustCompile(`(?ms)^\w[^\n;(]*?(\w+)\(([^\n]*)\)\n\{\n(.*?)^\}`)
		countedLoop = regexp.MustCompile(`for \(\w+ [^;]+;[^;]+;`)
		emptyBlock  = regexp.MustCompile(`\{\s*\}`)
	)
	g := GLSL{named: map[[2]string]int{}, read: map[[2]string]int{}}
	reader := newBodyReader()
	for _, f := range function.FindAllStringSubmatch(text, -1) {
		reader.read(&g, f[1], f[2], f[3])
		g.CountedLoops += len(countedLoop.FindAllString(f[3], -1))
		g.EmptyBlocks += len(emptyBlock.FindAllString(f[3], -1))
	}
	return g
}

// Keeps returns how many of the named locals that before reads are locals of g too.
func (g GLSL) Keeps(before GLSL) (n int) {
	for name, count := range before.read {
		n += min(count, g.named[name])
	}
	return n
}

type bodyReader struct{ parameter, declaration, declarator, assignment, word, madeUp, suffix *regexp.Regexp }

func newBodyReader() bodyReader {
	return bodyReader{
		parameter:   regexp.MustCompile(`(\w+)(?:\[\w+\])*(?:,|$)`),
		declaration: regexp.MustCompile(`(?m)^ +(for \()?(?:\w+ )*?(\w+) (\w+)(?:\[\w+\])*(?:;| = ([^;]*);)`),
		declarator:  regexp.MustCompile(`, (\w+) = `),
		assignment:  regexp.MustCompile(`[ (](\w+)(?:\[\w+\])* = (\w+)[;,)]`),
		word:        regexp.MustCompile(`(\w+)((?:\[\w+\])*;| = )?`),
		madeUp:      regexp.MustCompile(`^(_\d+|param|indexable|[mh]p_copy)(_\w+)?$`),
		suffix:      regexp.MustCompile(`_\d+$`),
	}
}

func (r bodyReader) read(g *GLSL, function, parameters, body string) {
	isVariable, mentions := map[string]bool{}, map[string]int{}
	for _, m := range r.parameter.FindAllStringSubmatch(parameters, -1) {
		isVariable[m[1]] = true
	}
	for _, m := range r.word.FindAllStringSubmatch(body, -1) {
		if m[2] != " = " {
			mentions[m[1]]++
		}
	}
	for _, m := range r.declaration.FindAllStringSubmatch(body, -1) {
		if m[2] == "return" {
			continue
		}
		if !strings.Contains(m[0], m[3]+" = ") {
			mentions[m[3]]--
		}
		names := []string{m[3]}
		for _, more := range r.declarator.FindAllStringSubmatch(m[4], -1) {
			names = append(names, more[1])
		}
		for _, name := range names {
			isVariable[name] = true
			g.Locals++
			if r.madeUp.MatchString(name) {
				continue
			}
			key := [2]string{function, r.suffix.ReplaceAllString(name, "")}
			g.named[key]++
			if mentions[name] > 0 {
				g.read[key]++
			}
		}
	}
	for _, m := range r.assignment.FindAllStringSubmatch(body, -1) {
		if isVariable[m[1]] && isVariable[m[2]] {
			g.Copies++
		}
	}
}
