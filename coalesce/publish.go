package coalesce

// publish makes the registers of the result.
func (p *placer) publish(result *Allocation, reuse bool) {
	registers, members := p.registers, p.members.Take(len(p.order), reuse)
	start := int32(0)
	for r := range registers {
		count := registers[r].members
		registers[r].members = start
		start += count
	}
	for _, v := range p.order {
		reg := &registers[result.RegOf[v]]
		members[reg.members] = v
		reg.members++
	}
	result.Registers = p.results.Take(len(registers), reuse)
	start = 0
	for r := range registers {
		reg, out := &registers[r], &result.Registers[r]
		out.Members, out.Key, out.Variable = members[start:reg.members:reg.members], p.key(members[start]), reg.variable
		if reg.mixture == 0 || p.options.Names != NamesIgnore {
			out.Name = reg.name
		}
		start = reg.members
	}
	result.Stats.Registers = len(registers)
}
