struct Guard { ~Guard(); };
struct Shape { virtual int sides(); };
int Shape::sides() { return 0; }
int work();
template <class T> T twice(T x) { return x + x; }
static int start = work();

int guarded(Shape &shape) {
  try {
    Guard guard;
    return twice(work()) + shape.sides() + start;
  } catch (int error) {
    return error;
  }
}
