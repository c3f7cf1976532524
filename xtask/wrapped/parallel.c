void clear(int *all, int count) {
#pragma omp parallel for
  for (int i = 0; i < count; i++) all[i] = 0;
}
