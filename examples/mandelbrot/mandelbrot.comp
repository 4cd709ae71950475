#version 450

// One invocation colours one pixel of the Mandelbrot set.

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform View { vec2 centre; float span; uint width, height; } view;
layout(binding = 0) buffer Image { uint pixels[]; } image;

const int steps = 300;

vec3 shade(vec2 c) {
	vec2 z = vec2(0);
	for (int i = 0; i < steps; i++) {
		z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
		if (dot(z, z) > 256) {
			// The overshoot gives the fraction of a step, which smooths the bands away.
			float escape = i + 4 - log2(log2(dot(z, z)));
			return 0.5 + 0.5 * cos(0.9 * sqrt(escape) + vec3(1.4, 2.1, 2.7));
		}
	}
	return vec3(0);
}

void main() {
	uvec2 at = gl_GlobalInvocationID.xy;
	if (at.x >= view.width || at.y >= view.height) return;
	vec2 middle = vec2(view.width, view.height) / 2;
	vec3 colour = vec3(0);
	for (int i = 0; i < 4; i++) {
		vec2 offset = vec2(at) + 0.5 * vec2(i & 1, i >> 1) - middle;
		colour += shade(view.centre + offset * view.span / view.width) / 4;
	}
	image.pixels[at.y * view.width + at.x] = packUnorm4x8(vec4(colour, 1));
}
