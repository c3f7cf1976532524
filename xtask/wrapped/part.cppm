export module part;
export int part() { return 1; }
