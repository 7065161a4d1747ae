/** A well-mixed 32-bit number that depends on every part and on their order. */
export function deriveSeed(...parts: readonly number[]): number {
  let state = 0x6a09e667;
  for (const part of parts) {
    state = Math.imul(state ^ part, 0x85ebca6b);
    state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
    state = (state ^ (state >>> 16)) + 0x9e3779b9;
  }
  return state >>> 0;
}
