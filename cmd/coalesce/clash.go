package main

import (
	"os"

	"github.com/coalesce/coalesce/internal/app/driver"
	"github.com/coalesce/coalesce/internal/app/outfile"
)

// claims finds an output that would replace an input or another output, however the two are spelt.
type claims struct {
	inputs  map[outfile.ID]string
	outputs map[outfile.ID]claim
}

type claim struct {
	content  string
	appended bool // to a stream, where it destroys nothing that went the same way
}

// refuseClashes checks every file that the run would write.
func (c *compilation) refuseClashes() error {
	all := claims{map[outfile.ID]string{}, map[outfile.ID]claim{}}
	for _, s := range c.sources {
		for _, path := range s.Files() {
			all.inputs[outfile.Identify(path)] = path
		}
	}
	paths := c.paths
	if paths == nil {
		paths = []string{c.output}
	}
	for i, path := range paths {
		// An input may be replaced by name, or by its own SPIR-V, which keeps all that the module held.
		content, inPlace := "the code", len(c.sources) == 1
		if c.paths != nil {
			content = c.sources[i].Path
			inPlace = c.Emit == driver.SPIRV && outfile.Identify(path) == outfile.Identify(content)
		}
		if err := all.add(path, content, inPlace); err != nil {
			return err
		}
		if declarations := c.goDeclarations(path); declarations != "" {
			if err := mayReplace(declarations); err != nil {
				return err
			}
			if err := all.add(declarations, "the declarations", true); err != nil {
				return err
			}
		}
	}
	if c.Header {
		if err := all.add(c.header, "the header", false); err != nil {
			return err
		}
	}
	if c.Stats {
		return all.add("-", "the statistics", true)
	}
	return nil
}

func (c claims) add(path, content string, inPlace bool) error {
	mine := claim{content, toStdout(path) || isSpecial(path)}
	if toStdout(path) {
		path = os.Stdout.Name()
	}
	id := outfile.Identify(path)
	if input, read := c.inputs[id]; read && !inPlace && !mine.appended {
		return usagef("%s would replace the input %s; give it another name", path, input)
	}
	if other, taken := c.outputs[id]; taken && (!mine.appended || !other.appended) {
		return usagef("both %s and %s would be written to %s", other.content, content, path)
	}
	c.outputs[id] = mine
	return nil
}
