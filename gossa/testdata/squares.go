package squares

func Squares() (table [8]int32) {
	for i := int32(0); i < 8; i++ {
		table[i] = i * i
	}
	return table
}
