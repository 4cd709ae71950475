#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(constant_id = 0) const int size = 3;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; float weight; };
layout(binding = 0) buffer Data { Node head; layout(row_major) mat2 m; uint counts[]; };
layout(binding = 1) uniform sampler2D images[];
layout(location = 0) out vec4 colour;
struct Pair { vec2 v; float f[size + 1]; };
void bump(inout float x) { int e; x += frexp(x, e) + e * counts.length(); }
void main() {
	Pair p; mediump float sum = 0; nonuniformEXT int i = 0;
	for (Node at = head; at.weight > 0; at = at.next) { p.f[i] = at.weight; p.v = m * p.v.yx; i ^= 1; }
	switch (atomicAdd(counts[i], 1)) { case 1: sum = 2; case 2: bump(sum); break; default: discard; }
	colour = texture(images[i], p.v, sum) * p.f[i];
}
