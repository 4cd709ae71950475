package plain

import "math/bits"

// FNV is the 64-bit FNV-1a hash of 256 bytes.
func FNV(seed uint32) uint32 {
	hash := uint64(14695981039346656037)
	for range 256 {
		seed = next(seed)
		hash = (hash ^ uint64(uint8(seed>>24))) * 1099511628211
	}
	return fold(hash)
}

// CRC builds the table of CRC-32 and runs 128 bytes through it.
func CRC(seed uint32) uint32 {
	var table [256]uint32
	for i := range table {
		entry := uint32(i)
		for range 8 {
			if entry&1 != 0 {
				entry = entry>>1 ^ 0xedb88320
			} else {
				entry >>= 1
			}
		}
		table[i] = entry
	}
	crc := ^uint32(0)
	for range 128 {
		seed = next(seed)
		crc = table[uint8(crc)^uint8(seed>>24)] ^ crc>>8
	}
	return ^crc
}

// Adler is the Adler-32 checksum of 256 bytes.
func Adler(seed uint32) uint32 {
	low, high := uint32(1), uint32(0)
	for range 256 {
		seed = next(seed)
		low = (low + seed>>24) % 65521
		high = (high + low) % 65521
	}
	return high<<16 | low
}

// Murmur is the 32-bit MurmurHash3 of 128 words.
func Murmur(seed uint32) uint32 {
	hash := seed
	for range 128 {
		seed = next(seed)
		hash ^= bits.RotateLeft32(seed*0xcc9e2d51, 15) * 0x1b873593
		hash = bits.RotateLeft32(hash, 13)*5 + 0xe6546b64
	}
	hash ^= 512
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}

// Sip runs 64 rounds of SipHash's permutation.
func Sip(seed uint32) uint32 {
	v0, v1, v2, v3 := uint64(0x736f6d6570736575), uint64(0x646f72616e646f6d), uint64(0x6c7967656e657261), uint64(0x7465646279746573)
	for range 64 {
		seed = next(seed)
		v3 ^= uint64(seed)
		v0, v2 = v0+v1, v2+v3
		v1, v3 = bits.RotateLeft64(v1, 13)^v0, bits.RotateLeft64(v3, 16)^v2
		v0, v2 = bits.RotateLeft64(v0, 32)+v3, v2+v1
		v1, v3 = bits.RotateLeft64(v1, 17)^v2, bits.RotateLeft64(v3, 21)^v0
		v0, v2 = v0^uint64(seed), bits.RotateLeft64(v2, 32)
	}
	return fold(v0 ^ v1 ^ v2 ^ v3)
}

// SHA is SHA-256's compression with generated round constants. Its eight words rotate through one loop.
func SHA(seed uint32) uint32 {
	var w [64]uint32
	for i := range 16 {
		seed = next(seed)
		w[i] = seed
	}
	for i := 16; i < 64; i++ {
		x, y := w[i-15], w[i-2]
		w[i] = w[i-16] + w[i-7] + (bits.RotateLeft32(x, -7) ^ bits.RotateLeft32(x, -18) ^ x>>3) +
			(bits.RotateLeft32(y, -17) ^ bits.RotateLeft32(y, -19) ^ y>>10)
	}
	a, b, c, d, e, f, g, h := w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
	for i := range 64 {
		seed = next(seed)
		t1 := h + (bits.RotateLeft32(e, -6) ^ bits.RotateLeft32(e, -11) ^ bits.RotateLeft32(e, -25)) + (e&f ^ g&^e) + seed + w[i]
		t2 := (bits.RotateLeft32(a, -2) ^ bits.RotateLeft32(a, -13) ^ bits.RotateLeft32(a, -22)) + (a&b ^ a&c ^ b&c)
		a, b, c, d, e, f, g, h = t1+t2, a, b, c, d+t1, e, f, g
	}
	return a ^ b + c ^ d + e ^ f + g ^ h
}

// ChaCha is the ChaCha20 block function, with sixteen words live throughout.
func ChaCha(seed uint32) uint32 {
	x0, x1, x2, x3 := uint32(0x61707865), uint32(0x3320646e), uint32(0x79622d32), uint32(0x6b206574)
	x4, x5, x6, x7, x8, x9 := seed, seed+1, seed*3, seed^5, seed>>3, seed<<7
	x10, x11, x12, x13, x14, x15 := ^seed, -seed, seed+9, seed*11, seed^13, seed-15
	for range 10 {
		x0, x4, x8, x12 = quarterRound(x0, x4, x8, x12)
		x1, x5, x9, x13 = quarterRound(x1, x5, x9, x13)
		x2, x6, x10, x14 = quarterRound(x2, x6, x10, x14)
		x3, x7, x11, x15 = quarterRound(x3, x7, x11, x15)
		x0, x5, x10, x15 = quarterRound(x0, x5, x10, x15)
		x1, x6, x11, x12 = quarterRound(x1, x6, x11, x12)
		x2, x7, x8, x13 = quarterRound(x2, x7, x8, x13)
		x3, x4, x9, x14 = quarterRound(x3, x4, x9, x14)
	}
	return x0 ^ x1 + x2 ^ x3 + x4 ^ x5 + x6 ^ x7 + x8 ^ x9 + x10 ^ x11 + x12 ^ x13 + x14 ^ x15
}

func quarterRound(a, b, c, d uint32) (_, _, _, _ uint32) {
	a += b
	d = bits.RotateLeft32(d^a, 16)
	c += d
	b = bits.RotateLeft32(b^c, 12)
	a += b
	d = bits.RotateLeft32(d^a, 8)
	c += d
	return a, bits.RotateLeft32(b^c, 7), c, d
}

// XTEA enciphers four chained blocks.
func XTEA(seed uint32) uint32 {
	key := [4]uint32{seed, next(seed), ^seed, seed * 31}
	left, right := seed>>1, seed<<1
	for range 4 {
		sum := uint32(0)
		for range 32 {
			left += (right<<4 ^ right>>5 + right) ^ (sum + key[sum&3])
			sum += 0x9e3779b9
			right += (left<<4 ^ left>>5 + left) ^ (sum + key[sum>>11&3])
		}
	}
	return left ^ right
}
