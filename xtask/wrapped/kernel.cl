kernel void scale(global float *all, float by) { all[0] = all[0] * by + all[1]; }
