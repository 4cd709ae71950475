package plain

// InsertionSort sorts 48 integers.
func InsertionSort(seed uint32) uint32 {
	xs := randomInts(seed)
	for i := 1; i < len(xs); i++ {
		x, j := xs[i], i
		for ; j > 0 && xs[j-1] > x; j-- {
			xs[j] = xs[j-1]
		}
		xs[j] = x
	}
	return digestInts(&xs)
}

// HeapSort sorts 48 integers through a pointer.
func HeapSort(seed uint32) uint32 {
	xs := randomInts(seed)
	for root := len(xs)/2 - 1; root >= 0; root-- {
		siftDown(&xs, root, len(xs))
	}
	for end := len(xs) - 1; end > 0; end-- {
		xs[0], xs[end] = xs[end], xs[0]
		siftDown(&xs, 0, end)
	}
	return digestInts(&xs)
}

func siftDown(heap *[48]int32, root, end int) {
	for child := 2*root + 1; child < end; root, child = child, 2*child+1 {
		if child+1 < end && heap[child] < heap[child+1] {
			child++
		}
		if heap[root] >= heap[child] {
			return
		}
		heap[root], heap[child] = heap[child], heap[root]
	}
}

// QuickSort sorts 48 integers with a stack of ranges.
func QuickSort(seed uint32) uint32 {
	type span struct{ low, high int32 }
	xs, stack := randomInts(seed), [48]span{{0, 47}}
	for depth := 1; depth > 0; {
		depth--
		part := stack[depth]
		if part.low >= part.high {
			continue
		}
		pivot, split := xs[part.high], part.low
		for i := part.low; i < part.high; i++ {
			if xs[i] < pivot {
				xs[i], xs[split] = xs[split], xs[i]
				split++
			}
		}
		xs[part.high], xs[split] = xs[split], pivot
		stack[depth], stack[depth+1] = span{part.low, split - 1}, span{split + 1, part.high}
		depth += 2
	}
	return digestInts(&xs)
}

// MergeSort sorts 48 integers bottom up, swapping two arrays after each pass.
func MergeSort(seed uint32) uint32 {
	from, to := randomInts(seed), [48]int32{}
	for width := 1; width < len(from); width *= 2 {
		for low := 0; low < len(from); low += 2 * width {
			middle, high := min(low+width, len(from)), min(low+2*width, len(from))
			for i, j, k := low, middle, low; k < high; k++ {
				if j == high || i < middle && from[i] <= from[j] {
					to[k] = from[i]
					i++
				} else {
					to[k] = from[j]
					j++
				}
			}
		}
		from, to = to, from
	}
	sorted := from
	return digestInts(&sorted)
}

// BinarySearch looks up 64 keys among 128.
func BinarySearch(seed uint32) (digest uint32) {
	var keys [128]uint16
	for i := 1; i < len(keys); i++ {
		seed = next(seed)
		keys[i] = keys[i-1] + uint16(seed>>24)
	}
	for range 64 {
		seed = next(seed)
		low, high := 0, len(keys)
		for low < high {
			if middle := int(uint(low+high) >> 1); keys[middle] < uint16(seed>>18) {
				low = middle + 1
			} else {
				high = middle
			}
		}
		digest = mix(digest, uint32(low))
	}
	return digest
}
