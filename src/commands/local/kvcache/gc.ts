import { PlankCommand } from '../../../cli/command.ts';
import { formatBytes } from '../../../config/bytes.ts';
import { loadSettings } from '../../../config/settings.ts';
import { collect, totalBytes } from '../../../models/local/cache/entries.ts';
import { plural } from '../../../ui/text.ts';

export default class KvCacheGc extends PlankCommand<typeof KvCacheGc> {
  static override summary = 'Remove the least recently used states, until the rest fit in kvcache.maxBytes';

  async run(): Promise<void> {
    const removed = collect(loadSettings(this.root, this.user.notice)['kvcache.maxBytes']);
    const freedBytes = totalBytes(removed);
    this.report(
      { removed: removed.map(({ id }) => id), freedBytes },
      () => `Removed ${plural(removed.length, 'saved state')}, and freed ${formatBytes(freedBytes)}.`,
    );
  }
}
