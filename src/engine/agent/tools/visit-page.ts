import { blobId } from '../../../vfs/changeset.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { type HostGate, hostGate } from '../documents/hosts.ts';
import { foldLongLines } from '../documents/stored.ts';
import { pageOf } from './page.ts';
import { permitPage } from './permissions.ts';
import { type Tool, toolSpec } from './tool.ts';

/** A host that the user allows stays allowed for as long as this tool is used, which is one turn. */
export function visitPageTool(): Tool {
  let gate: HostGate | undefined;
  return {
    spec: toolSpec('visit_page', 'Read a web page.', { url: 'string' }),
    effect: 'reads',
    parallel: 'reads',
    async run(input, { place, workspace, state, resultBytes, signal }) {
      gate ??= hostGate(place.user);
      const allow: HostGate = (url) => permitPage({ place, workspace }, url).then(() => gate?.(url));
      const { fetchPage } = await import('../documents/fetch-page.ts');
      const text = filterFor(workspace.root).redact((await fetchPage(String(input.url), { allow, signal })).text);
      if (text.trim() === '') return '[The page has no text. It may need JavaScript.]';
      if (Buffer.byteLength(text) <= resultBytes) return text;

      const bytes = Buffer.from(text);
      const name = `page-${blobId(bytes).slice(0, 6)}`;
      state.documents[name] = await workspace.blobs.write(bytes);
      return pageOf(foldLongLines(text), {}, resultBytes, `Search it, or go on with read: path=${name}`).content;
    },
  };
}
