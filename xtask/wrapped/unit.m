@interface Root
+ (id)make;
@end
id held;
void keep(void) { held = [Root make]; }
