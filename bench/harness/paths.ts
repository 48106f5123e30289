/** The checkout. The benchmarks run from its `dist/bench`. */
export const ROOT = new URL('../../../', import.meta.url);
