#version 450

layout(location = 0) in vec2 position;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform Clock { float seconds; };

vec4 shade(vec2 uv, float time) {
    vec2 z = uv * 3.0 - 1.5;
    vec2 c = 0.78 * vec2(cos(time), sin(time));
    vec3 ink = vec3(0.9, 0.5, 0.1);
    vec3 other = vec3(0.1, 0.3, 0.8);
    int steps = 0;
    while (steps < 64 && dot(z, z) < 4.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        steps = steps + 1;
        vec3 tmp = other;
        other = ink;
        ink = tmp;
    }
    float light = sqrt(float(steps) / 64.0);
    if (steps == 64) {
        light = 0.0;
    }
    return vec4(ink * light, 1.0);
}

void main() { colour = shade(position, seconds); }
