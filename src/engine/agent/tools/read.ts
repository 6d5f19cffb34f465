import { decodeFile } from '../../../vfs/file-text.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { isPdf, pdfText } from '../documents/convert.ts';
import { readImage } from '../documents/image.ts';
import { asShown } from '../documents/notebook.ts';
import { documentText, foldLongLines } from '../documents/stored.ts';
import { missing, reach } from './access.ts';
import { readAsShell } from './bash.ts';
import { describeFiles, listFiles } from './list.ts';
import { type Paging, pageOf } from './page.ts';
import { markLinesSeen, markSeen } from './seen.ts';
import { type Tool, toolSpec } from './tool.ts';

const FIRST_BYTES = 64;

export const read: Tool = {
  spec: toolSpec(
    'read',
    'Read a text file, PDF or image.',
    { path: 'string' },
    { start_line: 'integer', max_lines: 'integer' },
  ),
  effect: 'reads',
  parallel: 'reads',
  async run(input, context) {
    const [given, paging] = [String(input.path), input as Paging];
    const { workspace, resultBytes } = context;
    const document = await documentText(context, given);
    if (document !== undefined) return pageOf(document, paging, resultBytes).content;

    const isOutside = given.startsWith('~/') || (await workspace.resolve(given)) === undefined;
    const path = isOutside ? given : await reach(context, given, 'read');
    if (!isOutside && workspace.kind(path) === 'directory') {
      return `${given} is a directory. It holds:\n${describeFiles(await listFiles(context, path), resultBytes - 300)}`;
    }
    const bytes = isOutside ? await readAsShell(context, path) : (await workspace.read(path))?.bytes;
    if (!bytes) throw missing(given);
    if (isPdf(path, bytes)) {
      return pageOf(foldLongLines(await pdfText(given, bytes, context.signal)), paging, resultBytes).content;
    }
    const image = readImage(context, path, bytes);
    if (image) return image;
    const file = decodeFile(bytes);
    if (!file) {
      const first = bytes.toString('hex', 0, FIRST_BYTES).replace(/..(?!$)/g, '$& ');
      return `${path} is a binary file of ${bytes.length} bytes. It starts with:\n${first}`;
    }
    const text = asShown(path, file.text);
    const page = pageOf(filterFor(workspace.root).redact(text), paging, resultBytes);
    if (isOutside) return page.content;
    await (page.whole || text !== file.text
      ? markSeen(context, path, bytes)
      : markLinesSeen(context, path, bytes, page));
    return page.content;
  },
};
