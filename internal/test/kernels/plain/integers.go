package plain

import "math/bits"

// GCD runs Euclid's algorithm on 32 pairs.
func GCD(seed uint32) (digest uint32) {
	for range 32 {
		a, b := next(seed), seed>>3
		for seed = a; b != 0; {
			a, b = b, a%b
		}
		digest = mix(digest, a)
	}
	return digest
}

// Collatz counts the steps of 16 trajectories.
func Collatz(seed uint32) (steps uint32) {
	for range 16 {
		seed = next(seed)
		for n := uint64(seed>>20) + 1; n != 1; steps++ {
			if n%2 == 0 {
				n /= 2
			} else {
				n = 3*n + 1
			}
		}
	}
	return steps
}

// Sieve digests the primes below 512.
func Sieve(seed uint32) uint32 {
	var composite [512]bool
	for n := 2; n < len(composite); n++ {
		if composite[n] {
			continue
		}
		seed = mix(seed, uint32(n))
		for multiple := n * n; multiple < len(composite); multiple += n {
			composite[multiple] = true
		}
	}
	return seed
}

// ModPow raises to a 64-bit power modulo 2^61 - 1.
func ModPow(seed uint32) uint32 {
	result, base := uint64(1), uint64(seed)+2
	for exponent := base * 0x9e3779b97f4a7c15; exponent != 0; exponent >>= 1 {
		if exponent&1 != 0 {
			result = mulMod(result, base)
		}
		base = mulMod(base, base)
	}
	return fold(result)
}

func mulMod(a, b uint64) uint64 {
	const prime = 1<<61 - 1
	high, low := bits.Mul64(a, b)
	sum := high<<3 | low>>61 + low&prime
	if sum >= prime {
		sum -= prime
	}
	return sum
}

// EditDistance compares two strings of 24 letters, one row at a time.
func EditDistance(seed uint32) uint32 {
	var a, b [24]byte
	var row [25]int32
	for i := range a {
		seed = next(seed)
		a[i], b[i], row[i+1] = byte(seed>>30), byte(seed>>20)&3, int32(i+1)
	}
	for i := range a {
		diagonal := row[0]
		row[0]++
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return mix(uint32(row[24]), uint32(row[12]))
}

// Queens counts the solutions for six queens, less those that the seed bars, by recursion.
func Queens(seed uint32) uint32 { return placeQueens(0, 1<<(seed%8), 0) }

func placeQueens(columns, rising, falling uint32) (count uint32) {
	const full = 1<<6 - 1
	if columns == full {
		return 1
	}
	for free := full &^ (columns | rising | falling); free != 0; free &= free - 1 {
		queen := uint32(1) << (bits.TrailingZeros32(free) & 31)
		count += placeQueens(columns|queen, (rising|queen)<<1, (falling|queen)>>1)
	}
	return count
}

// Machine interprets 256 random instructions of a machine with four registers.
func Machine(seed uint32) uint32 {
	a, b, c, d := int32(seed), int32(1), int32(2), int32(3)
	for range 256 {
		seed = next(seed)
		switch seed >> 29 {
		case 0:
			a += b
		case 1:
			a, b = b, a
		case 2:
			a, b, c, d = b, c, d, a
		case 3:
			c ^= a >> 3
		case 4:
			d = d*5 - c
		case 5:
			b = int32(int16(seed))
		default:
			c, d = max(c, d), min(c, d)
		}
	}
	return uint32(a ^ b + c ^ d)
}

// ShortestPaths is Floyd and Warshall's algorithm on ten nodes.
func ShortestPaths(seed uint32) (digest uint32) {
	var distance [10][10]uint32
	for i := range 10 {
		for j := range 10 {
			seed = next(seed)
			distance[i][j] = seed >> 22
		}
	}
	for k := range 10 {
		for i := range 10 {
			for j := range 10 {
				if through := distance[i][k] + distance[k][j]; through < distance[i][j] {
					distance[i][j] = through
				}
			}
		}
	}
	for i := range 10 {
		digest = mix(digest, distance[i][9-i])
	}
	return digest
}
