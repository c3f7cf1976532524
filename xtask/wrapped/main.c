int fill(int);
void use(const char *text) { (void)text; }
int main(void) { int unused; return fill(0); }
