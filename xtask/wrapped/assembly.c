__asm__(".section .rodata\n.incbin \"unit.h\"\n.text");
#ifdef __arm__
__asm__(".globl save\nsave: vpush {s16-s31}\nbx lr");
#endif
int f(void) { return 1; }
