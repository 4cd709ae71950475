package snapshot

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Printers number what has no name in order, so one more value would change every later line. In a
// snapshot, each such number is instead a hash of the lines around the name's first two mentions,
// with the numbers in them left out. It takes in as few lines as tell it from all other names,
// so an edit renames only what is right beside it.

const (
	digits = "0123456789"

	// shortFunction is the most lines of a function that keeps its numbers, which are easier to read.
	shortFunction = 40
	// mostContext is how many lines a name's number can depend on. Names that are alike that far are counted from the last that is not.
	mostContext = 16
)

// namer renames the sections of one snapshot, the input first. The others keep the names that they share with it.
type namer struct {
	ofInput  map[[2]string]bool // by function and name
	invented map[string]bool    // for the input, in any function: those may be inlined
}

func newNamer() *namer { return &namer{map[[2]string]bool{}, map[string]bool{}} }

// rename returns a section with stable numbers.
func (n *namer) rename(section string, text []byte) []byte {
	lines := splitLines(text)
	for _, s := range syntaxOf(section).scopes(lines) {
		if len(s.lines) <= shortFunction {
			continue
		}
		s.findNames(func(name string) bool {
			return section != inputSection && (n.invented[name] || n.ofInput[[2]string{s.function, name}])
		})
		for _, name := range s.number() {
			n.invented[name] = n.invented[name] || section == inputSection
		}
		s.rewrite()
	}
	return []byte(strings.Join(lines, ""))
}

// learn notes the names of the input as it is stored.
func (n *namer) learn(input []byte) {
	for _, s := range syntaxOf("ir").scopes(splitLines(input)) {
		s.findNames(func(string) bool { return false })
		for name := range s.names {
			n.ofInput[[2]string{s.function, name}] = true
		}
	}
}

// scope is lines in which a name means one thing.
type scope struct {
	*syntax
	function string
	lines    []string
	outside  map[string]bool // the words outside functions: a type or a register may be named like a block

	mentions [][]mention // by line
	shapes   []string    // by line: its words and signs, without numbers, locations or padding
	names    map[string]*numbered
	order    []*numbered
	taken    map[string]bool
}

type mention struct {
	start, end int // of the number, in its line
	name       *numbered
}

type numbered struct {
	stem     string
	places   []place // of its first two mentions that are no aside
	hash     uint64
	isUnique bool
	digits   string // its new number
}

type place struct{ line, mention int }

// scopes share the lines, and edit them in place.
func (s *syntax) scopes(lines []string) (scopes []*scope) {
	if s.oneScope {
		return []*scope{{syntax: s, lines: lines}}
	}
	outside, owners := map[string]bool{}, s.owners(lines)
	for i, line := range lines {
		if s.start.MatchString(line) {
			scopes = append(scopes, &scope{syntax: s, function: owners[i], lines: lines[i:i], outside: outside})
		}
		if len(scopes) > 0 {
			last := scopes[len(scopes)-1]
			last.lines = last.lines[:len(last.lines)+1]
		}
		if owners[i] == "" && s == syntaxOf("ir") {
			for _, word := range s.word.FindAllString(line, -1) {
				outside[word] = true
			}
		}
	}
	return scopes
}

func (s *scope) labels() map[string]bool {
	labels := map[string]bool{}
	if s.label == nil {
		return labels
	}
	for _, line := range s.lines {
		if label := s.label.FindStringSubmatch(line); label != nil && !s.outside[label[1]] && !s.outside[strings.TrimRight(label[1], digits)] {
			labels[label[1]] = true
		}
	}
	return labels
}

// findNames finds the mentions of the numbered names that are not to be kept.
func (s *scope) findNames(keep func(name string) bool) {
	labels := s.labels()
	s.names, s.taken = map[string]*numbered{}, map[string]bool{}
	s.mentions, s.shapes = make([][]mention, len(s.lines)), make([]string, len(s.lines))
	for i, line := range s.lines {
		var shape strings.Builder
		done := 0
		for _, at := range s.word.FindAllStringIndex(line, -1) {
			name := line[at[0]:at[1]]
			if !labels[name] {
				value := s.value.FindStringSubmatch(name)
				if value == nil {
					continue
				}
				name = value[1]
			}
			stem := strings.TrimRight(name, digits)
			start := at[1] - len(name) + len(stem)
			shape.WriteString(line[done:start])
			done = at[1]
			if line[at[0]] != s.ownSigil && keep(name) {
				s.taken[name] = true
			} else {
				s.mention(i, mention{start, at[1], s.named(name, stem)})
			}
		}
		s.shapes[i] = strings.Join(strings.Fields(location().ReplaceAllString(shape.String()+line[done:], "")), " ")
	}
}

// location matches the registers and stack slots of the back ends, which change more often than the code.
var location = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[ [][xwvqdshr]\d+\b(\.[xyzw]+)?|\[sp[^]]*]`)
})

func (s *scope) named(name, stem string) *numbered {
	if s.names[name] == nil {
		s.names[name] = &numbered{stem: stem}
		s.order = append(s.order, s.names[name])
	}
	return s.names[name]
}

func (s *scope) mention(line int, m mention) {
	if len(m.name.places) < 2 && (s.aside == nil || !s.aside.MatchString(s.lines[line])) {
		m.name.places = append(m.name.places, place{line, len(s.mentions[line])})
	}
	s.mentions[line] = append(s.mentions[line], m)
}

// tellApart hashes one more line into each name until no other has its hash, and marks those for which that was enough.
func (s *scope) tellApart() {
	pending := slices.DeleteFunc(slices.Clone(s.order), func(name *numbered) bool { return len(name.places) == 0 })
	for step := 0; step < mostContext && len(pending) > 0; step++ {
		alike := make(map[uint64]int, len(pending))
		for _, name := range pending {
			at := name.places[step%len(name.places)]
			name.hash = hash(name.hash, at.mention, s.shapes[max(at.line-step/len(name.places), 0)])
			alike[name.hash]++
		}
		pending = slices.DeleteFunc(pending, func(name *numbered) bool {
			name.isUnique = alike[name.hash] == 1
			return name.isUnique
		})
	}
}

// number gives each name its digits, and returns the new names.
func (s *scope) number() (names []string) {
	s.tellApart()
	var lastUnique uint64
	alike := map[uint64]int{}
	for _, name := range s.order {
		if name.isUnique {
			lastUnique = name.hash
		} else {
			class := hash(name.hash^lastUnique, 0, "")
			alike[class]++
			name.hash = hash(class, alike[class], "")
		}
		least := uint64(1000)
		if name.stem == "" {
			least *= 10 // there are many more of these
		}
		for ; name.digits == "" || s.taken[name.stem+name.digits]; least = min(10*least, 1e17) {
			name.hash = hash(name.hash, 0, "")
			name.digits = strconv.FormatUint(least+name.hash%(9*least), 10)
		}
		s.taken[name.stem+name.digits] = true
		names = append(names, name.stem+name.digits)
	}
	return names
}

func hash(before uint64, n int, text string) uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, before, n, text)
	return h.Sum64()
}

// labelThenComment matches assembly whose comment is lined up with those of the instructions.
var labelThenComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*?\S)(  +)(// .*\n?)$`)
})

func (s *scope) rewrite() {
	for i, old := range s.lines {
		var line strings.Builder
		done := 0
		for _, m := range s.mentions[i] {
			line.WriteString(old[done:m.start] + m.name.digits)
			done = m.end
		}
		if done == 0 {
			continue
		}
		s.lines[i] = line.String() + old[done:]
		if was, now := labelThenComment().FindStringSubmatch(old), labelThenComment().FindStringSubmatch(s.lines[i]); was != nil {
			s.lines[i] = fmt.Sprintf("%-*s  %s", len(was[1])+len(was[2])-2, now[1], now[3])
		}
	}
}
