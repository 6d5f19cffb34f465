import { createWriteStream, renameSync, rmSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { GGMLQuantizationType } from '@huggingface/gguf';
import type { User } from '../../../config/user.ts';
import { describeError, errorCode } from '../../../errors.ts';
import { cannotConvert, type Description } from './description.ts';
import { ggufHeader, padding, type TensorEntry } from './gguf-header.ts';
import { Q8_BLOCK, Q8_BLOCK_BYTES, quantizeQ8 } from './numbers.ts';
import { listTensors, readValues, type StoredTensor } from './safetensors.ts';

const Q8_BYTES = Q8_BLOCK_BYTES / Q8_BLOCK;
/** The size of the converted weights, as a share of the original's. */
export const Q8_SHARE = { bfloat16: Q8_BYTES / 2, float16: Q8_BYTES / 2, float32: Q8_BYTES / 4 };

/** About how many values are in memory at a time, whatever the size of the model. */
const SLICE_VALUES = 1 << 18;

const NAMES: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

type Planned = TensorEntry & { stored: StoredTensor };

/** Writes safetensors `files` as one GGUF file: matrices as Q8_0, and norms as float32. */
export async function convert(model: Description, files: readonly string[], path: string, user: User): Promise<void> {
  const partial = `${path}.part`;
  try {
    const stored = (await Promise.all(files.map(listTensors))).flat();
    // The rotary frequencies that some files hold follow from the configuration.
    const tensors = stored.filter(({ name }) => !name.endsWith('.inv_freq')).map(planTensor);
    await pipeline(ggufFile(model, tensors, user), createWriteStream(partial, { flush: true }));
    renameSync(partial, path);
  } catch (error) {
    rmSync(partial, { force: true });
    throw errorCode(error) ? error : cannotConvert(model.repo, describeError(error));
  }
}

function planTensor(stored: StoredTensor): Planned {
  const [, layer, part = ''] = /^(?:model\.layers\.(\d+)\.)?(.+)\.weight$/.exec(stored.name) ?? [];
  if (!Object.hasOwn(NAMES, part)) throw new Error(`it has a tensor named ${stored.name}`);
  const name = `${layer ? `blk.${layer}.` : ''}${NAMES[part]}.weight`;
  const values = stored.shape.reduce((product, size) => product * size);
  return stored.shape.length === 1
    ? { name, shape: stored.shape, type: GGMLQuantizationType.F32, bytes: values * 4, stored }
    : { name, shape: stored.shape, type: GGMLQuantizationType.Q8_0, bytes: values * Q8_BYTES, stored };
}

async function* ggufFile(model: Description, tensors: readonly Planned[], user: User): AsyncGenerator<Uint8Array> {
  const total = tensors.reduce((sum, { bytes }) => sum + bytes, 0);
  const progress = user.progress('Converting to GGUF', total, 'bytes');
  let done = 0;
  try {
    yield ggufHeader(model.metadata, tensors);
    for (const tensor of tensors) {
      yield* tensorData(tensor, model.headSize);
      yield padding(tensor.bytes);
      done += tensor.bytes;
      progress.update(done);
    }
  } finally {
    progress.finish();
  }
}

async function* tensorData({ name, shape, stored }: Planned, headSize: number): AsyncGenerator<Uint8Array> {
  const [rows = 0, width] = shape;
  if (width === undefined) return yield new Uint8Array((await readValues(stored, 0, rows)).buffer);
  const rotary = /\.attn_[qk]\./.test(name);
  const step = rotary ? headSize : Math.ceil(SLICE_VALUES / width);
  for (let row = 0; row < rows; row += step) {
    const values = await readValues(stored, row * width, Math.min(step, rows - row) * width);
    yield quantizeQ8(rotary ? interleaveHalves(values, width) : values);
  }
}

/** llama.cpp rotates neighbouring rows of a head, where Transformers pairs each row of one half with one of the other. */
function interleaveHalves(head: Float32Array, width: number): Float32Array {
  const rows = head.length / width;
  const result = new Float32Array(head.length);
  for (let row = 0; row < rows; row++) {
    const from = ((row % 2) * rows) / 2 + Math.floor(row / 2);
    result.set(head.subarray(from * width, (from + 1) * width), row * width);
  }
  return result;
}
