#include <assert.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "unwind.h"

static enum { RETURN, TRACE, THROW, EXIT } mode;
static void *bottom;
static volatile int samples, cleaned;

// The stack must unwind to the same outermost frame from everywhere.
static void *outermost() {
	void *frames[32];
	return frames[backtrace(frames, 32) - 1];
}

extern "C" int32_t host(int32_t n) {
	if (mode == TRACE) assert(outermost() == bottom);
	if (mode == THROW) throw n;
	if (mode == EXIT) pthread_exit(0);
	return n;
}

// The unwinder must give back the registers that hold a to d.
__attribute__((noipa)) static double survives(long a, long b, double c, double d) {
	try {
		saves(1, 2);
	} catch (int) {
		return a + 10 * b + 100 * c + 1000 * d;
	}
	return 0;
}

static void *exits(void *) {
	struct Cleanup {
		~Cleanup() { cleaned = 1; }
	} cleanup;
	saves(1, 2);
	return 0;
}

static void sample(int) {
	assert(outermost() == bottom);
	samples = samples + 1;
	itimerval once = {{}, {0, 200}};
	setitimer(ITIMER_REAL, &once, 0);
}

int main() {
	bottom = outermost();
	mode = TRACE;
	assert(saves(1, 2) == 17 && huge(5) == 3);
	mode = THROW;
	assert(survives(1, 2, 3, 4) == 4321);
	mode = EXIT;
	pthread_t thread;
	assert(pthread_create(&thread, 0, exits, 0) == 0 && pthread_join(thread, 0) == 0 && cleaned);

	mode = RETURN;
	signal(SIGALRM, sample);
	raise(SIGALRM);
	while (samples < 300) saves(samples & 1, 2), leaf(1, 1);
	signal(SIGALRM, SIG_IGN);
	puts("ok");
}
