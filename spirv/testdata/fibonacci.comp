#version 450
// glslangValidator -V fibonacci.comp -o fibonacci.spv
layout(binding = 0) buffer Data { int n; };

void main() {
    int a = 0, b = 1;
    for (int i = 0; i < n; i++) {
        int sum = a + b;
        a = b;
        b = sum;
    }
    n = a;
}
