#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Cell { dvec3 d; mat2x3 m; int16_t s[3]; bool b; };
layout(std430, binding = 0) buffer Words { uint w[]; };
layout(std430, binding = 0) buffer Floats { vec4 f[]; };
layout(std140, binding = 1, row_major) uniform Given { mat3 m; ivec4 k[12]; } given;
layout(std140, binding = 2) buffer Cells { Cell cells[6]; };
shared uint total;
int calls = 3;
int next(inout int a, inout int b) { a += b + calls++; b ^= a; return a; }
void turn(inout Cell c, int i) { c.d = c.d.zxy + double(i); c.m[i & 1] = given.m[i % 3] * c.m[1].y + 1.0; c.s[i % 3] -= int16_t(i * 20000); c.b = !c.b; }
void main() {
  total = 0;
  int t[5] = int[](1, 2, 3, 4, 5);
  Cell all[6] = cells;
  for (int i = 0; i < 7; i++) {
    uint before = w[4];
    f[1].x += 1.5;
    w[8 + i] = w[4] - before + uint(next(t[i % 5], t[given.k[i].y & 3]));
    uint seen = total;
    atomicAdd(total, w[8 + i]);
    barrier();
    w[16 + i] = total - seen;
    Cell c = all[i % 6];
    turn(all[(i + 1) % 6], i);
    all[(i + 2) % 6] = i > 2 && c.b ? all[(i + 1) % 6] : c;
    float zero = -float(i & 1) * 0.0, nan = zero / zero;
    w[24 + i] = floatBitsToUint(zero + 0.0) ^ uint(!(nan < 1.0)) ^ uint(int8_t(t[2]) >> int8_t(3)) ^ uint(pow(float(i - 3), 2.0));
  }
  cells = all;
}
