#version 460
// The text before a case of any stage. SHUFFLE gives it a loop that swaps two vectors and edits one.
#define SHUFFLE(a, b, rounds, body) for (int i = 0; i < (rounds); i++) { vec4 t = a; a = b; b = t; b[i & 3] += a.x; body; }
{{.glsl}}
