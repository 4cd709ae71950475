package plain

import "math"

// MatrixProduct multiplies two 8 × 8 matrices.
func MatrixProduct(seed uint32) (digest uint32) {
	var a, b, product [8][8]float32
	for i := range 8 {
		for j := range 8 {
			seed = next(seed)
			a[i][j], b[j][i] = unit(seed), unit(seed<<5)
		}
	}
	for i := range 8 {
		for j := range 8 {
			sum := float32(0)
			for k := range 8 {
				sum += float32(a[i][k] * b[k][j])
			}
			product[i][j] = sum
		}
	}
	for i := range 64 {
		digest = mixFloat(digest, product[i>>3][i&7])
	}
	return digest
}

// Determinant eliminates an 8 × 8 matrix with partial pivoting.
func Determinant(seed uint32) uint32 {
	var m [8][8]float64
	for i := range 64 {
		seed = next(seed)
		m[i>>3][i&7] = float64(int32(seed))
	}
	determinant := 1.0
	for column := range 8 {
		pivot := column
		for row := column + 1; row < 8; row++ {
			if math.Abs(m[row][column]) > math.Abs(m[pivot][column]) {
				pivot = row
			}
		}
		if pivot != column {
			m[pivot], m[column], determinant = m[column], m[pivot], -determinant
		}
		determinant *= m[column][column]
		for row := column + 1; row < 8; row++ {
			factor := m[row][column] / m[column][column]
			for k := column; k < 8; k++ {
				m[row][k] -= float64(factor * m[column][k])
			}
		}
	}
	return fold(math.Float64bits(determinant))
}

// Mandelbrot counts the iterations at 8 × 8 points.
func Mandelbrot(seed uint32) (digest uint32) {
	for i := range 64 {
		cx, cy := float32(float32(i&7)*0.3)-2+unit(seed), float32(float32(i>>3)*0.3)-1
		x, y, n := cx, cy, uint32(0)
		for ; n < 24 && float32(x*x)+float32(y*y) < 4; n++ {
			x, y = float32(x*x)-float32(y*y)+cx, float32(2*x*y)+cy
		}
		digest = mix(digest, n)
	}
	return digest
}

// Filter runs 256 samples through a biquad, whose delays shift along on each.
func Filter(seed uint32) (digest uint32) {
	var x1, x2, y1, y2 float32
	for range 256 {
		seed = next(seed)
		x := unit(seed)
		y := float32(0.2*x) + float32(0.4*x1) + float32(0.2*x2) + float32(0.37*y1) - float32(0.19*y2)
		x1, x2, y1, y2 = x, x1, y, y1
		digest = mix(digest, uint32(int32(y*32767)))
	}
	return digest
}

// Blur applies a five-point stencil to a 12 × 12 image.
func Blur(seed uint32) (digest uint32) {
	var image [144]float32
	for i := range image {
		seed = next(seed)
		image[i] = unit(seed)
	}
	for y := 1; y < 11; y++ {
		for x := 1; x < 11; x++ {
			at := 12*y + x
			around := image[at-1] + image[at+1] + image[at-12] + image[at+12]
			digest = mixFloat(digest, float32(0.5*image[at])+float32(0.125*around))
		}
	}
	return digest
}

type vector struct{ x, y, z float32 }

func (v vector) plus(w vector) vector { return vector{v.x + w.x, v.y + w.y, v.z + w.z} }

func (v vector) times(s float32) vector {
	return vector{float32(v.x * s), float32(v.y * s), float32(v.z * s)}
}

func (v vector) length() float32 {
	return float32(math.Sqrt(float64(float32(v.x*v.x) + float32(v.y*v.y) + float32(v.z*v.z))))
}

// Bodies moves five masses under gravity for four steps.
func Bodies(seed uint32) (digest uint32) {
	var bodies [5]struct{ position, velocity vector }
	for i := range bodies {
		seed = next(seed)
		bodies[i].position = vector{unit(seed), unit(seed << 7), unit(seed << 13)}
	}
	for range 4 {
		for i := range bodies {
			for j := range bodies {
				offset := bodies[j].position.plus(bodies[i].position.times(-1))
				distance := offset.length() + 0.1
				bodies[i].velocity = bodies[i].velocity.plus(offset.times(0.01 / (distance * distance * distance)))
			}
		}
		for i := range bodies {
			bodies[i].position = bodies[i].position.plus(bodies[i].velocity)
			digest = mixFloat(digest, bodies[i].position.length())
		}
	}
	return digest
}

// RayMarch steps 16 rays towards a sphere above a plane.
func RayMarch(seed uint32) (digest uint32) {
	for range 16 {
		seed = next(seed)
		direction := vector{unit(seed) - 0.5, unit(seed<<9) - 0.5, 1}
		direction = direction.times(1 / direction.length())
		travelled := float32(0)
		for step := 0; step < 24 && travelled < 20; step++ {
			point := vector{0, 0, -3}.plus(direction.times(travelled))
			distance := min(point.length()-1, point.y+1)
			if distance < 0.001 {
				break
			}
			travelled += distance
		}
		digest = mixFloat(digest, travelled)
	}
	return digest
}

// Pendulum integrates a damped swing for 64 steps by the classic Runge-Kutta method.
func Pendulum(seed uint32) uint32 {
	const h = 0.05
	x, v := float64(unit(seed))+1, 0.0
	for range 64 {
		v1, a1 := v, pull(x, v)
		v2 := v + float64(h/2*a1)
		a2 := pull(x+float64(h/2*v1), v2)
		v3 := v + float64(h/2*a2)
		a3 := pull(x+float64(h/2*v2), v3)
		v4 := v + float64(h*a3)
		a4 := pull(x+float64(h*v3), v4)
		x += float64(h / 6 * (v1 + v2 + v2 + v3 + v3 + v4))
		v += float64(h / 6 * (a1 + a2 + a2 + a3 + a3 + a4))
	}
	return fold(math.Float64bits(x) ^ math.Float64bits(v))
}

func pull(x, v float64) float64 { return float64(x*x*x/6) - x - float64(0.1*v) }
