// With no C library, every object has the note, so the program runs with BTI enforced.
#include "unwind.h"

int32_t host(int32_t n) { return n; }

void _start(void) {
	int32_t (*volatile funcs[])(int32_t) = {table, page};
	register long status __asm__("x0") = funcs[0](5) != 17 || funcs[0](3) != 0 || funcs[1](2) != 3;
	register long exit __asm__("x8") = 93;
	__asm__ volatile("svc 0" ::"r"(status), "r"(exit));
}
