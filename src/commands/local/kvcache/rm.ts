import { jsonFlag, optionalArg, PlankCommand, switchFlag } from '../../../cli/command.ts';
import { formatBytes } from '../../../config/bytes.ts';
import { PlankError } from '../../../errors.ts';
import { findEntry, listEntries, removeEntry, totalBytes } from '../../../models/local/cache/entries.ts';
import { plural } from '../../../ui/text.ts';

export default class KvCacheRm extends PlankCommand<typeof KvCacheRm> {
  static override summary = 'Remove a saved state';
  static override args = { id: optionalArg('The start of its id') };
  static override flags = { ...jsonFlag, all: switchFlag('Remove every state, pinned ones too') };

  async run(): Promise<void> {
    const { id } = this.args;
    if ((id === undefined) === !this.flags.all) throw new PlankError('usage', 'Name one saved state, or pass --all.');
    const removed = id === undefined ? listEntries() : [findEntry(id)];
    for (const entry of removed) removeEntry(entry.id);
    const freedBytes = totalBytes(removed);
    this.report(
      { removed: removed.map((entry) => entry.id), freedBytes },
      () => `Removed ${plural(removed.length, 'saved state')}, and freed ${formatBytes(freedBytes)}.`,
    );
  }
}
