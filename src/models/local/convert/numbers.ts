export const Q8_BLOCK = 32;
export const Q8_BLOCK_BYTES = 2 + Q8_BLOCK;

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);

/** A bfloat16 is the top half of a float32. */
export function fromBfloat16(halves: Uint16Array): Float32Array {
  const bits = new Uint32Array(halves.length);
  for (let index = 0; index < halves.length; index++) bits[index] = (halves[index] as number) << 16;
  return new Float32Array(bits.buffer);
}

export function fromFloat16(halves: Uint16Array): Float32Array {
  return Float32Array.from(halves, (half) => {
    const [exponent, fraction] = [(half >> 10) & 0x1f, half & 0x3ff];
    const magnitude = exponent === 0 ? fraction * 2 ** -24 : (0x400 + fraction) * 2 ** (exponent - 25);
    return half & 0x8000 ? -magnitude : magnitude;
  });
}

/** The bits of the float16 nearest to a float32 that is not negative, ties going to the even one. */
function toFloat16(value: number): number {
  single[0] = value;
  const exponent = Math.max(((singleBits[0] as number) >> 23) - 127, -14);
  const steps = value * 2 ** (10 - exponent);
  const rounded = steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps);
  return Math.min(((exponent + 14) << 10) + rounded, 0x7c00);
}

/** Q8_0, in float32 arithmetic as llama.cpp does it: each block is a float16 scale and 32 signed bytes. */
export function quantizeQ8(values: Float32Array): Uint8Array {
  const blocks = new Uint8Array((values.length / Q8_BLOCK) * Q8_BLOCK_BYTES);
  for (let start = 0, at = 0; start < values.length; start += Q8_BLOCK) {
    const end = start + Q8_BLOCK;
    let largest = 0;
    for (let index = start; index < end; index++) {
      const magnitude = Math.abs(values[index] as number);
      if (magnitude > largest) largest = magnitude;
    }
    const scale = Math.fround(largest / 127);
    const inverse = scale === 0 ? 0 : Math.fround(1 / scale);
    const half = toFloat16(scale);
    blocks[at++] = half;
    blocks[at++] = half >> 8;
    for (let index = start; index < end; index++) {
      const scaled = Math.fround((values[index] as number) * inverse);
      // Rounds half away from zero, with no branch on a sign that cannot be predicted.
      blocks[at++] = ((scaled * 2) | 0) - (scaled | 0);
    }
  }
  return blocks;
}
