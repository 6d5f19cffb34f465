import {
  type GGMLQuantizationType,
  type GGUFTypedMetadata,
  GGUFValueType,
  type MetadataValue,
  serializeGgufMetadata,
} from '@huggingface/gguf';

interface Field {
  value: MetadataValue;
  type: GGUFValueType;
  subType?: GGUFValueType;
}
export type Metadata = Record<string, Field>;

export interface TensorEntry {
  name: string;
  /** Outermost first, as safetensors has it. */
  shape: readonly number[];
  type: GGMLQuantizationType;
  bytes: number;
}

const ALIGNMENT = 32;
const { ARRAY, BOOL, FLOAT32, INT32, STRING, UINT32, UINT64 } = GGUFValueType;

export const string = (value: string): Field => ({ value, type: STRING });
export const uint = (value: number): Field => ({ value, type: UINT32 });
export const float = (value: number): Field => ({ value, type: FLOAT32 });
export const bool = (value: boolean): Field => ({ value, type: BOOL });
export const strings = (value: string[]): Field => ({ value, type: ARRAY, subType: STRING });
export const ints = (value: number[]): Field => ({ value, type: ARRAY, subType: INT32 });

/** The zeros that follow the header, and each tensor, of this length. */
export function padding(length: number): Buffer {
  return Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);
}

/** All of a GGUF file that comes before its tensors' data, which must follow in the same order. */
export function ggufHeader(metadata: Metadata, tensors: readonly TensorEntry[]): Buffer {
  const fields = {
    version: uint(3),
    tensor_count: { value: BigInt(tensors.length), type: UINT64 },
    kv_count: { value: BigInt(Object.keys(metadata).length), type: UINT64 },
    ...metadata,
  };
  const parts = [serializeGgufMetadata(fields as GGUFTypedMetadata, { alignment: 1 })];
  let offset = 0;
  for (const { name, shape, type, bytes } of tensors) {
    const text = Buffer.from(name);
    parts.push(u64(text.length), text, u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset));
    offset += bytes + padding(bytes).length;
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, padding(header.length)]);
}

const u32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
const u64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
