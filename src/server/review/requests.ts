import { z } from 'zod';
import { EXECUTABLE, FILE, LINK } from '../../engine/changes.ts';
import { CHOICES, SEVERITIES } from '../../engine/review-page.ts';

const oid = z.string().regex(/^[0-9a-f]{40}$/);
const index = z.int().nonnegative();
const entry = z.object({ oid, mode: z.enum([FILE, EXECUTABLE, LINK]) }).optional();
const file = { path: z.string(), versions: z.object({ base: entry, file: entry, from: z.string().optional() }) };
const edit = z.object({ start: index, end: index, newStart: index, newEnd: index });
const agreed = z.array(z.string()).default([]);
const anchor = z.object({ side: z.enum(['old', 'new']), line: index, code: z.string(), blob: oid.optional() });
const comment = z.object({
  id: z.string(),
  path: z.string().optional(),
  anchor: anchor.optional(),
  text: z.string(),
  edited: z.number(),
  severity: z.enum(SEVERITIES).optional(),
});
const verdict = z.object({
  parts: z.array(z.object({ ...file, edits: z.array(edit).min(1).optional() })).min(1),
  agreed,
});

/** The body of each POST, by its path. */
export const BODIES = {
  apply: verdict,
  reject: verdict,
  overview: z.object({
    comparison: z.object({ from: z.string(), to: z.string() }).optional(),
    drafts: z.array(comment).default([]),
  }),
  file: z.object({ ...file, comparison: z.object({ from: oid, to: oid }).optional() }),
  conflict: z.object({ ...file, start: index.optional(), choice: z.enum(CHOICES).or(index), agreed }),
  commit: z.object({ id: z.string().nullable() }),
  undo: z.object({ turn: oid, agreed }),
  drafts: z.object({ drafts: z.array(comment) }),
  viewed: z.object({ path: z.string(), version: z.string().optional() }),
  comments: z.object({ comments: z.array(comment.extend({ outdated: z.boolean().optional() })) }),
  check: z.object({ command: z.string(), dir: z.string().optional() }),
  answer: z.object({ id: z.int(), yes: z.boolean() }),
};
export type Bodies = { [Name in keyof typeof BODIES]: z.infer<(typeof BODIES)[Name]> };
