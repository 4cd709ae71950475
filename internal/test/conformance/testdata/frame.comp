#version 460
// The text around a compute case written in GLSL. The case gets a word x and
// n = x & 7, and puts up to 64 words to be compared.
{{.extensions}}
layout(local_size_x = 8) in;
layout(binding = 0) buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Outputs { uint outputs[]; };
uint written = 0;
void put(uint word) { outputs[gl_GlobalInvocationID.x * 64 + written++] = word; }
void put(float f) { put(floatBitsToUint(f)); }
void put(vec3 v) { put(v.x); put(v.y); put(v.z); }
{{.glsl}}
void main() {
  uint x = inputs[gl_GlobalInvocationID.x];
  run(x, x & 7u);
}
