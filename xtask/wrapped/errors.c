#if KIND == 1
int f(void) { return missing; }
#elif KIND == 2
void forbidden(void) __attribute__((error("not here")));
void f(void) { forbidden(); }
#elif KIND == 3
void f(void) { __asm__("no_such_instruction"); }
#else
__asm__("no_such_instruction");
#endif
