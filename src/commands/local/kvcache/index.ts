import { PlankCommand } from '../../../cli/command.ts';
import { formatBytes } from '../../../config/bytes.ts';
import { loadSettings } from '../../../config/settings.ts';
import { cacheDir, cacheLimit, listEntries, totalBytes } from '../../../models/local/cache/entries.ts';
import { renderTime } from '../../../ui/history.ts';
import { grouped, plural, safeLine, table } from '../../../ui/text.ts';

export default class KvCache extends PlankCommand<typeof KvCache> {
  static override summary = 'List the saved states that let a local model skip rereading a conversation';
  static override traits = {
    needsTerminal: { why: 'its list is meant for the screen there. Use /kvcache --json', onlyBare: true },
  };

  async run(): Promise<void> {
    const all = listEntries();
    const bytes = totalBytes(all);
    const maxBytes = cacheLimit(loadSettings(this.root, this.user.notice)['kvcache.maxBytes'], all);
    const entries = all.map(({ id, model, label, tokens, bytes, pinned, usedAt }) => ({
      ...{ id, model, label, tokens: tokens.length, bytes, pinned },
      used: new Date(usedAt).toISOString(),
    }));
    const heading = ['Id', 'Model', 'Tokens', 'Size', 'Used', '', 'Prompt'].map((text) => this.paint('dim', text));
    const rows = entries.map((entry) => [
      entry.id,
      safeLine(entry.model),
      grouped(entry.tokens),
      formatBytes(entry.bytes),
      renderTime(entry.used),
      entry.pinned ? 'pinned' : '',
      safeLine(entry.label),
    ]);
    this.report({ entries, bytes, maxBytes, path: cacheDir() }, () => [
      ...(rows.length > 0 ? table([heading, ...rows]) : []),
      `${plural(rows.length, 'saved state')}, ${formatBytes(bytes)} of ${formatBytes(maxBytes)}, in ${safeLine(cacheDir())}.`,
    ]);
  }
}
