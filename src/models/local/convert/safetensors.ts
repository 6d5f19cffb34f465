import { open } from 'node:fs/promises';
import { fromBfloat16, fromFloat16 } from './numbers.ts';

export interface StoredTensor {
  name: string;
  dtype: string;
  shape: number[];
  file: string;
  /** Where its values start in the file. */
  offset: number;
}

const MAX_HEADER_BYTES = 100_000_000;

const DTYPES: Record<string, { bytes: number; decode(data: ArrayBuffer): Float32Array }> = {
  BF16: { bytes: 2, decode: (data) => fromBfloat16(new Uint16Array(data)) },
  F16: { bytes: 2, decode: (data) => fromFloat16(new Uint16Array(data)) },
  F32: { bytes: 4, decode: (data) => new Float32Array(data) },
};

/** A safetensors file starts with the length of a JSON header, which says where each tensor lies after it. */
export async function listTensors(file: string): Promise<StoredTensor[]> {
  const length = Number(new DataView(await readRange(file, 0, 8)).getBigUint64(0, true));
  if (length > MAX_HEADER_BYTES) throw new Error('its weights are not in the safetensors format');
  const header: Record<string, { dtype: string; shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    Buffer.from(await readRange(file, 8, length)).toString(),
  );
  return Object.entries(header)
    .filter(([name]) => name !== '__metadata__')
    .map(([name, { dtype, shape, data_offsets }]) => ({
      name,
      dtype,
      shape,
      file,
      offset: 8 + length + data_offsets[0],
    }));
}

export async function readValues(tensor: StoredTensor, start: number, count: number): Promise<Float32Array> {
  const dtype = DTYPES[tensor.dtype];
  if (!dtype) throw new Error(`${tensor.name} holds ${tensor.dtype} values`);
  return dtype.decode(await readRange(tensor.file, tensor.offset + start * dtype.bytes, count * dtype.bytes));
}

async function readRange(file: string, position: number, length: number): Promise<ArrayBuffer> {
  const handle = await open(file);
  try {
    const bytes = new Uint8Array(length);
    const { bytesRead } = await handle.read(bytes, 0, length, position);
    if (bytesRead < length) throw new Error('its weights end too soon');
    return bytes.buffer;
  } finally {
    await handle.close();
  }
}
