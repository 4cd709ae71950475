// Narrow values are declared with 64 bits, so that the rubbish above them gets through.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define DIRTY(bits, x) (0xa5c3e187d2b4f096ull << (bits) | ((uint64_t)(x) & ((1ull << (bits)) - 1)))
#define EXPECT(holds) (void)((holds) || printf("line %d: %s\n", __LINE__, #holds))

typedef float f32x4 __attribute__((vector_size(16)));
struct rows { int64_t e[3][9]; };

void widen(uint64_t, uint64_t, uint64_t, uint64_t, int64_t *), results(int64_t *), storeBetween(float *, f32x4);
int32_t indexByte(int32_t *, uint64_t), indexLong(int32_t *, int64_t), indexTested(int32_t *, uint64_t), table(uint64_t);
struct rows reverse(struct rows *);
double across(f32x4, double, int32_t);

uint64_t dirtyByte(void) { return DIRTY(8, -2); }
uint64_t dirtyWord(void) { return DIRTY(32, -3); }
uint64_t dirtyBool(void) { return DIRTY(8, 0); }

// spoil overwrites all that a callee may, which includes the upper halves of v8 to v15.
__asm__(".text\n.globl spoil\nspoil:\n"
	".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\nmov x\\n, -1\n.endr\n"
	".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\ndup v\\n\\().2d, x0\n.endr\n"
	".irp n,8,9,10,11,12,13,14,15\nins v\\n\\().d[1], x0\n.endr\nret");

int main(void) {
	const int64_t widened[8] = {-2, 254, -3, 65533, -3, 4294967293, 0, 127};
	int64_t got[2][8];
	widen(dirtyByte(), DIRTY(16, -3), dirtyWord(), dirtyBool(), got[0]);
	results(got[1]);
	EXPECT(!memcmp(got[0], widened, sizeof widened));
	EXPECT(!memcmp(got[1], widened, sizeof widened));

	int32_t xs[200];
	for (int i = 0; i < 200; i++) xs[i] = i;
	EXPECT(indexByte(xs, DIRTY(8, 100)) == 100);
	EXPECT(indexByte(xs, DIRTY(8, 150)) == 0);
	EXPECT(indexLong(xs, (1ll << 32) + 5) == 199);
	EXPECT(indexLong(xs, INT64_MIN + 5) == 0);
	EXPECT(indexTested(xs, DIRTY(32, 5)) == 165);
	EXPECT(indexTested(xs, DIRTY(32, -1)) == -1);
	EXPECT(table(DIRTY(32, 4)) == 9);
	EXPECT(table(DIRTY(32, 7)) == -1);

	float fs[] = {1, 0, 0, 0, 5};
	storeBetween(fs, (f32x4){2, 3, 4, -1});
	EXPECT(!memcmp(fs, (float[]){1, 2, 3, 4, 5}, sizeof fs));

	struct rows r = {{{1}, {2}, {3}}};
	r = reverse(&r);
	EXPECT(r.e[0][0] == 3 && r.e[1][0] == 2 && r.e[2][0] == 1);

	EXPECT(across((f32x4){0, 0, 0, 100}, 20, -3) == 123);
	puts("done");
}
