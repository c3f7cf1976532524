#define TABLE_SIZE 64
void use(const char *);
