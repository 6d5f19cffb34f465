// Reads the patch format that GPT models are trained to write, which starts with `*** Begin Patch`.
import { PlankError } from '../../errors.ts';

/** One change to a file. It comes after its `anchors`, and after the hunk before it. */
export interface PatchHunk {
  anchors: string[];
  old: string[];
  new: string[];
  atEnd: boolean;
}

export type FilePatch =
  | { kind: 'add'; path: string; content: string }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; moveTo?: string; hunks: PatchHunk[] };

/** A patch, the directory that its paths start from, and the command that follows it. */
export interface PatchCall {
  patch: string;
  directory?: string;
  rest?: string;
}

const HEADER = /^\*\*\* (Add|Delete|Update) File: *(\S.*?)\s*$/;
const START = /^\s*(?:cd +(?:'([^'\n]+)'|"([^"$`\n]+)"|([\w./@+-]+)) *&&\s*)?apply_?patch +/;
const HERE_DOCUMENT = /^<< *(['"]?)(\w+)\1 *\n(.*?)\n\2 *(?:\n(.*))?$/s;
const ARGUMENT = /^(?:'([^']*)'|"([^"$`\\]*)")\s*$/;

/** The patch in a call of the `apply_patch` tool, or of a command that starts with `apply_patch`. */
export function patchIn(tool: string, { input, command }: Record<string, unknown>): PatchCall | undefined {
  if (tool === 'apply_patch') return { patch: String(input) };
  const start = tool === 'bash' ? START.exec(String(command)) : null;
  if (!start) return undefined;
  const after = String(command).slice(start[0].length);
  const directory = start[1] ?? start[2] ?? start[3];
  const [, , , document, rest] = HERE_DOCUMENT.exec(after) ?? [];
  const patch = document ?? ARGUMENT.exec(after)?.slice(1).join('');
  return patch === undefined ? undefined : { patch, directory, rest: rest?.trim() };
}

export function parsePatch({ patch, directory }: PatchCall): FilePatch[] {
  const lines = patch.trim().split(/\r?\n/);
  if (lines.shift()?.trim() !== '*** Begin Patch') throw malformed('must start with the line "*** Begin Patch"');
  if (lines.pop()?.trim() !== '*** End Patch') throw malformed('must end with the line "*** End Patch"');
  const located = (path: string): string => (directory && !path.startsWith('/') ? `${directory}/${path}` : path);
  const sections: { action: string; path: string; body: string[] }[] = [];
  for (const line of lines) {
    const [, action, path] = HEADER.exec(line) ?? [];
    if (action && path) sections.push({ action, path: located(path), body: [] });
    else if (sections.length > 0) sections.at(-1)?.body.push(line);
    else if (line.trim())
      throw malformed(`needs "*** Add File:", "*** Update File:" or "*** Delete File:" before: ${line}`);
  }
  if (sections.length === 0) throw malformed('names no file');
  return sections.map(({ action, path, body }): FilePatch => {
    while (body.at(-1) === '') body.pop();
    if (action === 'Add') return { kind: 'add', path, content: addedText(path, body) };
    if (action === 'Delete') {
      if (body.length > 0) throw malformed(`has lines after it deletes ${path}`);
      return { kind: 'delete', path };
    }
    const moveTo = /^\*\*\* Move to: *(\S.*?)\s*$/.exec(body[0] ?? '')?.[1];
    const hunks = parseHunks(path, moveTo ? body.slice(1) : body);
    if (hunks.length === 0 && !moveTo) throw malformed(`has no change for ${path}`);
    return { kind: 'update', path, moveTo: moveTo && located(moveTo), hunks };
  });
}

function addedText(path: string, body: readonly string[]): string {
  const wrong = body.find((line) => line !== '' && !line.startsWith('+'));
  if (wrong !== undefined) throw malformed(`needs + before this line of ${path}: ${wrong}`);
  return body.map((line) => `${line.slice(1)}\n`).join('');
}

function parseHunks(path: string, body: readonly string[]): PatchHunk[] {
  const hunks: PatchHunk[] = [];
  const hasLines = (hunk: PatchHunk): boolean => hunk.old.length + hunk.new.length > 0;
  for (const line of body) {
    let hunk = hunks.at(-1);
    if (!hunk || hunk.atEnd || (line.startsWith('@@') && hasLines(hunk))) {
      hunk = { anchors: [], old: [], new: [], atEnd: false };
      hunks.push(hunk);
    }
    if (line.startsWith('@@')) {
      // A unified diff's line numbers are often wrong, so only the text after them counts.
      const anchor = line.replace(/^@@( -\d[\d,]* \+\d[\d,]* @@)?/, '').trim();
      if (anchor) hunk.anchors.push(anchor);
    } else if (line.trimEnd() === '*** End of File') hunk.atEnd = true;
    else if (line === '' || ' +-'.includes(line.charAt(0))) {
      if (!line.startsWith('+')) hunk.old.push(line.slice(1));
      if (!line.startsWith('-')) hunk.new.push(line.slice(1));
    } else throw malformed(`needs a space, + or - before this line of ${path}: ${line}`);
  }
  return hunks.filter(hasLines);
}

function malformed(problem: string): PlankError {
  return new PlankError('failed', `Nothing was changed: the patch ${problem}.`);
}
