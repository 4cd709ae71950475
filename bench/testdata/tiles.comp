#version 450
// The product of two n by n matrices, through tiles in shared memory. Each invocation makes four of its elements.
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform P { float a; uint n; } p;
layout(binding = 0) readonly buffer In { float x[]; } src;
layout(binding = 1) writeonly buffer Out { float y[]; } dst;
shared float left[32][8], right[8][8];
void main() {
	uint column = gl_GlobalInvocationID.x, lx = gl_LocalInvocationID.x, ly = gl_LocalInvocationID.y;
	float sums[4] = float[](0, 0, 0, 0);
	for (uint tile = 0; tile < p.n; tile += 8) {
		for (uint r = 0; r < 4; r++) left[4 * ly + r][lx] = src.x[(4 * ly + r) * p.n + tile + lx];
		right[ly][lx] = src.x[(p.n + tile + ly) * p.n + column];
		barrier();
		for (uint k = 0; k < 8; k++) {
			for (uint r = 0; r < 4; r++) sums[r] += left[4 * ly + r][k] * right[k][lx];
		}
		barrier();
	}
	for (uint r = 0; r < 4; r++) dst.y[(4 * ly + r) * p.n + column] = sums[r];
}
