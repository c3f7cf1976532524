// Each of these is reported by the back end, and the first by the front end too.
void avoid(void) __attribute__((warning("not here")));
void use(int *);
#define AVOID avoid()

void call(void) { int unused; AVOID; }
void large(void) { int frame[1000]; use(frame); }

void walk(int *p) {
#pragma clang loop vectorize(enable)
  while (*p) use(p++);
}
