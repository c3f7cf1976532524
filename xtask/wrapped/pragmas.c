#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang diagnostic ignored "-Wframe-larger-than"
#pragma clang diagnostic warning "-Wattribute-warning"
#include "warnings.c"
