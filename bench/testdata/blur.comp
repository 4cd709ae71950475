#version 450
// The mean of each pixel's neighbours, in a picture that is n wide.
layout(local_size_x = 4, local_size_y = 16) in;
layout(push_constant) uniform P { float a; uint n; } p;
layout(binding = 0) readonly buffer In { float x[]; } src;
layout(binding = 1) writeonly buffer Out { float y[]; } dst;
void main() {
	ivec2 at = ivec2(gl_GlobalInvocationID.xy);
	int n = int(p.n);
	if (at.x < 1 || at.x >= n - 1 || at.y < 1) return;
	float sum = 0;
	for (int dy = -1; dy <= 1; dy++) {
		for (int dx = -1; dx <= 1; dx++) sum += src.x[(at.y + dy) * n + at.x + dx];
	}
	dst.y[at.y * n + at.x] = sum / 9;
}
