import { z } from 'zod';
import { PlankError } from '../../errors.ts';
import { EXECUTABLE, FILE, LINK } from '../../vfs/changeset.ts';
import type { WebRequest } from '../web/server.ts';

const oid = z.string().regex(/^[0-9a-f]{40}$/);
const index = z.int().nonnegative();
const entry = z.object({ oid, mode: z.enum([FILE, EXECUTABLE, LINK]) }).optional();
const file = { path: z.string(), versions: z.object({ base: entry, file: entry }) };
const comparison = z.object({ from: oid, to: oid }).optional();
const edit = z.object({ start: index, end: index, newStart: index, newEnd: index });
const comment = z.object({
  path: z.string(),
  side: z.enum(['old', 'new']),
  line: index,
  code: z.string(),
  text: z.string(),
});

export const OVERVIEW = z.object({ comparison });
export const ONE_FILE = z.object({ ...file, comparison });
export const VERDICT = z.object({
  parts: z.array(z.object({ ...file, edits: z.array(edit).min(1).optional() })).min(1),
  agreed: z.array(z.string()).default([]),
});
export const COMMENTS = z.object({ comments: z.array(comment), note: z.string() });

export async function bodyOf<T>(request: WebRequest, schema: z.ZodType<T>): Promise<T> {
  const { data, error } = schema.safeParse(await request.json());
  if (error) throw new PlankError('usage', `The request is not valid. ${z.prettifyError(error)}`);
  return data;
}
