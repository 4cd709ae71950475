#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "functions.h"
#include "hosted.h"
#include "shader.h"

__attribute__((section(".host"))) coalesce_f32x4 coalesce_ImageRead_v4f32_h_v2i32(void *invocation, uint64_t image, coalesce_i32x2 at) {
	return (coalesce_f32x4){image, at[0], at[1], 1};
}

static void shade(int32_t (*run)(struct shader_main_invocation *)) {
	float xs[2] = {1, 2};
	int32_t shared[4];
	struct shader_main_invocation in = {.int_ = {xs, sizeof xs}, .type = {0, 0, 5}, .workgroup = {shared, sizeof shared}};
	assert(run(&in) == 0 && in.result == 7 && shared[3] == 9);
	in.flag = true;
	assert(run(&in) == 1);
	in.workgroup.size--;
	assert(run(&in) == 2);
}

static void *map(const char *name) {
	int file = open(name, O_RDONLY);
	void *code = mmap(0, lseek(file, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
	assert(code != MAP_FAILED);
	return code;
}

static void read_image(int32_t (*run)(struct hosted_invocation *)) {
	struct hosted_invocation in = {.picture = 2};
	assert(run(&in) == 0 && in.colour[0] == 2 && in.colour[2] == 4);
}

int main(void) {
	assert(inner(77) == 77);
	shade(shader_main);
	shade(map("shader.bin"));
	read_image(hosted);
	read_image(map("hosted.bin"));
	puts("ok");
}
